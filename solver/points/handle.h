// A place on a rigid body, as the point solver's rounds see and move it. They run before the bodies advance, so a
// correction of the body's place is a change of its velocity.
#pragma once

#include "solver/rigid/motion.h"

typedef struct tp_handle {
  uint32_t slot; // in the motion rows
  tp_vec3 arm;   // from the centre of mass
} tp_handle;

// How far the place moves in this substep.
static inline tp_vec3 tp_handle_stride(tp_handle handle, const tp_motion *motion, float seconds) {
  const tp_twist *velocity = &motion->velocities[handle.slot];
  return tp_scale(tp_add(velocity->linear, tp_cross(velocity->angular, handle.arm)), seconds);
}

// The inverse of the mass that a push along the unit vector meets there. One that was too short to be made a unit
// vector gives 0, and not a number whose inverse is infinite.
static inline float tp_handle_inverse_mass(tp_handle handle, const tp_motion *motion, tp_vec3 direction) {
  const tp_solver_body *solver_body = &motion->solver_bodies.items[handle.slot];
  tp_vec3 lever = tp_cross(handle.arm, direction);
  float inverse_mass = tp_dot(tp_mul(solver_body->inverse_mass, direction), direction) +
                       tp_dot(lever, tp_mat3_apply(tp_solver_body_inverse_inertia(solver_body), lever));
  return inverse_mass < FLT_MIN ? 0 : inverse_mass;
}

static inline void tp_handle_speed_up(uint32_t slot, tp_motion *motion, tp_vec3 linear, tp_vec3 angular) {
  tp_twist *rows[] = {&motion->velocities[slot], &motion->unconstrained[slot]};
  for (int i = 0; i < 2; i++) {
    rows[i]->linear = tp_add(rows[i]->linear, linear);
    rows[i]->angular = tp_add(rows[i]->angular, angular);
  }
}

// `shove` is a mass times a distance: an impulse times the substep.
static inline void tp_handle_shove(tp_handle handle, tp_motion *motion, tp_vec3 shove, float seconds) {
  if (!handle.slot) return;
  const tp_solver_body *solver_body = &motion->solver_bodies.items[handle.slot];
  tp_vec3 impulse = tp_scale(shove, 1 / seconds), linear = tp_mul(solver_body->inverse_mass, impulse);
  tp_vec3 angular = tp_mat3_apply(tp_solver_body_inverse_inertia(solver_body), tp_cross(handle.arm, impulse));
  tp_handle_speed_up(handle.slot, motion, linear, angular);
}

// The body's centre, relative to `origin`, and its rotation at the start of this substep. `motion` is NULL before the
// first.
tp_transform tp_body_frame(const tp_world *world, const tp_motion *motion, uint32_t id, tp_dvec3 origin);
