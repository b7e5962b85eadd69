#include "solver/rigid/joints/rows/joint.h"

#include "solver/core/assert.h"

bool tp_joint_resize(tp_joint *joint, uint32_t row_count) {
  tp_joint_row_state *block = calloc(1, row_count * (sizeof *joint->row_states + sizeof *joint->rows) + !row_count);
  if (!block) return false;
  tp_joint_free(joint);
  joint->row_states = block;
  joint->rows = (tp_joint_row *)(block + row_count);
  joint->row_count = row_count;
  return true;
}

void tp_joint_free(tp_joint *joint) { free(joint->row_states); }

double tp_joint_size(const tp_joint *joint, const tp_world *world) {
  double size = FLT_MAX;
  for (const tp_joint_end *end = joint->ends; end < joint->ends + 2; end++) {
    if (end->body == TP_NONE || tp_world_body(world, end->body)->kind != TP_BODY_DYNAMIC) continue;
    double radius = tp_world_body(world, end->body)->solid->collider.outer_radius;
    size = tp_dmin(size, radius + tp_dlength(tp_joint_arm(end, world)));
  }
  TP_ASSERT(size > 0);
  return size;
}

static float seconds_at(double rate) { return rate > 1e-9 ? (float)(1 / tp_dmin(rate, 1e15)) : 0; }

void tp_joint_ask(tp_body *body, double passes, double substeps) {
  tp_body_ask(body, seconds_at(passes), seconds_at(substeps));
}

void tp_joint_bear(tp_joint *joint, tp_joint_load impulse, float seconds) {
  if (!(impulse.force + impulse.torque < FLT_MAX)) return;
  tp_joint_load load = tp_load_window_add(&joint->state.window, impulse, seconds);
  joint->peak.force = tp_max(joint->peak.force, load.force);
  joint->peak.torque = tp_max(joint->peak.torque, load.torque);
  joint->failed |= load.force > joint->strength.force || load.torque > joint->strength.torque;
}

void tp_joint_load_glue(const tp_joint *joint, int side, tp_world *world, tp_vec3 impulse, tp_vec3 angular_impulse) {
  const tp_joint_end *end = &joint->ends[side];
  if (end->body == TP_NONE || !tp_world_body(world, end->body)->solid->elements) return;
  float square = tp_dot(impulse, impulse) + tp_dot(angular_impulse, angular_impulse);
  if (!(square > 0 && square < FLT_MAX)) return;
  tp_dvec3 point = tp_pose_point(tp_body_pose(tp_world_body(world, end->body)), end->anchor);
  tp_world_load(world, (tp_load){end->body, joint->ends[!side].body, point, impulse, angular_impulse});
}
