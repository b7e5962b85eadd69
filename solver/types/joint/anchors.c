#include "solver/types/joint/anchors.h"

#include <string.h>

// Turns Y onto the axis, by the shortest way.
static tp_dquat aligned(tp_dvec3 axis) {
  axis = tp_dnormalize(axis);
  return axis.y < -1 + 1e-12 ? (tp_dquat){1, 0, 0, 0} : tp_dquat_normalize((tp_dquat){axis.z, 0, -axis.x, 1 + axis.y});
}

static tp_pose pose_of(const tp_joint_frame *frame) { return (tp_pose){frame->position, frame->rotation.quaternion}; }

tp_joint_anchors tp_joint_anchors_take(const tp_joint_parameters *parameters, const tp_pose poses[2],
                                       const bool are_points[2]) {
  tp_pose own = {parameters->common.position, parameters->common.rotation.quaternion};
  if (tp_given(parameters->axis.x)) own.rotation = aligned(parameters->axis);
  tp_pose frames[2] = {own, parameters->frame_b.given ? pose_of(&parameters->frame_b) : own};
  if (parameters->kind == TP_JOINT_DISTANCE) {
    frames[TP_A].position = tp_given(parameters->anchor_a.x) ? parameters->anchor_a : poses[TP_A].position;
    if (parameters->b.object) frames[TP_B].position = poses[TP_B].position;
    if (tp_given(parameters->anchor_b.x)) frames[TP_B].position = parameters->anchor_b;
  }
  for (int end = 0; end < 2; end++) {
    if (!are_points[end]) continue;
    frames[end].position = poses[end].position;
    if (parameters->kind == TP_JOINT_FIXED && !are_points[!end]) frames[!end].position = poses[end].position;
  }
  return (tp_joint_anchors){
      .length = tp_dlength(tp_dsub(frames[TP_A].position, frames[TP_B].position)),
      .frames = {tp_pose_relative(poses[TP_A], frames[TP_A]), tp_pose_relative(poses[TP_B], frames[TP_B])}};
}

void tp_joint_anchors_take_hold(tp_joint_anchors *anchors, const tp_joint_hold *hold) {
  anchors->length = hold->length;
  anchors->frames[TP_A] = pose_of(&hold->a);
  anchors->frames[TP_B] = pose_of(&hold->b);
}

static tp_joint_frame frame_of(tp_pose pose) {
  return (tp_joint_frame){true, pose.position, {.quaternion = pose.rotation}};
}

tp_joint_hold tp_joint_anchors_to_hold(const tp_joint_anchors *anchors) {
  return (tp_joint_hold){true, frame_of(anchors->frames[TP_A]), frame_of(anchors->frames[TP_B]), anchors->length};
}

bool tp_joint_anchors_is_sound(const tp_joint_anchors *anchors) {
  double numbers[sizeof *anchors / sizeof(double)];
  memcpy(numbers, anchors, sizeof numbers);
  for (int i = 0; i < (int)TP_COUNT(numbers); i++)
    if (!(fabs(numbers[i]) < 1e16)) return false;
  for (int end = 0; end < 2; end++) {
    tp_dquat q = anchors->frames[end].rotation;
    if (fabs(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w - 1) > 1e-3) return false;
  }
  return anchors->length >= 0;
}

bool tp_joint_anchors_unpack(const tp_state *state, tp_joint_anchors *anchors) {
  tp_joint_anchors unpacked = {.stretch = tp_given(state->stretch) ? state->stretch : 0};
  if (state->hold.count != TP_JOINT_HOLD_NUMBERS || (state->turns.count && state->turns.count != 3)) return false;
  const double *hold = state->hold.items;
  unpacked.length = hold[0];
  memcpy(unpacked.frames, hold + 1, sizeof unpacked.frames);
  if (state->turns.count) memcpy(unpacked.angles, state->turns.items, sizeof unpacked.angles);
  if (!tp_joint_anchors_is_sound(&unpacked)) return false;
  *anchors = unpacked;
  return true;
}

bool tp_joint_anchors_pack(const tp_joint_anchors *anchors, tp_arena *arena, tp_state *state) {
  double *hold = TP_NEW(arena, double, TP_JOINT_HOLD_NUMBERS), *turns = TP_NEW(arena, double, 3);
  if (!hold || !turns) return false;
  hold[0] = anchors->length;
  memcpy(hold + 1, anchors->frames, sizeof anchors->frames);
  memcpy(turns, anchors->angles, sizeof anchors->angles);
  state->hold = (tp_list){hold, TP_JOINT_HOLD_NUMBERS, true};
  state->turns = (tp_list){turns, 3, true};
  return true;
}
