// The springs with which direction pulls simulated elements: to follow the timeline, to return to it, and to a grab.
// Each serves a position or a rotation alike, and gives an acceleration that holds for one step.
#pragma once

#include "solver/core/dvector.h"

// A critically damped spring, as it is sampled once a step.
typedef struct tp_sampled_spring {
  float stiffness, damping; // 1/s² and 1/s
  float yield;              // the share of another acceleration that shows within the step
  float seconds;            // of the step
} tp_sampled_spring;

// A frequency of 0 gives one that does nothing.
tp_sampled_spring tp_sampled_spring_make(double hertz, double seconds, double substeps);

// What to add to `other`, the acceleration that acts anyway. `error` leads to the goal, and `velocity` is relative to
// the goal's.
tp_vec3 tp_spring_acceleration(const tp_sampled_spring *spring, tp_vec3 error, tp_vec3 velocity, tp_vec3 other);

// The share of a load that it must hold to sag as it should, if it learns of that load only a substep late.
float tp_spring_held_share(const tp_sampled_spring *spring);

// The whole acceleration that keeps an element on a moving goal, whose velocities over the last, the coming and the
// next step are `paces`.
tp_vec3 tp_tracking_acceleration(const tp_sampled_spring *spring, tp_vec3 error, tp_vec3 velocity,
                                 const tp_vec3 paces[3]);

// The error, cut to the length beyond which a return, or a grab, of something of that size pulls no harder.
tp_vec3 tp_return_reach(tp_vec3 error, float size);
tp_vec3 tp_grab_reach(tp_vec3 error, float size);

// Whether a returning element is near enough to be put on its place, which went `travel` in the last step.
bool tp_return_is_near(float distance, float travel, float size);
bool tp_return_is_aligned(float angle, float turn);

#define TP_RETURN_HERTZ 8.0
#define TP_GRAB_HERTZ 5.0
