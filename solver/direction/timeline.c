#include "solver/direction/timeline.h"

#include "solver/core/trigonometry.h"
#include "solver/model/animation.h"
#include "solver/model/scene_context.h"
#include "solver/model/track.h"

static const tp_binding *position_binding(const tp_object *object) {
  return tp_animation_binding(object->animation, offsetof(tp_common_parameters, position));
}
static const tp_binding *rotation_binding(const tp_object *object) {
  return tp_animation_binding(object->animation, offsetof(tp_common_parameters, rotation));
}

tp_pose tp_timeline_pose(const tp_object *object, double time) {
  tp_dvec3 position = object->parameters->position;
  tp_rotation rotation = object->parameters->rotation;
  const tp_binding *moving = position_binding(object), *turning = rotation_binding(object);
  if (moving) tp_track_sample(&moving->track, moving->loops, time, &position, NULL);
  if (turning) tp_track_sample(&turning->track, turning->loops, time, &rotation, NULL);
  return (tp_pose){position, rotation.quaternion};
}

static void jump_position(void *context, const void *before, const void *after) {
  tp_pose *pose = context;
  pose->position = tp_dadd(tp_dsub(pose->position, *(const tp_dvec3 *)before), *(const tp_dvec3 *)after);
}

static void jump_rotation(void *context, const void *before, const void *after) {
  tp_pose *pose = context;
  tp_dquat left = tp_dquat_mul(pose->rotation, tp_dquat_inverse(((const tp_rotation *)before)->quaternion));
  pose->rotation = tp_dquat_mul(left, ((const tp_rotation *)after)->quaternion);
}

// Beyond rounding.
static bool differ(tp_pose a, tp_pose b) {
  tp_dquat turn = tp_dquat_mul(a.rotation, tp_dquat_inverse(b.rotation));
  return tp_dlength(tp_dsub(a.position, b.position)) > 1e-13 || fabs(turn.x) + fabs(turn.y) + fabs(turn.z) > 1e-13;
}

static tp_dvec3 turn_between(const tp_object *object, const tp_binding *turning, double begin, double end) {
  tp_pose from = tp_timeline_pose(object, begin);
  tp_track_visit_jumps(&turning->track, turning->loops, begin, end, jump_rotation, &from);
  return tp_dquat_turn(tp_dquat_mul(tp_timeline_pose(object, end).rotation, tp_dquat_inverse(from.rotation)));
}

// Follows the keys through the step in slices, if the whole or its first slice shows that they turn fast.
static tp_dvec3 long_turn(const tp_object *object, const tp_binding *turning, double begin, double end) {
  enum { SLICES = 16 }; // enough for 1,200 rad/s at 24 steps a second
  double slice = (end - begin) / SLICES;
  tp_dvec3 sum = turn_between(object, turning, begin, begin + slice);
  if (SLICES * tp_dlength(sum) < 1 && tp_dlength(turn_between(object, turning, begin, end)) < 1) return (tp_dvec3){0};
  for (int i = 1; i < SLICES; i++)
    sum = tp_dadd(sum, turn_between(object, turning, begin + i * slice, begin + (i + 1) * slice));
  return tp_dlength(sum) > TP_PI / 2 ? sum : (tp_dvec3){0};
}

tp_stride tp_timeline_stride(const tp_object *object, uint64_t step) {
  const tp_binding *moving = position_binding(object), *turning = rotation_binding(object);
  double begin = (double)step / object->scene->settings.step_rate,
         end = (double)(step + 1) / object->scene->settings.step_rate;
  tp_pose start = tp_timeline_pose(object, begin);
  tp_stride stride = {.from = start, .to = start};
  if (!moving && !turning) return stride;
  stride.to = tp_timeline_pose(object, end);
  if (moving) tp_track_visit_jumps(&moving->track, moving->loops, begin, end, jump_position, &stride.from);
  if (turning) tp_track_visit_jumps(&turning->track, turning->loops, begin, end, jump_rotation, &stride.from);
  stride.jumps = differ(start, stride.from);
  if (turning) stride.long_turn = long_turn(object, turning, begin, end);
  stride.moves = differ(stride.from, stride.to) || tp_dlength(stride.long_turn) > 0;
  if (!stride.moves) stride.from = stride.to;
  return stride;
}

tp_stride tp_timeline_last_stride(const tp_object *object) {
  return tp_timeline_stride(object, object->scene->step ? object->scene->step - 1 : 0);
}

bool tp_timeline_is_keyed(const tp_common_parameters *parameters) {
  return tp_find_track(parameters, "position") || tp_find_track(parameters, "rotation");
}
