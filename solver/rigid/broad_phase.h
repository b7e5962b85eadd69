// The broad phase of a step: keeps bodies' boxes up to date, and makes a pair where two fat bounds meet.
#pragma once

#include "solver/rigid/step_context.h"

typedef struct tp_body_pair {
  uint32_t a, b;
} tp_body_pair;

// Room that is kept between steps. Start it zeroed.
typedef struct tp_broad_phase {
  TP_WORKER_LISTS(tp_body_pair) found[TP_MAX_WORKERS];
  tp_indices seekers;
} tp_broad_phase;

void tp_broad_phase_free(tp_broad_phase *broad_phase);

// Bounds each of the context's bodies up to its horizon, and decides whether it has moved.
void tp_broad_phase_bound(const tp_step_context *step);

// Adds the pairs of the bodies that have left their fat bounds, or were changed.
void tp_broad_phase_find(const tp_step_context *step, tp_broad_phase *broad_phase);

// Brings the broad phase up to date for a query between steps, without changing what later steps do.
void tp_broad_phase_prepare_queries(tp_world *world);

// Keeps it so, after a body has been moved.
void tp_broad_phase_follow(tp_world *world, uint32_t id);

// Whether any of the box lies behind the plane, or within its margin.
bool tp_plane_reaches(const tp_body *plane, tp_box box);

// Whether `other` is a plane at rest that the body's fat bounds does not reach, so that they need no pair.
static inline bool tp_broad_phase_clears_plane(const tp_world *world, uint32_t id, uint32_t other) {
  const tp_body *plane = tp_world_body(world, other);
  return plane->solid->endless && !tp_world_is_awake(world, other) &&
         !tp_plane_reaches(plane, tp_world_body(world, id)->fat_bounds);
}

// The box that holds the body as it stands, with room for the rounding of a far position.
tp_box tp_body_box(const tp_body *body);

// How far the body's surface can advance by deforming within `seconds`; and by that and turning.
static inline float tp_body_deforming_reach(const tp_body *body, float seconds) {
  return body->properties->deformation ? body->properties->deformation->top_speed * seconds : 0;
}

float tp_compound_turning_reach(const tp_body *body, float seconds);

static inline __attribute__((always_inline)) float tp_body_turning_reach(const tp_body *body, float seconds) {
  const tp_collider *collider = &body->solid->collider;
  tp_vec3 spin = body->spin;
  if (collider->part_count > 1) return tp_compound_turning_reach(body, seconds);
  if (tp_dot(collider->spindle, collider->spindle) > 0)
    spin = tp_cross(spin, tp_rotate(body->rotation, collider->spindle));
  return tp_min(tp_length(spin) * seconds, 1) * collider->spin_radius + tp_body_deforming_reach(body, seconds);
}

// How far a body that lies on nothing can fall from its straight way.
static inline float tp_body_falling_reach(const tp_step_context *step, const tp_body *body, float seconds) {
  if (body->supported || body->kind != TP_BODY_DYNAMIC) return 0;
  return tp_length(step->gravity) * fabsf(body->properties->gravity_scale) * seconds * seconds / 2;
}

// Has the body's contacts made anew before its next pass, as after it was moved by other means than its velocity.
static inline void tp_body_outdate_contacts(tp_body *body) { body->drift = body->turn_drift = body->solid->margin; }

// The two bodies as they stand, without motion or margin.
tp_encounter tp_bodies_encounter(const tp_body *a, const tp_body *b);
