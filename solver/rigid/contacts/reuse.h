// Tells when a pair whose bodies have moved need not be collided again.
#pragma once

#include "solver/collision/clearance.h"
#include "solver/core/tolerances/rigid.h"
#include "solver/rigid/broad_phase.h"
#include "solver/rigid/drift.h"

// Whether two convex bodies that have not turned still lie as they did when their contact was made, and will for some
// steps. The solver keeps the separations up to date, so only sliding counts.
static inline bool tp_pair_keeps_contact(const tp_step_context *step, const tp_pair *pair) {
  const tp_world *world = step->world;
  uint8_t movement = tp_world_movement(world, pair->bodies[0]) | tp_world_movement(world, pair->bodies[1]);
  if (movement != TP_MOVEMENT_SHIFT || pair->stale || pair->watched || pair->first_contact == TP_NONE) return false;
  const tp_contact *contact = &world->contacts.items[pair->first_contact];
  const tp_body *a = tp_world_body(world, contact->a), *b = tp_world_body(world, contact->b);
  if (contact->overlap > 0 || b->solid->concave || a->solid->collider.part_count > 1 ||
      b->solid->collider.part_count > 1 || a->properties->crushing)
    return false;
  tp_vec3 then = tp_sub(contact->points[0].anchor_a, contact->points[0].anchor_b);
  tp_vec3 slid = tp_sub(tp_narrow(tp_dsub(b->center, a->center)), then);
  slid = tp_add_scaled(slid, contact->normal, -tp_dot(slid, contact->normal));
  float seconds = tp_min(tp_min(a->horizon, b->horizon), step->seconds);
  float pace = tp_length(tp_sub(b->velocity, a->velocity)) * seconds +
               tp_max(tp_body_falling_reach(step, a, seconds), tp_body_falling_reach(step, b, seconds));
  float drift = tp_length(slid) + tp_max(tp_contact_least_separation(contact), 0);
  tp_drift_limits limits = tp_drift_limits_of(a->division.in_crowd);
  return drift + limits.steps * pace <= limits.share * tp_bodies_margin(a, b);
}

// Takes what the bodies have drifted from the pair's clearance. Gives whether the rest outlasts the pass: with the
// margin to spare if they have no contact.
static inline bool tp_pair_stays_clear(const tp_step_context *step, tp_pair *pair, const tp_body *a, const tp_body *b) {
  float left = tp_cache_clearance(&pair->cache);
  if (left == 0) return false;
  left -= tp_world_noted_drift(step->world, pair->bodies[0]) + tp_world_noted_drift(step->world, pair->bodies[1]);
  tp_cache_set_clearance(&pair->cache, pair->stale ? 0 : left);
  left -= a->drift + b->drift + (pair->first_contact == TP_NONE ? tp_bodies_margin(a, b) : 0);
  if (!(left > 0) || pair->stale || pair->watched || !pair->solid || a->properties->crushing) return false;
  float seconds = tp_min(tp_min(a->horizon, b->horizon), step->seconds);
  float turning =
      tp_length(a->spin) * a->solid->collider.spin_radius + tp_length(b->spin) * b->solid->collider.spin_radius;
  return left > (tp_length(tp_sub(b->velocity, a->velocity)) + turning) * seconds +
                    tp_max(tp_body_falling_reach(step, a, seconds), tp_body_falling_reach(step, b, seconds));
}

// Whether the spheres around the bodies stay beyond the margin.
static inline bool tp_spheres_stay_clear(const tp_encounter *encounter, tp_collide_cache *cache) {
  float reach = encounter->a->outer_radius + encounter->b->outer_radius + encounter->margin;
  tp_vec3 offset = encounter->offset;
  float squared = tp_dot(offset, offset), last = squared + 2 * tp_min(tp_dot(offset, encounter->motion), 0);
  if (!(last > reach * reach)) return false;
  tp_cache_set_clearance(cache, sqrtf(squared) - reach + encounter->margin);
  return true;
}
