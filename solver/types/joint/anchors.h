// How a joint has taken hold of its elements, and what has happened to it for good since.
#pragma once

#include "solver/types/joint/parameters.h"

enum { TP_A, TP_B };

// Only doubles.
typedef struct tp_joint_anchors {
  double stretch;    // what yielding has added to the spring's rest length
  double length;     // between the frames, as added
  double angles[3];  // about each axis, as last seen, which tells how many whole turns a limit has counted
  tp_pose frames[2]; // in each element's own frame
} tp_joint_anchors;

enum { TP_JOINT_HOLD_NUMBERS = 1 + 2 * sizeof(tp_pose) / sizeof(double) }; // in a state's `hold`

// From the parameters that are in the world, and the elements' poses there.
tp_joint_anchors tp_joint_anchors_take(const tp_joint_parameters *parameters, const tp_pose poses[2],
                                       const bool are_points[2]);

void tp_joint_anchors_take_hold(tp_joint_anchors *anchors, const tp_joint_hold *hold);
tp_joint_hold tp_joint_anchors_to_hold(const tp_joint_anchors *anchors);

bool tp_joint_anchors_is_sound(const tp_joint_anchors *anchors);

// False, with the anchors unchanged, unless the state's `hold` and `turns` make sound ones.
bool tp_joint_anchors_unpack(const tp_state *state, tp_joint_anchors *anchors);
bool tp_joint_anchors_pack(const tp_joint_anchors *anchors, tp_arena *arena, tp_state *state); // false without memory
