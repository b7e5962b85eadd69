// What is done for all the joints of a scene at once: the end of a step, and saving.
#include "solver/types/joint/joint_object.h"

static void follow_spring(tp_coupling *coupling) {
  tp_joint_row *row = coupling->joint.rows;
  if (row->form.law != TP_LAW_SPRING || !tp_coupling_yield(coupling, coupling->joint.state.rows[0].value)) return;
  row->low = row->high = (float)tp_coupling_rest_length(coupling);
  tp_joint_refresh(&coupling->joint, &coupling->object.scene->world);
}

static void finish(void *state, tp_scene_context *scene, const tp_step_context *step) {
  (void)step;
  tp_joints *joints = &((tp_couplings *)state)->joints;
  for (uint32_t i = 0; i < joints->notable.count; i++) {
    const tp_joint *joint = joints->notable.items[i];
    tp_coupling *coupling = (tp_coupling *)joint->owner;
    for (int side = 0; side < 2 && coupling->runs; side++)
      if (joint->ends[side].body != TP_NONE) tp_world_body(&scene->world, joint->ends[side].body)->rest_steps = 0;
    follow_spring(coupling);
    if (tp_joint_is_overloaded(joint)) tp_coupling_break(coupling);
  }
  joints->notable.count = 0;
}

// The ends on glued pieces come from poses, which loading has changed since they were found.
static void transfer_joint(tp_coupling *coupling, tp_archive *archive) {
  tp_joint *joint = &coupling->joint;
  joint->state = tp_joint_present_state(joint);
  tp_archive_require(archive, tp_archive_count(archive, joint->row_count) == joint->row_count);
  tp_archive_floats(archive, &joint->state,
                    offsetof(tp_joint_state, rows) + joint->row_count * sizeof *joint->state.rows);
  for (int side = 0; side < 2; side++) {
    if (!tp_coupling_is_glued(coupling, side)) continue;
    TP_ARCHIVE_DOUBLES(archive, joint->ends[side].anchor);
    TP_ARCHIVE_FLOATS(archive, joint->ends[side].rotation);
  }
}

static void transfer(void *state, tp_scene_context *scene, tp_archive *archive) {
  (void)state;
  tp_object *object = scene->slots.count ? scene->slots.items[0] : NULL;
  while (object && object->previous) object = object->previous;
  for (; object; object = object->next) {
    if (object->type != &tp_joint_type) continue;
    tp_coupling *coupling = (tp_coupling *)object;
    if (coupling->listed) transfer_joint(coupling, archive);
    if (!coupling->ties.count) continue;
    TP_ARCHIVE_FLOATS(archive, coupling->tie.impulse);
    TP_ARCHIVE_FLOATS(archive, coupling->tie.length);
    TP_ARCHIVE_DOUBLES(archive, coupling->tie.anchor);
  }
}

static void release(void *state) { tp_joints_free(state); }
static size_t bytes(const void *state) { return tp_joints_bytes(state); }

const tp_system tp_joint_system = {
    .size = sizeof(tp_couplings),
    .release = release,
    .bytes = bytes,
    .substep_hooks = {.begin = tp_joints_begin,
                      .warm_start = tp_joints_warm_start,
                      .push = tp_joints_push,
                      .relax = tp_joints_relax,
                      .end = tp_joints_end},
    .finish = finish,
    .transfer = transfer,
};
