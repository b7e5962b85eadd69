// An object's timeline: its keyed or authored pose.
#pragma once

#include "solver/model/object.h"

// The timeline over one step. Jumps happen at the start, and `from` is the pose after them, so that the way from there
// to `to` gives the velocity.
typedef struct tp_stride {
  tp_pose from, to;
  bool moves, jumps;
  tp_dvec3 long_turn; // the axis times the angle, if the poses alone might not tell its whole turns; else 0
} tp_stride;

tp_pose tp_timeline_pose(const tp_object *object, double time);

// The step that starts at step number `step`.
tp_stride tp_timeline_stride(const tp_object *object, uint64_t step);

// The step that gives the timeline's present velocity: the one just past, or the first at step 0.
tp_stride tp_timeline_last_stride(const tp_object *object);

// Whether keys move or turn the object.
bool tp_timeline_is_keyed(const tp_common_parameters *parameters);
