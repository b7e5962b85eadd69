#include "solver/points/contacts/skin_contacts.h"

static tp_vec3 between(const tp_skin_contact *contact, const tp_point_row *rows_a, const tp_point_row *rows_b) {
  return tp_sub(tp_feature_place(rows_a, contact->pair.a.feature, contact->pair.a.weights),
                tp_feature_place(rows_b, contact->pair.b.feature, contact->pair.b.weights));
}

// An edge's end is a point, which has its own contact with any triangle.
static bool is_covered(const tp_skin_side *side, const tp_skin_side *other) {
  return side->feature.count == 2 && other->set->skin.line_count == 0 &&
         (side->weights[0] == 1 || side->weights[1] == 1);
}

// The predicted places give the truer normal, unless the sides have come too near there, or have passed each other.
static bool measure(tp_skin_contact *contact, const tp_step_context *step, uint32_t substep) {
  const tp_point_set *a = contact->pair.a.set, *b = contact->pair.b.set;
  float thickness = a->radius + b->radius;
  tp_vec3 span = tp_skin_span_in(&contact->pair, a->rows, b->rows);
  float distance = tp_length(span);
  if (!(distance > 0.1f * thickness && tp_dot(span, contact->pair.normal) > 0.3f * distance)) {
    span = tp_skin_span_in(&contact->pair, a->previous, b->previous);
    // Sides that were pressed through each other go back.
    if (tp_dot(span, contact->pair.normal) < -0.9f * tp_length(span) && tp_length(span) < thickness)
      span = tp_neg(span);
    distance = 0;
  }
  if (tp_dot(span, span) > 1e-18f) contact->pair.normal = tp_normalize(span);
  if (distance > thickness + tp_max(a->leeway, b->leeway) || is_covered(&contact->pair.a, &contact->pair.b) ||
      is_covered(&contact->pair.b, &contact->pair.a))
    return false;
  contact->start = between(contact, a->previous, b->previous);
  contact->gap = tp_dot(tp_sub(contact->start, tp_point_set_offset(a, b)), contact->pair.normal) - thickness +
                 tp_overlap_allowed(contact->overlap, step, substep);
  contact->inverse_mass = tp_feature_inverse_mass(a->rows, contact->pair.a.feature, contact->pair.a.weights) +
                          tp_feature_inverse_mass(b->rows, contact->pair.b.feature, contact->pair.b.weights);
  contact->push = 0;
  contact->traction = (tp_vec3){0};
  return contact->inverse_mass > 0;
}

void tp_skin_contacts_measure(tp_skin_contacts *contacts, const tp_step_context *step, uint32_t substep) {
  contacts->pressing.count = 0;
  for (uint32_t i = 0; i < contacts->found.count; i++)
    if (measure(&contacts->found.items[i], step, substep)) contacts->pressing.items[contacts->pressing.count++] = i;
}

// C = gap + n·u ≥ 0, where u is a's way relative to b in this substep (Bridson, Fedkiw and Anderson, 2002):
//   λ ← max(0, λ − C / w),   τ ← τ − (u − n n·u) / w, cut to |τ| ≤ μ λ.
static void project(tp_skin_contact *contact) {
  tp_point_row *rows_a = contact->pair.a.set->rows, *rows_b = contact->pair.b.set->rows;
  tp_vec3 way = tp_sub(between(contact, rows_a, rows_b), contact->start);
  float rise = tp_dot(way, contact->pair.normal), before = contact->push;
  if (contact->gap + rise >= 0 && before == 0) return;
  contact->push = tp_max(0, before - (contact->gap + rise) / contact->inverse_mass);
  tp_vec3 stopping = tp_scale(tp_add_scaled(way, contact->pair.normal, -rise), -1 / contact->inverse_mass);
  tp_vec3 shove = tp_add_scaled(tp_traction_add(&contact->traction, stopping, contact->friction * contact->push),
                                contact->pair.normal, contact->push - before);
  tp_feature_shove(rows_a, contact->pair.a.feature, contact->pair.a.weights, shove);
  tp_feature_shove(rows_b, contact->pair.b.feature, contact->pair.b.weights, tp_neg(shove));
}

void tp_skin_contacts_project(tp_skin_contacts *contacts) {
  for (uint32_t i = 0; i < contacts->pressing.count; i++) project(&contacts->found.items[contacts->pressing.items[i]]);
}
