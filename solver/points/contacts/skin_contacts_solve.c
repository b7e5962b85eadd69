#include "solver/core/cancel.h"
#include "solver/points/contacts/skin_contacts.h"
#include "solver/points/fetch.h"

// Those that act lie scattered among all, and are fetched so many ahead.
enum { AHEAD = 8 };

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
static bool measure(tp_skin_contact *contact, const tp_point_division *division, tp_measurement measurement) {
  const tp_point_set *a = contact->pair.a.set, *b = contact->pair.b.set;
  float thickness = a->radius + b->radius;
  tp_feature_fetch(a, contact->pair.a.feature);
  tp_feature_fetch(b, contact->pair.b.feature);
  tp_vec3 span = tp_skin_span_in(&contact->pair, a->rows, b->rows);
  float distance = tp_length(span);
  contact->wrenched = a->loose && tp_feature_is_wrenched(b, contact->pair.b.feature, TP_WRENCHED_SHARE * thickness);
  if (contact->wrenched || !(distance > 0.1f * thickness && tp_dot(span, contact->pair.normal) > 0.3f * distance)) {
    span = tp_skin_span_in(&contact->pair, a->previous, b->previous);
    // Sides that were pressed through each other go back.
    if (tp_dot(span, contact->pair.normal) < -0.9f * tp_length(span) && tp_length(span) < thickness)
      span = tp_neg(span);
    distance = 0;
  }
  if (tp_dot(span, span) > 1e-18f) contact->pair.normal = tp_normalize(span);
  tp_vec3 start = between(contact, a->previous, b->previous), normal = contact->pair.normal;
  float rise = tp_dot(tp_sub(between(contact, a->rows, b->rows), start), normal);
  float margin = tp_max(tp_measurement_margin(a, measurement), tp_measurement_margin(b, measurement));
  float room = distance + tp_min(rise, 0) * (measurement.divisions - 1) - (thickness + margin);
  if (room > 0) {
    contact->due = tp_measurement_due(a->leeway > b->leeway ? a : b, division, room, tp_max(-rise, 0));
    return false;
  }
  if (is_covered(&contact->pair.a, &contact->pair.b) || is_covered(&contact->pair.b, &contact->pair.a)) return false;
  float gap = tp_dot(tp_sub(start, tp_point_set_offset(a, b)), normal) - thickness;
  // Layers that are drawn over a corner sink a little in each division, and would in the end cross.
  float deepest =
      tp_max(TP_DEEPEST_SKIN * thickness, tp_overlap_left(contact->overlap, division, (float)division->index));
  tp_easing easing = tp_overlap_easing(contact->overlap, tp_max(gap, -deepest), division, measurement);
  contact->level = tp_dot(start, normal) - (gap + easing.allowed);
  contact->rising = easing.pace;
  contact->gap = tp_felt_gap(gap + easing.allowed, a->rounding + b->rounding);
  contact->proven = false;
  contact->push = 0;
  contact->traction = (tp_vec3){0};
  contact->inverse_mass = tp_feature_inverse_mass(a, contact->pair.a.feature, contact->pair.a.weights) +
                          tp_feature_inverse_mass(b, contact->pair.b.feature, contact->pair.b.weights);
  return contact->inverse_mass > 0;
}

static inline tp_vec3 way_of(const tp_skin_contact *contact) {
  const tp_skin_side *a = &contact->pair.a, *b = &contact->pair.b;
  return tp_sub(tp_feature_move(a->set, a->feature, a->weights), tp_feature_move(b->set, b->feature, b->weights));
}

tp_vec3 tp_skin_contact_way(const tp_skin_contact *contact) { return way_of(contact); }

// Returns whether its plane still serves. One that was measured from afar stands in the way of what only passes by.
static bool renew(tp_skin_contact *contact) {
  const tp_skin_side *a = &contact->pair.a, *b = &contact->pair.b;
  tp_vec3 start =
      tp_sub(tp_feature_start(a->set, a->feature, a->weights), tp_feature_start(b->set, b->feature, b->weights));
  contact->level += contact->rising;
  contact->gap = tp_felt_gap(tp_dot(start, contact->pair.normal) - contact->level, a->set->rounding + b->set->rounding);
  contact->proven |= contact->push > 0;
  contact->push = 0;
  contact->traction = (tp_vec3){0};
  return contact->proven || contact->gap + tp_dot(way_of(contact), contact->pair.normal) >= 0;
}

void tp_skin_contacts_measure(tp_skin_contacts *contacts, tp_point_set *set, const tp_point_division *division) {
  tp_contact_range *range = &set->skin_contacts;
  if (!range->count || tp_cancelled(range->acting)) return;
  uint32_t *pressing = contacts->pressing.items + range->first;
  tp_measurement measurement;
  bool due = tp_measurement_is_due(set, range, division, &measurement);
  if (due) range->acting = 0;
  for (uint32_t i = range->first; due && i < range->first + range->count; i++)
    if (contacts->found.items[i].due <= division->index && measure(&contacts->found.items[i], division, measurement))
      pressing[range->acting++] = i;
  for (uint32_t i = 0; !due && i < range->acting; i++) {
    tp_skin_contact *contact = &contacts->found.items[pressing[i]];
    if (i + AHEAD < range->acting) TP_FETCH(&contacts->found.items[pressing[i + AHEAD]], 1);
    if (renew(contact) || measure(contact, division, measurement)) continue;
    contact->gap = FLT_MAX / 4;
    contact->level = -contact->gap;
  }
}

// C = gap + n·u ≥ 0, where u is a's way relative to b in this division (Bridson, Fedkiw and Anderson, 2002):
//   λ ← max(0, λ − C / w),   τ ← τ − (u − n n·u) / w, cut to |τ| ≤ μ λ.
void tp_skin_contact_project(tp_skin_contact *contact) {
  const tp_skin_side *a = &contact->pair.a, *b = &contact->pair.b;
  tp_vec3 way = way_of(contact), normal = contact->pair.normal;
  float gap = contact->gap + tp_dot(way, normal), before = contact->push;
  if (gap >= 0 && before == 0) return;
  contact->push = tp_max(0, before - gap / contact->inverse_mass);
  tp_vec3 stopping = tp_scale(tp_add_scaled(way, normal, -tp_dot(way, normal)), -1 / contact->inverse_mass);
  tp_vec3 shove = tp_add_scaled(tp_traction_add(&contact->traction, stopping, contact->friction * contact->push),
                                normal, contact->push - before);
  tp_feature_shove(a->set, a->feature, a->weights, shove);
  tp_feature_shove(b->set, b->feature, b->weights, tp_neg(shove));
}

void tp_skin_contacts_project(tp_skin_contacts *contacts, const tp_point_set *set) {
  const uint32_t *pressing = contacts->pressing.items;
  for (uint32_t i = set->skin_contacts.first, end = i + set->skin_contacts.acting; i < end; i++) {
    if (i + AHEAD < end) TP_FETCH(&contacts->found.items[pressing[i + AHEAD]], 1);
    tp_skin_contact_project(&contacts->found.items[pressing[i]]);
  }
}
