// What one row of a joint measures, and the Jacobian of that, in doubles. net/measure.h is the same for eight at once.
#pragma once

#include "solver/rigid/joints/rows/joint.h"

// Where a joint's two frames are.
typedef struct tp_joint_frames {
  tp_dvec3 arms[2]; // from each body's centre to its anchor
  tp_dvec3 gap;     // from the base's anchor to the mover's
  tp_dquat base;
  tp_dquat relative; // the mover's frame as seen from the base's
} tp_joint_frames;

// dC/dt = linear · (v_mover − v_base) + angular[TP_MOVER] · ω_mover − angular[TP_BASE] · ω_base.
// Times an impulse, it is also what that does to the mover, and against the base.
typedef struct tp_jacobian {
  tp_dvec3 linear, angular[2];
} tp_jacobian;

// `poses` are those of the bodies' centres, and `own` those of the joint's frames within them.
tp_joint_frames tp_joint_frames_at(const tp_pose *const poses[2], const tp_pose own[2]);

// Returns C. A twist gets the count of whole turns that brings it nearest to `near`, and a spin is `near`.
double tp_joint_measure_row(const tp_joint_frames *frames, tp_joint_form form, double near, tp_jacobian *jacobian);

// A twist that has jumped since it was `last` measured belongs to a body that was placed by hand, so its count of turns
// is open. Returns it with the count that is nearest to the joint's range about that axis.
double tp_joint_recount_turns(const tp_joint *joint, tp_joint_form form, double twist, double last);
