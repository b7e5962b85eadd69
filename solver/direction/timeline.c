#include "solver/direction/timeline.h"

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

tp_stride tp_timeline_stride(const tp_object *object, uint64_t step) {
  const tp_binding *moving = position_binding(object), *turning = rotation_binding(object);
  double begin = (double)step / object->scene->settings.step_rate,
         end = (double)(step + 1) / object->scene->settings.step_rate;
  tp_pose start = tp_timeline_pose(object, begin);
  tp_stride stride = {start, start, false, false};
  if (!moving && !turning) return stride;
  stride.to = tp_timeline_pose(object, end);
  if (moving) tp_track_visit_jumps(&moving->track, moving->loops, begin, end, jump_position, &stride.from);
  if (turning) tp_track_visit_jumps(&turning->track, turning->loops, begin, end, jump_rotation, &stride.from);
  stride.jumps = differ(start, stride.from);
  stride.moves = differ(stride.from, stride.to);
  if (!stride.moves) stride.from = stride.to;
  return stride;
}

tp_stride tp_timeline_last_stride(const tp_object *object) {
  return tp_timeline_stride(object, object->scene->step ? object->scene->step - 1 : 0);
}

bool tp_timeline_is_keyed(const tp_common_parameters *parameters) {
  return tp_find_track(parameters, "position") || tp_find_track(parameters, "rotation");
}
