// For the joints' kernels: where eight joints' frames are, and what their rows measure there. The equations
// are in rows/measure.c.
#pragma once

#include "solver/core/tolerances/joints.h"
#include "solver/rigid/joints/net/batch.h"

#define TP_BOTH_SIDES(side) _Pragma("GCC unroll 2") for (int side = 0; side < 2; side++)

typedef struct tp_joint_poses {
  tp_lanes3 arms[2], gap;
  tp_quats frames[2], relative;
} tp_joint_poses;

// How a body has moved in the pass. The tangent and the cosine are of half its turn.
typedef struct tp_joint_shift {
  tp_lanes3 linear, tangent;
  tp_lanes cosine_squared;
} tp_joint_shift;

TP_INLINE_ALWAYS void tp_gather_joint_shifts(const tp_joint_batch *batch, const tp_motion *motion,
                                             tp_joint_shift shifts[2]) {
  TP_BOTH_SIDES(side) {
    tp_twists shift = tp_gather_twists(motion->shifts, batch->slots[side]);
    tp_lanes3 tangent = tp_half_tangent(shift.angular);
    shifts[side] = (tp_joint_shift){shift.linear, tangent, 1 / (1 + tp_dot3(tangent, tangent))};
  }
}

TP_INLINE_ALWAYS void tp_find_joint_poses(const tp_joint_batch *batch, const tp_joint_shift shifts[2], bool with_frames,
                                          tp_joint_poses *poses) {
  tp_lanes3 moved[2];
  TP_BOTH_SIDES(side) {
    tp_lanes3 tangent = shifts[side].tangent, arm = batch->arms[side];
    tp_lanes cosine_squared = shifts[side].cosine_squared;
    tp_lanes3 swing = tp_scale3(tp_cross3(tangent, tp_add3(arm, tp_cross3(tangent, arm))), 2 * cosine_squared);
    poses->arms[side] = tp_add3(arm, swing);
    moved[side] = tp_add3(shifts[side].linear, swing);
    if (!with_frames) continue;
    tp_lanes cosine = tp_lanes_sqrt(cosine_squared);
    poses->frames[side] = tp_quats_mul(&(tp_quats){tp_scale3(tangent, cosine), cosine}, &batch->frames[side]);
  }
  poses->gap = tp_add3(batch->gap, tp_sub3(moved[TP_MOVER], moved[TP_BASE]));
  if (with_frames) poses->relative = tp_quats_between(poses->frames);
}

// Makes the vector a unit, or else takes the fallback, and gives its length.
TP_INLINE_ALWAYS tp_lanes tp_normalize3(tp_lanes3 *vector, tp_lanes3 fallback) {
  tp_lanes length = tp_length3(*vector);
  *vector = tp_select3(tp_less(tp_splat((float)TP_JOINT_LEAST_LENGTH), length), tp_scale3(*vector, tp_invert(length)),
                       fallback);
  return length;
}

TP_INLINE_ALWAYS void tp_measure_offset(const tp_joint_poses *poses, tp_joint_form form, tp_row_lanes *row) {
  tp_lanes3 direction = tp_unit3(form.axis), base_arm = poses->arms[TP_BASE];
  if (form.measure == TP_MEASURE_OFFSET || form.measure == TP_MEASURE_RADIUS)
    direction = tp_rotate3(&poses->frames[TP_BASE], direction);
  row->value = tp_dot3(poses->gap, direction);
  if (form.measure == TP_MEASURE_RADIUS) {
    direction = tp_sub_scaled3(poses->gap, direction, row->value);
    row->value = tp_normalize3(&direction, tp_rotate3(&poses->frames[TP_BASE], tp_unit3((form.axis + 1) % 3)));
  } else if (form.measure == TP_MEASURE_DISTANCE) {
    direction = poses->gap;
    row->value = tp_normalize3(&direction, tp_unit3(1));
  }
  if (form.measure != TP_MEASURE_WORLD_OFFSET) base_arm = tp_add3(base_arm, poses->gap);
  row->jacobian =
      (tp_wrenches){direction, {tp_cross3(base_arm, direction), tp_cross3(poses->arms[TP_MOVER], direction)}};
}

TP_INLINE_ALWAYS void tp_measure_angle(const tp_joint_poses *poses, tp_joint_form form, tp_row_lanes *row) {
  const tp_quats *relative = &poses->relative;
  tp_lanes3 unit = tp_unit3(form.axis), axis;
  if (form.measure == TP_MEASURE_TILT) {
    row->value = 2 * tp_dot3(relative->axis, unit);
    axis = tp_add_scaled3(tp_cross3(relative->axis, unit), unit, relative->w);
  } else if (form.measure == TP_MEASURE_SPIN) {
    axis = unit;
  } else if (form.measure == TP_MEASURE_ANGLE) {
    axis = tp_scale3(relative->axis, tp_select(tp_positive(relative->w), tp_splat(1), tp_splat(-1)));
    row->value = 2 * tp_lanes_atan2(tp_normalize3(&axis, unit), tp_lanes_abs(relative->w));
  } else if (form.measure == TP_MEASURE_CONE) {
    tp_lanes3 turned = tp_rotate3(relative, unit);
    axis = tp_cross3(unit, turned);
    row->value = tp_lanes_atan2(tp_normalize3(&axis, tp_unit3((form.axis + 1) % 3)), tp_dot3(unit, turned));
  } else {
    tp_lanes3 turned = tp_rotate3(relative, unit);
    row->value = tp_unwrap(2 * tp_lanes_atan2(tp_dot3(relative->axis, unit), relative->w), row->value);
    // Twist has no meaning once the axes oppose each other, so the row fades out there.
    axis = tp_scale3(tp_add3(unit, turned),
                     1 / tp_lanes_max(1 + tp_dot3(unit, turned), tp_splat((float)TP_JOINT_TWIST_FADE)));
  }
  axis = tp_rotate3(&poses->frames[TP_BASE], axis);
  row->jacobian = (tp_wrenches){.angular = {axis, axis}};
}
