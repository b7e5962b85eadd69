#include "solver/points/contacts/body_contacts.h"
#include "solver/points/contacts/probe.h"

#include <string.h>

// Contacts come in runs on one piece, which is placed once for each.
typedef struct measuring {
  const tp_step_context *step;
  const tp_motion *motion;
  const tp_point_division *division;
  tp_measurement measurement;
  const tp_body_contact *framed, *placed;
  tp_transform frame;
  tp_mat3 axes;
  tp_convex piece;
} measuring;

static void frame_body(measuring *at, const tp_body_contact *contact) {
  if (at->framed && at->framed->body == contact->body) return;
  at->framed = contact;
  at->placed = NULL;
  at->frame = tp_body_frame(at->step->world, at->motion, contact->body, contact->set->origin);
  at->axes = tp_mat3_from_quat(at->frame.rotation);
}

// A face that a load presses flat is as near at a corner, which has a contact of its own, as under the load's edge,
// which has none. So the corners that touch are taken a little farther off.
static tp_gap probe_past_corners(const measuring *at, const tp_body_contact *contact, const tp_point_row *rows,
                                 tp_vec3 shift) {
  const float lift = 0.1f, radius = contact->set->radius;
  tp_feature feature = contact->feature;
  if (feature.count < 3 || at->piece.kind == TP_CONVEX_SPHERE ||
      tp_world_body(at->step->world, contact->body)->kind != TP_BODY_DYNAMIC)
    return tp_probe(&at->piece, rows, feature, shift, radius, FLT_MAX / 2);
  tp_point_row corners[3];
  for (uint32_t i = 0; i < 3; i++) {
    corners[i] = rows[feature.corners[i]];
    tp_gap own = tp_probe(&at->piece, corners, tp_feature_at(NULL, 1, i), shift, radius, FLT_MAX / 2);
    if (own.separation < lift * radius) corners[i].at = tp_add_scaled(corners[i].at, own.normal, lift * radius);
  }
  return tp_probe(&at->piece, corners, (tp_feature){{0, 1, 2}, 3}, shift, radius, FLT_MAX / 2);
}

// The gap at the predicted places is the truer one, unless the feature has gone into the piece or through it.
static void probe_again(measuring *at, tp_body_contact *contact, tp_vec3 normal, tp_vec3 stride, tp_vec3 swollen) {
  const tp_point_set *set = contact->set;
  const tp_part *part = &tp_world_body(at->step->world, contact->body)->solid->collider.parts[contact->part];
  if (contact->sunken || (part->kind == TP_PART_PLANE && !tp_world_is_awake(at->step->world, contact->body))) return;
  if (!at->placed || at->placed->part != contact->part || at->placed->triangle != contact->triangle)
    tp_probe_place(&at->piece, part, contact->triangle, at->frame);
  at->placed = contact;
  tp_gap gap = probe_past_corners(at, contact, set->rows, tp_neg(tp_add(stride, swollen)));
  if (!(gap.separation > -0.9f * set->radius && tp_dot(gap.normal, normal) > 0.3f))
    gap = tp_probe(&at->piece, set->previous, contact->feature, tp_neg(swollen), set->radius, FLT_MAX / 2);
  contact->local_normal = tp_mat3_apply_transposed(at->axes, gap.normal);
  contact->local_point = tp_mat3_apply_transposed(at->axes, tp_sub(gap.point, at->frame.position));
  memcpy(contact->weights, gap.weights, sizeof gap.weights);
}

// How far the place on the body has come since the start of the step.
static tp_vec3 shift_of(tp_handle handle, const tp_motion *motion) {
  const tp_twist *shift = &motion->shifts[handle.slot];
  return tp_add(shift->linear, tp_cross(shift->angular, handle.arm));
}

// Whether no corner can come to the contact's plane before it is next measured.
static bool stays_clear(const measuring *at, const tp_body_contact *contact, tp_vec3 normal, tp_vec3 surface,
                        tp_vec3 stride) {
  const tp_point_set *set = contact->set;
  float least = FLT_MAX;
  for (uint32_t i = 0; i < contact->feature.count; i++) {
    tp_vec3 start = set->previous[contact->feature.corners[i]].at;
    float rise = tp_dot(tp_sub(tp_sub(set->rows[contact->feature.corners[i]].at, start), stride), normal);
    least = tp_min(least, tp_dot(tp_sub(start, surface), normal) + tp_min(rise, rise * at->measurement.divisions));
  }
  return least - set->radius > tp_measurement_margin(set, at->measurement);
}

