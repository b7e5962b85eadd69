// The fields and fluids of a scene, for the objects that are made of points. Rigid bodies need not ask.
#pragma once

#include "solver/forces/field.h"
#include "solver/linear/symmetric.h"
#include "solver/model/scene_context.h"

extern const tp_system tp_surroundings_system;

typedef struct tp_point_forces {
  tp_influence influence;
  tp_symmetric air_drag; // in 1/s, toward rest, as the influence's drag is
  tp_air air;            // these two are only room for the work
  float wetness;
} tp_point_forces;

// The points of one object at the start of a step.
typedef struct tp_forced_points {
  const tp_object *object;
  tp_box bounds;   // in the world, of where they may be in the step
  tp_dvec3 origin; // of the positions
  const tp_vec3 *positions, *velocities;
  const float *inverse_masses; // a point with 0 is left alone
  const float *masses;
  uint32_t count;
  const uint32_t *elements;  // of each; or NULL, if that is its own number
  float radius;              // above 0: of the ball that tells how wet a point is
  const float *volumes;      // that each displaces when it is all wet
  const uint32_t *triangles; // three points each, for the wind
  uint32_t triangle_count;
  bool closed;    // the triangles enclose a solid, which floats in place of the balls
  bool feels_air; // the triangles do also where no wind blows
  bool heavy;     // its points do not bear its mass; the air on it is to have no drag, but only a force that cannot
                  // overshoot
  float division; // about the seconds of each in which they will move; 0 if those are very short
  tp_vec3 gravity;
  tp_point_forces *forces; // the result, one for each point
} tp_forced_points;

// Whether any field or fluid may act on the object within those bounds of the world in this step.
bool tp_surroundings_reach(const tp_object *object, tp_box bounds);

// Sets the forces. Call it once a step, from an object's `act` or the substep hook `begin`. It uses the task group.
void tp_surroundings_act(const tp_forced_points *points, const tp_step_context *step);

// From a system's `collide`: whether any field or fluid moves in this step, or has changed since the last; and whether
// one of those reaches the object, which must then wake.
bool tp_surroundings_move(const tp_scene_context *scene);
bool tp_surroundings_disturb(const tp_object *object, tp_box bounds);
