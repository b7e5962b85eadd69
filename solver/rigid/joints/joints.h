// All the joints of a scene, and their part in a step.
#pragma once

#include "solver/rigid/joints/groups.h"
#include "solver/rigid/joints/tree/batches.h"

// Start it zeroed. The joints belong to their owners, who also link their bodies' pairs.
typedef struct tp_joints {
  TP_ARRAY(struct tp_joint_entry) entries;
  tp_joint_groups groups;
  bool regroup;          // some joint may lack its group
  uint64_t kind_changes; // the world's, when the groups were last checked

  // These have room for every joint.
  TP_ARRAY(tp_joint_group *) solving; // in the pass under way, the direct ones first; but not the trees
  TP_ARRAY(tp_joint_group *) ran;     // in this step
  TP_ARRAY(tp_joint *) notable;

  // For the pass.
  uint64_t pass;
  uint32_t direct_count;
  tp_tree_batches trees;
  const tp_step_context *step;
  tp_motion *motion;
} tp_joints;

void tp_joints_free(tp_joints *joints);

// Makes room for that many in all. False when memory runs out.
bool tp_joints_reserve(tp_joints *joints, size_t wanted);

// A joint's bodies, order and forms of rows must stay the same while it is here. It needs at least one row.
void tp_joints_add(tp_joints *joints, tp_joint *joint);
void tp_joints_remove(tp_joints *joints, tp_joint *joint);

// Brings its `state` and `row_states` up to date, if a net keeps them. The next two read them wherever they are.
void tp_joint_fetch_state(tp_joint *joint);
tp_joint_load tp_joint_present_load(const tp_joint *joint);
static inline float tp_joint_present_value(const tp_joint *joint, uint32_t row) {
  return joint->batch && joint->batch->rows ? joint->batch->rows[row].value[joint->lane] : joint->row_states[row].value;
}

// Call it after changing anything else of a joint, having first fetched its state.
void tp_joint_refresh(const tp_joint *joint, const tp_world *world);

// Gives it rows of the same forms, and does all that.
void tp_joint_tune(tp_joint *joint, const tp_joint_row *rows, const tp_world *world);

// The functions of the substep hooks, whose context is the joints.
bool tp_joints_ask(void *context, const tp_step_context *round, const tp_motion *motion);
bool tp_joints_begin(void *context, const tp_step_context *step, tp_motion *motion);
void tp_joints_warm_start(void *context);
void tp_joints_push(void *context);
void tp_joints_relax(void *context);
void tp_joints_answer(void *context);
void tp_joints_settle(void *context);
void tp_joints_impact(void *context);
void tp_joints_end(void *context);
void tp_joints_follow_nudges(void *context, const tp_step_context *step, const tp_vec3 *nudges);

// After the last pass of a step: the joints that ran take their loads. `notable` then lists the watched ones among
// them, in order, each with its present `state`.
void tp_joints_finish_step(tp_joints *joints);
