#include "solver/types/joint/winding.h"

#include "solver/model/animation.h"
#include "solver/model/track.h"
#include "solver/types/joint/rows.h"

#include <string.h>

static void note_jump(void *context, const void *before, const void *after) {
  (void)before;
  (void)after;
  *(bool *)context = true;
}

// The numbers as the step ends, but for those that jump in it.
static tp_joint_parameters parameters_after(const tp_joint_object *joint_object) {
  const tp_object *object = &joint_object->object;
  const tp_animation *animation = object->animation;
  tp_joint_parameters later = *tp_joint_object_parameters(joint_object);
  double begin = tp_context_time(object->scene),
         end = (double)(object->scene->step + 1) / object->scene->settings.step_rate;
  for (const tp_binding *binding = animation->bindings; binding < animation->bindings + animation->count; binding++) {
    bool jumps = false;
    if (binding->track.row->kind != TP_KIND_REAL) continue;
    tp_track_visit_jumps(&binding->track, binding->loops, begin, end, note_jump, &jumps);
    if (!jumps) tp_track_sample(&binding->track, binding->loops, end, (char *)&later + binding->track.offset, NULL);
  }
  return later;
}

// Of a servo's target, or of the bound that the joint is nearer to.
static float way_of(const tp_joint_row *row, const tp_joint_row *later, float value, bool has_target) {
  if (memcmp(&row->form, &later->form, sizeof row->form) != 0) return 0;
  if (row->form.law == TP_LAW_MOTOR) return later->position - row->position;
  if (row->form.law == TP_LAW_SPRING && (row->stiffness == 0 || !has_target)) return 0;
  return value - row->low < row->high - value ? later->low - row->low : later->high - row->high;
}

void tp_joint_begin_winding(tp_object *object, const tp_step_context *step) {
  tp_joint_object *joint_object = (tp_joint_object *)object;
  tp_joint *joint = &joint_object->joint;
  if (!object->animation || !joint_object->listed) return;
  tp_joint_parameters later = parameters_after(joint_object);
  tp_joint_rows rows;
  tp_joint_find_rows(&later, tp_joint_object_rest_length(joint_object), &rows);
  for (uint32_t r = 0; r < joint->row_count && rows.count == joint->row_count; r++) {
    float way =
        way_of(&joint->rows[r], &rows.items[r], tp_joint_present_value(joint, r), tp_given(later.motor.position));
    if (way == 0 || !(fabsf(way) < TP_JOINT_ENDLESS / 2)) continue;
    bool is_target = joint->rows[r].form.law == TP_LAW_MOTOR || joint->rows[r].form.law == TP_LAW_SPRING;
    joint->windings[is_target ? TP_WINDING_OF_TARGET : TP_WINDING_OF_BOUND] =
        (tp_joint_winding){r, way, way / step->step_seconds};
    if (joint->batch) joint->batch->winds = true;
    for (const tp_joint_end *end = joint->ends; end < joint->ends + 2; end++)
      if (end->body != TP_NONE && tp_world_body(step->world, end->body)->kind == TP_BODY_DYNAMIC)
        tp_world_wake(step->world, end->body);
  }
}
