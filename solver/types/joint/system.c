// What is done for all the joints of a scene at once: the end of a step, and saving.
#include "solver/core/tolerances/joints.h"
#include "solver/types/joint/joint_object.h"

// A direct system lets its rows yield in each substep, and a net leaves that to the end of the step.
static void follow_spring(tp_joint_object *joint_object) {
  tp_joint_row *row = joint_object->joint.rows;
  if (row->elastic_limit == 0) return;
  double rest = tp_joint_object_rest_length(joint_object);
  bool has_yielded = row->low != (float)rest;
  if (has_yielded) joint_object->anchors.stretch += row->low - rest;
  if (!tp_joint_object_yield(joint_object, joint_object->joint.row_states[0].value) && !has_yielded) return;
  row->low = row->high = (float)tp_joint_object_rest_length(joint_object);
  tp_joint_refresh(&joint_object->joint, &joint_object->object.scene->world);
}

// A slow servo must not fall asleep on its way.
static bool seeks(const tp_joint *joint, const tp_world *world) {
  for (uint32_t r = 0; r < joint->row_count; r++) {
    const tp_joint_row *row = &joint->rows[r];
    if (row->servo_rate == 0 || row->speed == 0 || row->max_force == 0) continue;
    double scale = tp_joint_form_is_linear(row->form) ? tp_joint_size(joint, world) : 1;
    return fabsf(row->position - joint->row_states[r].value) > TP_JOINT_TOUCH_SHARE * scale;
  }
  return false;
}

static void finish(void *state, tp_scene_context *scene, const tp_step_context *step) {
  (void)step;
  tp_joints *joints = &((tp_joint_objects *)state)->joints;
  tp_joints_finish_step(joints);
  for (uint32_t i = 0; i < joints->notable.count; i++) {
    const tp_joint *joint = joints->notable.items[i];
    tp_joint_object *joint_object = (tp_joint_object *)joint->owner;
    bool runs = joint_object->runs || seeks(joint, &scene->world);
    for (int side = 0; side < 2 && runs; side++)
      if (joint->ends[side].body != TP_NONE) tp_world_body(&scene->world, joint->ends[side].body)->rest_steps = 0;
    follow_spring(joint_object);
    if (joint->failed) tp_joint_object_break(joint_object);
  }
}

// The ends on glued pieces come from poses, which loading has changed since they were found.
static void transfer_joint(tp_joint_object *joint_object, tp_archive *archive) {
  tp_joint *joint = &joint_object->joint;
  tp_joint_fetch_state(joint);
  tp_archive_require(archive, tp_archive_count(archive, joint->row_count) == joint->row_count);
  TP_ARCHIVE_FLOATS(archive, joint->state);
  TP_ARCHIVE_FLOATS(archive, joint->net_memory);
  tp_archive_floats(archive, joint->row_states, joint->row_count * sizeof *joint->row_states);
  for (int side = 0; side < 2; side++) {
    if (!tp_joint_object_is_glued(joint_object, side)) continue;
    TP_ARCHIVE_DOUBLES(archive, joint->ends[side].anchor);
    TP_ARCHIVE_DOUBLES(archive, joint->ends[side].rotation);
  }
}

static void transfer(void *state, tp_scene_context *scene, tp_archive *archive) {
  (void)state;
  tp_object *object = scene->slots.count ? scene->slots.items[0] : NULL;
  while (object && object->previous) object = object->previous;
  for (; object; object = object->next) {
    if (object->type != &tp_joint_type) continue;
    tp_joint_object *joint_object = (tp_joint_object *)object;
    if (joint_object->listed) transfer_joint(joint_object, archive);
    if (!joint_object->attachments.count) continue;
    TP_ARCHIVE_FLOATS(archive, joint_object->attachments.items->impulse);
    TP_ARCHIVE_FLOATS(archive, joint_object->attachments.items->length);
    TP_ARCHIVE_DOUBLES(archive, joint_object->attachments.items->anchor);
  }
}

static void release(void *state) { tp_joints_free(state); }

const tp_system tp_joint_system = {
    .size = sizeof(tp_joint_objects),
    .release = release,
    .substep_hooks = {.ask = tp_joints_ask,
                      .begin = tp_joints_begin,
                      .warm_start = tp_joints_warm_start,
                      .push = tp_joints_push,
                      .relax = tp_joints_relax,
                      .answer = tp_joints_answer,
                      .settle = tp_joints_settle,
                      .impact = tp_joints_impact,
                      .end = tp_joints_end,
                      .follow_nudges = tp_joints_follow_nudges},
    .finish = finish,
    .transfer = transfer,
};
