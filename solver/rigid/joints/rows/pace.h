// The needs that any jointed group has, from how its bodies move.
#pragma once

#include "solver/core/tolerances/joints.h"
#include "solver/rigid/joints/rows/joint.h"

typedef struct tp_joint_pace {
  double acceleration, turning;
  double order; // the share of a second-order substep that is as accurate in the coming pass
} tp_joint_pace;

// For a group whose smallest joint has that size, and that needs so many substeps a second for other reasons.
static inline void tp_joint_ask_pace(tp_body *body, const tp_joint_pace *pace, double size, double substeps) {
  double falling = sqrt(pace->acceleration / size);
  substeps = tp_dmax(substeps, falling / (TP_JOINT_SUBSTEP_SHARE * pace->order));
  tp_joint_ask(body, tp_dmax(falling / TP_JOINT_PASS_SHARE, pace->turning / TP_JOINT_PASS_ANGLE),
               tp_dmax(substeps, pace->turning / TP_JOINT_SUBSTEP_ANGLE));
}

// Since its rest began. What touches nothing has no tremble to allow for.
static inline bool tp_joint_body_has_drifted(const tp_body *body) {
  return body->rest_steps > 0 &&
         tp_length(body->rest_way) / body->solid->collider.outer_radius + tp_length(body->rest_turn) >
             TP_JOINT_DRIFT_SHARE;
}

// A slow swing has next to no speed for long where it turns round.
static inline void tp_joint_keep_awake(tp_body *body) {
  if (!tp_given(body->properties->sleep_linear) && !tp_given(body->properties->sleep_angular)) body->rest_steps = 0;
}
