#include "solver/points/contacts/body_contacts.h"
#include "solver/points/contacts/probe.h"

#include <string.h>

// Contacts come in runs on one piece, which is placed once for each.
typedef struct measuring {
  const tp_step_context *step;
  const tp_motion *motion;
  const tp_body_contact *framed, *placed;
  tp_transform frame;
  tp_mat3 axes;
  tp_convex piece;
} measuring;

static void frame_body(measuring *at, const tp_body_contact *contact) {
  if (at->framed && at->framed->body == contact->body && at->framed->set == contact->set) return;
  at->framed = contact;
  at->placed = NULL;
  at->frame = tp_body_frame(at->step->world, at->motion, contact->body, contact->set->origin);
  at->axes = tp_mat3_from_quat(at->frame.rotation);
}

// The gap at the predicted places is the truer one, unless the feature has gone into the piece or through it.
static void probe_again(measuring *at, tp_body_contact *contact, tp_vec3 normal, tp_vec3 stride, tp_vec3 swollen) {
  const tp_point_set *set = contact->set;
  const tp_part *part = &tp_world_body(at->step->world, contact->body)->solid->collider.parts[contact->part];
  if (part->kind == TP_PART_PLANE && !tp_world_is_awake(at->step->world, contact->body)) return;
  if (!at->placed || at->placed->part != contact->part || at->placed->triangle != contact->triangle)
    tp_probe_place(&at->piece, part, contact->triangle, at->frame);
  at->placed = contact;
  tp_gap gap =
      tp_probe(&at->piece, set->rows, contact->feature, tp_neg(tp_add(stride, swollen)), set->radius, FLT_MAX / 2);
  if (!(gap.separation > -0.9f * set->radius && tp_dot(gap.normal, normal) > 0.3f))
    gap = tp_probe(&at->piece, set->previous, contact->feature, tp_neg(swollen), set->radius, FLT_MAX / 2);
  contact->local_normal = tp_mat3_apply_transposed(at->axes, gap.normal);
  contact->local_point = tp_mat3_apply_transposed(at->axes, tp_sub(gap.point, at->frame.position));
  memcpy(contact->weights, gap.weights, sizeof gap.weights);
}

// Returns whether the contact needs a press.
static bool measure(measuring *at, tp_body_contact *contact, uint32_t substep, tp_body_press *press) {
  const tp_point_set *set = contact->set;
  tp_feature feature = contact->feature;
  if (feature.count == 1 && set->rows[feature.corners[0]].inverse_mass == 0 &&
      !tp_world_is_awake(at->step->world, contact->body))
    return false;
  frame_body(at, contact);
  tp_handle handle = {at->step->world->slots.items[contact->body], tp_mat3_apply(at->axes, contact->local_point)};
  tp_vec3 normal = tp_mat3_apply(at->axes, contact->local_normal);
  // A deforming body keeps its shape for the whole step, so the points are moved against it.
  tp_vec3 swell = tp_scale(contact->swell, at->step->substep_seconds), swollen = tp_scale(swell, (float)substep);
  tp_vec3 stride = tp_add(tp_handle_stride(handle, at->motion, at->step->substep_seconds), swell);
  float lowest = FLT_MAX;
  for (uint32_t i = 0; i < feature.count; i++)
    lowest = tp_min(lowest, tp_dot(set->rows[feature.corners[i]].at, normal));
  float level = tp_dot(tp_add(tp_add(at->frame.position, handle.arm), tp_add(stride, swollen)), normal) + set->radius;
  if (lowest - level > set->leeway) return false;
  probe_again(at, contact, normal, stride, swollen);
  // A corner has a contact of its own.
  const float *weights = contact->weights;
  if (feature.count > 1 && tp_max(weights[0], tp_max(weights[1], weights[2])) > 0.98f) return false;
  handle.arm = tp_mat3_apply(at->axes, contact->local_point);
  normal = tp_mat3_apply(at->axes, contact->local_normal);
  *press = (tp_body_press){set->rows,
                           feature,
                           {weights[0], weights[1], weights[2]},
                           handle,
                           normal,
                           .start = tp_feature_place(set->previous, feature, weights),
                           .inverse_mass = tp_feature_inverse_mass(set->rows, feature, weights),
                           .friction = contact->friction};
  press->gap = tp_dot(tp_sub(press->start, tp_add(at->frame.position, handle.arm)), normal) - set->radius +
               tp_overlap_allowed(contact->overlap, at->step, substep) - tp_dot(swollen, normal);
  press->start = tp_add(press->start, swell);
  return press->inverse_mass + tp_handle_inverse_mass(handle, at->motion, normal) > 0;
}

void tp_body_contacts_measure(tp_body_contacts *contacts, const tp_step_context *step, const tp_motion *motion,
                              uint32_t substep) {
  measuring at = {.step = step, .motion = motion};
  contacts->presses.count = 0;
  for (uint32_t i = 0; i < contacts->found.count; i++)
    contacts->presses.count +=
        measure(&at, &contacts->found.items[i], substep, &contacts->presses.items[contacts->presses.count]);
}

static float inverse_mass_along(const tp_body_press *press, const tp_motion *motion, tp_vec3 direction) {
  return press->inverse_mass + (press->handle.slot ? tp_handle_inverse_mass(press->handle, motion, direction) : 0);
}

// C = gap + n·u ≥ 0, where u is the feature's way over the surface in this substep (Müller and others, 2020):
//   λ ← max(0, λ − C / w),   τ ← τ − (u − n n·u) / w, cut to |τ| ≤ μ λ.
static void project(tp_body_press *press, tp_motion *motion, float seconds) {
  tp_vec3 way = tp_sub(tp_feature_place(press->rows, press->feature, press->weights), press->start);
  if (press->handle.slot) way = tp_sub(way, tp_handle_stride(press->handle, motion, seconds));
  float rise = tp_dot(way, press->normal);
  if (press->gap + rise >= 0 && press->push == 0) return;
  float push = tp_max(0, press->push - (press->gap + rise) / inverse_mass_along(press, motion, press->normal));
  tp_vec3 shove = tp_scale(press->normal, push - press->push), slip = tp_add_scaled(way, press->normal, -rise);
  press->push = push;
  float inverse_mass = inverse_mass_along(press, motion, press->handle.slot ? tp_normalize(slip) : slip);
  if (inverse_mass > 0)
    shove = tp_add(shove, tp_traction_add(&press->traction, tp_scale(slip, -1 / inverse_mass), press->friction * push));
  tp_feature_shove(press->rows, press->feature, press->weights, shove);
  tp_handle_shove(press->handle, motion, tp_neg(shove), seconds);
}

void tp_body_contacts_project(tp_body_contacts *contacts, const tp_step_context *step, tp_motion *motion) {
  for (uint32_t i = 0; i < contacts->presses.count; i++)
    project(&contacts->presses.items[i], motion, step->substep_seconds);
}