// Returns whether the contact needs a press.
static bool measure(measuring *at, tp_body_contact *contacts, uint32_t index, tp_body_press *press) {
  tp_body_contact *contact = &contacts[index];
  const tp_point_set *set = contact->set;
  tp_feature feature = contact->feature;
  if (feature.count == 1 && set->rows[feature.corners[0]].inverse_mass == 0 &&
      !tp_world_is_awake(at->step->world, contact->body))
    return false;
  frame_body(at, contact);
  tp_feature_fetch(set, feature);
  tp_handle handle = {at->step->world->slots.items[contact->body], tp_mat3_apply(at->axes, contact->local_point)};
  tp_vec3 normal = tp_mat3_apply(at->axes, contact->local_normal);
  // A deforming body keeps its shape for the whole step, so the points are moved against it.
  tp_vec3 swell = tp_scale(contact->swell, at->step->substep_seconds);
  tp_vec3 swollen = tp_scale(swell, (float)at->division->index);
  tp_vec3 stride = tp_add(tp_handle_stride(handle, at->motion, at->step->substep_seconds), swell);
  if (stays_clear(at, contact, normal, tp_add(tp_add(at->frame.position, handle.arm), swollen), stride)) return false;
  probe_again(at, contact, normal, stride, swollen);
  // A corner has a contact of its own.
  const float *weights = contact->weights;
  if (feature.count > 1 && tp_max(weights[0], tp_max(weights[1], weights[2])) > 0.98f) return false;
  handle.arm = tp_mat3_apply(at->axes, contact->local_point);
  normal = tp_mat3_apply(at->axes, contact->local_normal);
  tp_vec3 start = tp_feature_place(set->previous, feature, weights);
  float gap = tp_dot(tp_sub(tp_sub(start, swollen), tp_add(at->frame.position, handle.arm)), normal) - set->radius;
  tp_easing easing = tp_overlap_easing(contact->overlap, gap, at->division, at->measurement);
  *press =
      (tp_body_press){feature,
                      {weights[0], weights[1], weights[2]},
                      handle,
                      normal,
                      swell,
                      .level = tp_dot(tp_sub(start, shift_of(handle, at->motion)), normal) - (gap + easing.allowed),
                      .rising = tp_dot(swell, normal) + easing.pace,
                      .gap = tp_felt_gap(gap + easing.allowed, set->rounding),
                      .contact = index,
                      .inverse_mass = tp_feature_inverse_mass(set, feature, weights),
                      .friction = contact->friction};
  return press->inverse_mass + tp_handle_inverse_mass(handle, at->motion, normal) > 0;
}

static inline tp_vec3 way_of(const tp_body_press *press, const tp_point_set *set, const tp_point_division *division) {
  tp_vec3 way = tp_sub(tp_feature_move(set, press->feature, press->weights), press->swell);
  if (!press->handle.slot) return way;
  return tp_sub(way, tp_handle_stride(press->handle, division->motion, division->step.substep_seconds));
}

tp_vec3 tp_body_press_way(const tp_body_press *press, const tp_point_set *set, const tp_point_division *division) {
  return way_of(press, set, division);
}

// Returns whether its plane still serves. One that was measured from afar stands in the way of what only passes by.
static bool renew(tp_body_press *press, const tp_point_set *set, const tp_point_division *division) {
  tp_vec3 start = tp_feature_start(set, press->feature, press->weights);
  if (press->handle.slot) start = tp_sub(start, shift_of(press->handle, division->motion));
  press->level += press->rising;
  press->gap = tp_felt_gap(tp_dot(start, press->normal) - press->level, set->rounding);
  press->proven |= press->push > 0;
  press->push = 0;
  press->traction = (tp_vec3){0};
  press->settled = false;
  return press->proven || press->gap + tp_dot(way_of(press, set, division), press->normal) >= 0;
}

void tp_body_contacts_measure(tp_body_contacts *contacts, tp_point_set *set, const tp_point_division *division) {
  tp_contact_range *range = &set->body_contacts;
  if (!range->count) return;
  tp_body_contact *found = contacts->found.items + range->first;
  tp_body_press *presses = tp_body_presses(contacts, set);
  measuring at;
  at.step = &division->step;
  at.motion = division->motion;
  at.division = division;
  at.framed = at.placed = NULL;
  if (tp_measurement_is_due(set, range, division, &at.measurement)) {
    range->acting = 0;
    for (uint32_t i = 0; i < range->count; i++) range->acting += measure(&at, found, i, &presses[range->acting]);
    return;
  }
  for (tp_body_press *press = presses; press < presses + range->acting; press++) {
    if (renew(press, set, division) || measure(&at, found, press->contact, press)) continue;
    press->gap = FLT_MAX / 4;
    press->level = -press->gap;
  }
}

static float inverse_mass_along(const tp_body_press *press, const tp_motion *motion, tp_vec3 direction) {
  return press->inverse_mass + (press->handle.slot ? tp_handle_inverse_mass(press->handle, motion, direction) : 0);
}

// C = gap + n·u ≥ 0, where u is the feature's way over the surface in this division (Müller and others, 2020):
//   λ ← max(0, λ − C / w),   τ ← τ − (u − n n·u) / w, cut to |τ| ≤ μ λ.
static void project(tp_body_press *press, const tp_point_set *set, const tp_point_division *division) {
  tp_motion *motion = division->motion;
  tp_vec3 way = way_of(press, set, division);
  float gap = press->gap + tp_dot(way, press->normal);
  if (gap >= 0 && press->push == 0) return;
  float push = tp_max(0, press->push - gap / inverse_mass_along(press, motion, press->normal));
  tp_vec3 shove = tp_scale(press->normal, push - press->push);
  tp_vec3 slip = tp_add_scaled(way, press->normal, -tp_dot(way, press->normal));
  press->push = push;
  float inverse_mass = inverse_mass_along(press, motion, press->handle.slot ? tp_normalize(slip) : slip);
  if (inverse_mass > 0 && !press->settled)
    shove = tp_add(shove, tp_traction_add(&press->traction, tp_scale(slip, -1 / inverse_mass), press->friction * push));
  tp_feature_shove(set, press->feature, press->weights, shove);
  tp_handle_shove(press->handle, motion, tp_neg(shove), division->step.substep_seconds);
}

void tp_body_contacts_project(tp_body_contacts *contacts, const tp_point_set *set, const tp_point_division *division) {
  tp_body_press *presses = tp_body_presses(contacts, set);
  for (uint32_t i = 0; i < set->body_contacts.acting; i++) project(&presses[i], set, division);
}
