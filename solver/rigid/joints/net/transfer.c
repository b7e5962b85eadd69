// Carries a joint into its lane of a batch, and its state out.
#include "solver/core/tolerances/joints.h"
#include "solver/rigid/joints/net/net.h"

static void load_end(const tp_joint *joint, int side, const tp_world *world) {
  const tp_joint_end *end = &joint->ends[side];
  tp_joint_batch *batch = joint->batch;
  tp_vec3 anchor = {0};
  if (end->body != TP_NONE) anchor = tp_narrow(tp_joint_arm(end, world));
  batch->bodies[side][joint->lane] = end->body;
  batch->reaches[side][joint->lane] = tp_length(anchor);
  tp_put_lane(&batch->anchors[side], joint->lane, anchor);
  tp_put_quat(&batch->own_frames[side], joint->lane, tp_quat_narrow(end->rotation));
}

static void load_row(tp_row_lanes *lanes, uint32_t lane, const tp_joint_row *row, tp_joint_row_state state) {
  lanes->impulse[lane] = state.force;
  lanes->value[lane] = state.value;
  lanes->curving[lane] = state.curving;
  lanes->low[lane] = row->low;
  lanes->high[lane] = row->high;
  lanes->stiffness[lane] = row->stiffness;
  lanes->damping[lane] = row->damping;
  lanes->speed[lane] = row->speed;
  lanes->max_force[lane] = row->max_force;
  lanes->effort[lane] = row->effort;
  lanes->position[lane] = row->position;
  lanes->servo_rate[lane] = row->servo_rate;
}

void tp_joint_net_load(const tp_joint *joint, const tp_world *world) {
  tp_joint_batch *batch = joint->batch;
  uint32_t lane = joint->lane;
  const tp_joint_row_state *rows = joint->row_states;
  for (int side = 0; side < 2; side++) load_end(joint, side, world);
  batch->last_force[lane] = joint->state.load.force;
  batch->last_torque[lane] = joint->state.load.torque;
  batch->tension[lane] = joint->state.tension;
  batch->substep_rate[lane] = joint->state.substep_rate;
  batch->blow_rate[lane] = joint->net_memory.blow_rate;
  batch->elastic_rate[lane] = joint->net_memory.elastic_rate;
  batch->size[lane] = (float)tp_joint_size(joint, world);
  batch->fastest[lane] = (float)TP_JOINT_CLOSING_SPEED * sqrtf(batch->size[lane]);
  batch->watched = (uint8_t)((batch->watched & ~(1u << lane)) | (uint32_t)joint->watched << lane);
  for (int i = 0; i < TP_WINDINGS; i++) batch->winds |= joint->windings[i].way != 0;
  tp_put_quat(&batch->relative, lane, joint->state.relative);
  if (batch->point) {
    tp_put_lane(&batch->point->impulse, lane, (tp_vec3){rows[0].force, rows[1].force, rows[2].force});
    tp_put_lane(&batch->point->curving, lane, (tp_vec3){rows[0].curving, rows[1].curving, rows[2].curving});
  } else {
    for (uint32_t r = 0; r < batch->row_count; r++) load_row(&batch->rows[r], lane, &joint->rows[r], rows[r]);
  }
}

tp_joint_load tp_joint_net_present_load(const tp_joint *joint) {
  const tp_joint_batch *batch = joint->batch;
  if (joint->watched) return joint->state.load;
  return (tp_joint_load){batch->last_force[joint->lane], batch->point ? 0 : batch->last_torque[joint->lane]};
}

void tp_joint_net_store(tp_joint *joint) {
  const tp_joint_batch *batch = joint->batch;
  uint32_t lane = joint->lane;
  tp_vec3 axis = tp_get_lane(&batch->relative.axis, lane);
  joint->state.load = tp_joint_net_present_load(joint);
  joint->state.tension = batch->tension[lane];
  joint->state.substep_rate = batch->substep_rate[lane];
  joint->net_memory = (tp_net_memory){batch->blow_rate[lane], batch->elastic_rate[lane]};
  joint->state.relative = (tp_quat){axis.x, axis.y, axis.z, batch->relative.w[lane]};
  for (uint32_t r = 0; r < batch->row_count; r++) {
    tp_joint_row_state *row = &joint->row_states[r];
    if (batch->point) {
      row->force = tp_component(tp_get_lane(&batch->point->impulse, lane), (int)r);
      row->curving = tp_component(tp_get_lane(&batch->point->curving, lane), (int)r);
    } else {
      *row = (tp_joint_row_state){.force = batch->rows[r].impulse[lane],
                                  .value = batch->rows[r].value[lane],
                                  .curving = batch->rows[r].curving[lane]};
    }
  }
}
