// For the joints' kernels: rotations and angles, one in each lane.
#pragma once

#include "solver/core/lanes.h"
#include "solver/rigid/joints/rows/joint.h"

typedef struct tp_quats {
  tp_lanes3 axis;
  tp_lanes w;
} tp_quats;

TP_INLINE_ALWAYS tp_lanes3 tp_unit3(int axis) {
  return (tp_lanes3){tp_splat(axis == 0), tp_splat(axis == 1), tp_splat(axis == 2)};
}

TP_INLINE_ALWAYS tp_lanes3 tp_rotate3(const tp_quats *q, tp_lanes3 v) {
  tp_lanes3 twice = tp_cross3(q->axis, tp_add3(v, v));
  return tp_add3(tp_add_scaled3(v, twice, q->w), tp_cross3(q->axis, twice));
}

TP_INLINE_ALWAYS tp_quats tp_quats_mul(const tp_quats *a, const tp_quats *b) {
  return (tp_quats){tp_add_scaled3(tp_add_scaled3(tp_cross3(a->axis, b->axis), a->axis, b->w), b->axis, a->w),
                    a->w * b->w - tp_dot3(a->axis, b->axis)};
}

// The mover's frame as seen from the base's.
TP_INLINE_ALWAYS tp_quats tp_quats_between(const tp_quats frames[2]) {
  return tp_quats_mul(&(tp_quats){frames[TP_BASE].axis, -frames[TP_BASE].w}, &frames[TP_MOVER]);
}

// The axis times the tangent of half the angle, as a body is turned at the end of the step.
TP_INLINE_ALWAYS tp_lanes3 tp_half_tangent(tp_lanes3 turn) {
  tp_lanes square = tp_lanes_min(tp_dot3(turn, turn) * 0.25f, tp_splat(4));
  return tp_scale3(turn, 0.5f * (1 + square * (1.0f / 3 + square * (2.0f / 15 + square * (17.0f / 315)))));
}

// The tangent is halved twice, after which its series is good to 1e-6.
TP_INLINE_ALWAYS tp_lanes tp_lanes_atan2(tp_lanes y, tp_lanes x) {
  tp_lanes tangent = y * tp_invert(tp_lanes_abs(x) + tp_lanes_sqrt(x * x + y * y));
  tangent /= 1 + tp_lanes_sqrt(1 + tangent * tangent);
  tp_lanes s = tangent * tangent;
  tp_lanes angle = 4 * tangent * (1 - s * (1.0f / 3 - s * (0.2f - s * (1.0f / 7 - s * (1.0f / 9 - s * 0.0795f)))));
  tp_lanes half_turn = tp_select(tp_less(y, tp_splat(0)), tp_splat(-(float)TP_PI), tp_splat((float)TP_PI));
  return tp_select(tp_less(x, tp_splat(0)), half_turn - angle, angle);
}

// The angle that differs from `angle` by whole turns, and is nearest to `near`. Adding 1.5 * 2^23 rounds a float.
TP_INLINE_ALWAYS tp_lanes tp_unwrap(tp_lanes angle, tp_lanes near) {
  tp_lanes turns = (near - angle) * (float)(0.5 / TP_PI) + 12582912.0f;
  return angle + (turns - 12582912.0f) * (float)(2 * TP_PI);
}
