#include "solver/points/skin_contacts.h"

static void weigh_edges(const tp_vec3 a[3], const tp_vec3 b[3], float weights_a[3], float weights_b[3]) {
  tp_vec3 along = tp_sub(b[1], b[0]), across = tp_cross(tp_cross(tp_sub(a[1], a[0]), along), along);
  float slope = tp_dot(tp_sub(a[1], a[0]), across);
  float share = fabsf(slope) > 1e-30f ? tp_clamp(tp_dot(tp_sub(b[0], a[0]), across) / slope, 0, 1) : 0.5f;
  tp_nearest_weights(b, 2, tp_lerp(a[0], a[1], share), weights_b);
  tp_nearest_weights(a, 2, tp_lerp(b[0], b[1], weights_b[1]), weights_a);
}

static tp_vec3 weighted(const tp_vec3 corners[3], const float weights[3]) {
  return tp_mat3_apply((tp_mat3){corners[0], corners[1], corners[2]}, (tp_vec3){weights[0], weights[1], weights[2]});
}

tp_vec3 tp_skin_span(tp_skin_contact *contact, const tp_vec3 a[3], const tp_vec3 b[3]) {
  if (contact->a.feature.count == 2) {
    weigh_edges(a, b, contact->a.weights, contact->b.weights);
  } else {
    contact->a.weights[0] = 1;
    tp_nearest_weights(b, 3, a[0], contact->b.weights);
  }
  return tp_sub(weighted(a, contact->a.weights), weighted(b, contact->b.weights));
}

tp_vec3 tp_skin_span_in(tp_skin_contact *contact, const tp_point_row *rows_a, const tp_point_row *rows_b) {
  tp_vec3 a[3], b[3], origin = rows_a[contact->a.feature.corners[0]].at;
  tp_vec3 offset = tp_sub(tp_point_set_offset(contact->a.set, contact->b.set), origin);
  for (int i = 0; i < 3; i++) {
    a[i] = tp_sub(rows_a[contact->a.feature.corners[i]].at, origin);
    b[i] = tp_add(rows_b[contact->b.feature.corners[i]].at, offset);
  }
  return tp_skin_span(contact, a, b);
}

static tp_vec3 between(const tp_skin_contact *contact, const tp_point_row *rows_a, const tp_point_row *rows_b) {
  return tp_sub(tp_feature_place(rows_a, contact->a.feature, contact->a.weights),
                tp_feature_place(rows_b, contact->b.feature, contact->b.weights));
}

// An edge's end is a point, which has its own contact with any triangle.
static bool is_covered(const tp_skin_side *side, const tp_skin_side *other) {
  return side->feature.count == 2 && other->set->skin.line_count == 0 &&
         (side->weights[0] == 1 || side->weights[1] == 1);
}

// The predicted places give the truer normal, unless the sides have come too near there, or have passed each other.
static bool measure(tp_skin_contact *contact, const tp_pass *pass, uint32_t substep) {
  const tp_point_set *a = contact->a.set, *b = contact->b.set;
  float thickness = a->radius + b->radius;
  tp_vec3 span = tp_skin_span_in(contact, a->rows, b->rows);
  float distance = tp_length(span);
  if (!(distance > 0.1f * thickness && tp_dot(span, contact->normal) > 0.3f * distance)) {
    span = tp_skin_span_in(contact, a->previous, b->previous);
    // Sides that were pressed through each other go back.
    if (tp_dot(span, contact->normal) < -0.9f * tp_length(span) && tp_length(span) < thickness) span = tp_neg(span);
    distance = 0;
  }
  if (tp_dot(span, span) > 1e-18f) contact->normal = tp_normalize(span);
  if (distance > thickness + tp_max(a->leeway, b->leeway) || is_covered(&contact->a, &contact->b) ||
      is_covered(&contact->b, &contact->a))
    return false;
  contact->start = between(contact, a->previous, b->previous);
  contact->gap = tp_dot(tp_sub(contact->start, tp_point_set_offset(a, b)), contact->normal) - thickness +
                 tp_overlap_allowed(contact->overlap, pass, substep);
  contact->lightness = tp_feature_lightness(a->rows, contact->a.feature, contact->a.weights) +
                       tp_feature_lightness(b->rows, contact->b.feature, contact->b.weights);
  contact->push = 0;
  contact->grip = (tp_vec3){0};
  return contact->lightness > 0;
}

void tp_skin_contacts_measure(tp_skin_contacts *contacts, const tp_pass *pass, uint32_t substep) {
  contacts->pressing.count = 0;
  for (uint32_t i = 0; i < contacts->found.count; i++)
    if (measure(&contacts->found.items[i], pass, substep)) contacts->pressing.items[contacts->pressing.count++] = i;
}

static void project(tp_skin_contact *contact) {
  tp_point_row *rows_a = contact->a.set->rows, *rows_b = contact->b.set->rows;
  tp_vec3 way = tp_sub(between(contact, rows_a, rows_b), contact->start);
  float rise = tp_dot(way, contact->normal), before = contact->push;
  if (contact->gap + rise >= 0 && before == 0) return;
  contact->push = tp_max(0, before - (contact->gap + rise) / contact->lightness);
  tp_vec3 stopping = tp_scale(tp_add_scaled(way, contact->normal, -rise), -1 / contact->lightness);
  tp_vec3 shove = tp_add_scaled(tp_grip_add(&contact->grip, stopping, contact->friction * contact->push),
                                contact->normal, contact->push - before);
  tp_feature_shove(rows_a, contact->a.feature, contact->a.weights, shove);
  tp_feature_shove(rows_b, contact->b.feature, contact->b.weights, tp_neg(shove));
}

void tp_skin_contacts_project(tp_skin_contacts *contacts) {
  for (uint32_t i = 0; i < contacts->pressing.count; i++) project(&contacts->found.items[contacts->pressing.items[i]]);
}
