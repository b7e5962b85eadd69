#include "solver/rigid/joints/joints.h"

#include "solver/core/assert.h"
#include "solver/rigid/joints/direct/breaking.h"
#include "solver/rigid/joints/direct/impact.h"
#include "solver/rigid/joints/direct/needs.h"
#include "solver/rigid/joints/direct/pass.h"
#include "solver/rigid/joints/direct/projection.h"
#include "solver/rigid/joints/net_strain.h"
#include "solver/rigid/joints/tree/needs.h"

#include <string.h>

enum { GROUPS_PER_TASK = 2, JOINTS_WORTH_THREADS = 128 };

// What is needed to see whether a joint is in the right group, without reading it.
typedef struct tp_joint_entry {
  tp_joint *joint;
  uint32_t bodies[2];
  uint8_t dynamic; // as it was grouped: a bit for each side, and none if the joint holds nothing
} tp_joint_entry;

void tp_joints_free(tp_joints *joints) {
  tp_joint_groups_free(&joints->groups);
  tp_tree_batches_free(&joints->trees);
  TP_RELEASE(joints->entries);
  TP_RELEASE(joints->solving);
  TP_RELEASE(joints->ran);
  TP_RELEASE(joints->notable);
  *joints = (tp_joints){0};
}

bool tp_joints_reserve(tp_joints *joints, size_t wanted) {
  return TP_RESERVE(joints->entries, wanted) && TP_RESERVE(joints->solving, wanted) &&
         TP_RESERVE(joints->ran, wanted) && TP_RESERVE(joints->notable, wanted);
}

void tp_joint_fetch_state(tp_joint *joint) {
  if (joint->batch) tp_joint_net_store(joint);
}

tp_joint_load tp_joint_present_load(const tp_joint *joint) {
  return joint->batch ? tp_joint_net_present_load(joint) : joint->state.load;
}

void tp_joint_refresh(const tp_joint *joint, const tp_world *world) {
  if (joint->batch) tp_joint_net_load(joint, world);
  if (joint->group && joint->group->tree) joint->group->tree->is_planned = false;
}

// A tree reads efforts anew in each pass.
void tp_joint_tune(tp_joint *joint, const tp_joint_row *rows, const tp_world *world) {
  tp_joint_fetch_state(joint);
  for (uint32_t r = 0; r < joint->row_count; r++) joint->rows[r].effort = rows[r].effort;
  if (!joint->batch && memcmp((const void *)joint->rows, (const void *)rows, joint->row_count * sizeof *rows) == 0)
    return;
  memcpy(joint->rows, rows, joint->row_count * sizeof *rows);
  tp_joint_refresh(joint, world);
}

static void dissolve(tp_joints *joints, tp_joint_group *group) {
  if (!group) return;
  for (uint32_t i = 0; group->has_run && i < joints->ran.count; i++)
    if (joints->ran.items[i] == group) joints->ran.items[i] = joints->ran.items[--joints->ran.count];
  tp_joint_group_dissolve(&joints->groups, group);
  joints->regroup = true;
}

void tp_joints_add(tp_joints *joints, tp_joint *joint) {
  TP_ASSERT(joint->row_count > 0 && joint->row_count <= TP_JOINT_MAX_ROWS && !joint->group);
  TP_ASSERT(joints->entries.count < joints->entries.capacity && joint->ends[0].body != joint->ends[1].body);
  joints->regroup = true;
  joint->place = joints->entries.count++;
  joints->entries.items[joint->place] = (tp_joint_entry){joint, {joint->ends[0].body, joint->ends[1].body}, 0};
}

void tp_joints_remove(tp_joints *joints, tp_joint *joint) {
  tp_joint_entry *entry = &joints->entries.items[joint->place];
  TP_ASSERT(entry->joint == joint);
  dissolve(joints, joint->group);
  *entry = joints->entries.items[--joints->entries.count];
  entry->joint->place = joint->place;
  joint->place = TP_NONE;
  joint->peak = (tp_joint_load){0};
  joint->failed = false;
}

static uint8_t dynamic_sides(const tp_world *world, const tp_joint_entry *entry) {
  uint8_t sides = 0;
  for (int side = 0; side < 2; side++) {
    if (entry->bodies[side] == TP_NONE) continue;
    tp_body_kind kind = tp_world_body(world, entry->bodies[side])->kind;
    if (kind == TP_BODY_ABSENT) return 0;
    if (kind == TP_BODY_DYNAMIC) sides |= 1 << side;
  }
  return sides;
}

static int compare_joints(const void *first, const void *second) {
  uint64_t a = (*(tp_joint *const *)first)->order, b = (*(tp_joint *const *)second)->order;
  return (a > b) - (a < b);
}

static void sort_notable(tp_joints *joints) {
  tp_joint **all = joints->notable.items;
  uint32_t sorted = 1;
  while (sorted < joints->notable.count && all[sorted - 1]->order < all[sorted]->order) sorted++;
  if (sorted < joints->notable.count) qsort((void *)all, joints->notable.count, sizeof(tp_joint *), compare_joints);
}

static bool update_groups(tp_joints *joints, const tp_world *world) {
  if (!joints->regroup && joints->kind_changes == world->kind_changes) return true;
  joints->kind_changes = world->kind_changes;
  tp_joint_entry *entries = joints->entries.items, *end = entries + joints->entries.count;
  for (tp_joint_entry *entry = entries; entry < end; entry++) {
    uint8_t dynamic = dynamic_sides(world, entry);
    if (dynamic == entry->dynamic) continue;
    entry->dynamic = dynamic;
    joints->regroup = true;
    for (int side = 0; side < 2; side++) dissolve(joints, tp_joint_group_of(&joints->groups, entry->bodies[side]));
  }
  if (!joints->regroup) return true;
  joints->notable.count = 0;
  for (const tp_joint_entry *entry = entries; entry < end; entry++)
    if (entry->dynamic && !entry->joint->group) joints->notable.items[joints->notable.count++] = entry->joint;
  sort_notable(joints);
  joints->regroup = !tp_joint_groups_form(&joints->groups, world, joints->notable.items, joints->notable.count);
  return !joints->regroup;
}

static int compare_groups(const void *first, const void *second) {
  const tp_joint_group *a = *(tp_joint_group *const *)first, *b = *(tp_joint_group *const *)second;
  if (!a->net != !b->net) return a->net ? 1 : -1;
  return compare_joints((const void *)&a->edges->joint, (const void *)&b->edges->joint);
}

// Lists the groups of the bodies that a round or a pass moves.
static void choose_groups(tp_joints *joints, const tp_step_context *step) {
  uint32_t joint_count = 0;
  joints->solving.count = 0;
  joints->step = step;
  joints->pass++;
  for (uint32_t i = 0; joints->groups.all.count && i < step->moving_count; i++) {
    tp_joint_group *group = tp_joint_group_of(&joints->groups, step->bodies[i]);
    if (!group || group->pass == joints->pass) continue;
    group->pass = joints->pass;
    // A net leaves a blow to its substeps.
    if (group->net && step->seconds == 0) continue;
    joints->solving.items[joints->solving.count++] = group;
    joint_count += group->edge_count;
    if (!group->has_run) joints->ran.items[joints->ran.count++] = group;
    group->has_run = true;
  }
  if (joint_count >= JOINTS_WORTH_THREADS) tp_task_group_recruit(step->tasks);
}

// Begins the pass of the trees that the lanes take, and leaves the other groups in order. False when memory runs out.
static bool begin_trees(tp_joints *joints, const tp_step_context *step, tp_motion *motion) {
  tp_joint_group **solving = joints->solving.items;
  uint32_t count = joints->trees.trees.count = joints->direct_count = 0;
  for (uint32_t i = 0; i < joints->solving.count; i++) {
    if (!solving[i]->tree || solving[i]->is_placed || !tp_tree_can_take(solving[i]->tree, step))
      solving[count++] = solving[i];
    else if (!TP_PUSH(joints->trees.trees, solving[i]->tree))
      return false;
  }
  if (!tp_tree_batches_begin(&joints->trees, step, motion, NULL)) return false;
  for (uint32_t i = 0; i < joints->trees.trees.count; i++)
    solving[count++] = joints->trees.trees.items[i]->limbs->joint->group;
  joints->solving.count = count;
  for (uint32_t i = 0; i < count; i++) joints->direct_count += !solving[i]->net;
  if (count > 1) qsort((void *)solving, count, sizeof(tp_joint_group *), compare_groups);
  return true;
}

static void ask_for_group(tp_joint_group *group, const tp_joint_groups *groups, const tp_step_context *round,
                          const tp_motion *motion) {
  tp_joint_tree *tree = group->tree;
  if (tree && !tp_tree_is_current(tree, round->world))
    tp_tree_plan(tree, group->edges, group->edge_count, round->world);
  group->is_placed = !group->net && !(tree && tree->is_fit && tp_tree_ask(tree, round, motion));
  if (group->is_placed) tp_direct_ask(&group->direct, round, motion);
  if (group->net)
    tp_joint_net_ask(group->net, round, motion, tp_net_find_strain(group, groups, round, motion),
                     tp_world_body(round->world, group->bodies[0]));
}

typedef struct ask_task {
  const tp_joints *joints;
  const tp_motion *motion;
} ask_task;

static void ask_for_groups(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  const ask_task *task = context;
  for (uint32_t i = begin; i < end; i++)
    ask_for_group(task->joints->solving.items[i], &task->joints->groups, task->joints->step, task->motion);
}

typedef enum direct_phase {
  BEGIN,
  PUSH,
  RELAX,
  ANSWER,
  SETTLE,
  END,
  BEGIN_IMPACT,
  SWEEP_IMPACT,
  END_IMPACT
} direct_phase;

typedef struct direct_task {
  const tp_joints *joints;
  direct_phase phase;
} direct_task;

static void work_on_systems(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  const direct_task *task = context;
  const tp_joints *joints = task->joints;
  for (uint32_t i = begin; i < end; i++) {
    tp_direct_system *system = &joints->solving.items[i]->direct;
    bool begins = task->phase == BEGIN || task->phase == BEGIN_IMPACT;
    if (begins && !joints->solving.items[i]->is_placed) tp_direct_stand_in(system, joints->step, joints->motion);
    switch (task->phase) {
    case BEGIN: tp_direct_begin(system, joints->step, joints->motion); break;
    case PUSH: tp_direct_push(system); break;
    case RELAX: tp_direct_relax(system); break;
    case ANSWER: tp_direct_answer(system); break;
    case SETTLE: tp_direct_settle(system); break;
    case END: tp_direct_end(system, joints->step); break;
    case BEGIN_IMPACT: tp_direct_begin_impact(system, joints->step, joints->motion); break;
    case SWEEP_IMPACT: tp_direct_sweep_impact(system); break;
    case END_IMPACT: tp_direct_end_impact(system); break;
    }
  }
}

static void run_systems(const tp_joints *joints, direct_phase phase) {
  direct_task task = {joints, phase};
  if (joints->direct_count)
    tp_parallel_for(joints->step->tasks, work_on_systems, &task, joints->direct_count, GROUPS_PER_TASK);
}

static void run_nets(const tp_joints *joints, tp_joint_phase phase) {
  for (uint32_t i = joints->direct_count; i < joints->solving.count; i++)
    tp_joint_net_run(joints->solving.items[i]->net, phase);
}

bool tp_joints_ask(void *context, const tp_step_context *round, const tp_motion *motion) {
  tp_joints *joints = context;
  if (round->moving_count && !update_groups(joints, round->world)) return false;
  choose_groups(joints, round);
  if (joints->solving.count)
    tp_parallel_for(round->tasks, ask_for_groups, &(ask_task){joints, motion}, joints->solving.count, GROUPS_PER_TASK);
  return true;
}

bool tp_joints_begin(void *context, const tp_step_context *step, tp_motion *motion) {
  tp_joints *joints = context;
  joints->motion = motion;
  choose_groups(joints, step);
  if (!begin_trees(joints, step, motion)) return false;
  for (uint32_t i = joints->direct_count; i < joints->solving.count; i++)
    if (!tp_joint_net_begin(joints->solving.items[i]->net, step, motion)) return false;
  run_systems(joints, step->substeps ? BEGIN : BEGIN_IMPACT);
  return true;
}

void tp_joints_warm_start(void *context) { run_nets(context, TP_JOINTS_WARM_START); }

void tp_joints_push(void *context) {
  run_nets(context, TP_JOINTS_PUSH);
  run_systems(context, PUSH);
  tp_tree_batches_run(&((tp_joints *)context)->trees, TP_TREES_PUSH);
}

void tp_joints_relax(void *context) {
  run_nets(context, TP_JOINTS_RELAX);
  run_systems(context, RELAX);
  tp_tree_batches_run(&((tp_joints *)context)->trees, TP_TREES_RELAX);
}

void tp_joints_answer(void *context) { run_systems(context, ANSWER); }

void tp_joints_settle(void *context) { run_systems(context, SETTLE); }

void tp_joints_impact(void *context) { run_systems(context, SWEEP_IMPACT); }

void tp_joints_end(void *context) {
  tp_joints *joints = context;
  tp_tree_batches_run(&joints->trees, TP_TREES_END);
  if (!joints->solving.count) return;
  run_systems(joints, joints->step->substeps ? END : END_IMPACT);
  for (uint32_t i = 0; i < joints->solving.count; i++) {
    tp_joint_group *group = joints->solving.items[i];
    if (group->net)
      tp_joint_net_end(group->net);
    else
      tp_direct_load_glue(&group->direct, joints->step->world);
  }
}

void tp_joints_follow_nudges(void *context, const tp_step_context *step, const tp_vec3 *nudges) {
  tp_joints *joints = context;
  // A body that was lost in this step has left its group out of date.
  if (joints->regroup || joints->kind_changes != step->world->kind_changes) return;
  tp_tree_batches *batches = &joints->trees;
  bool done = true;
  batches->trees.count = 0;
  for (uint32_t i = 0; i < joints->ran.count; i++) {
    tp_joint_group *group = joints->ran.items[i];
    if (group->net) continue;
    if (group->is_placed || !group->tree || !group->tree->shape.is_figure)
      tp_direct_follow_nudges(&group->direct, step, nudges);
    else if (tp_tree_is_nudged(group->tree, step->world, nudges))
      done &= TP_PUSH(batches->trees, group->tree);
  }
  done = done && tp_tree_batches_begin(batches, step, NULL, nudges);
  step->world->out_of_memory |= !done;
  for (uint32_t i = 0; done && i < batches->trees.count; i++)
    tp_direct_follow_nudges(&batches->trees.items[i]->limbs->joint->group->direct, step, nudges);
}

static void finish_joint(tp_joints *joints, tp_joint *joint) {
  joint->state.load = joint->peak;
  joint->peak = (tp_joint_load){0};
  if (!joint->watched) return;
  tp_joint_fetch_state(joint);
  joints->notable.items[joints->notable.count++] = joint;
}

static void finish_net(tp_joints *joints, const tp_joint_net *net) {
  for (const tp_joint_batch *batch = net->batches.items; batch < net->batches.items + net->batches.count; batch++)
    for (uint32_t lanes = batch->watched; lanes; lanes &= lanes - 1)
      finish_joint(joints, batch->joints[__builtin_ctz(lanes)]);
}

void tp_joints_finish_step(tp_joints *joints) {
  joints->notable.count = 0;
  for (uint32_t i = 0; i < joints->ran.count; i++) {
    tp_joint_group *group = joints->ran.items[i];
    group->has_run = false;
    if (group->net) finish_net(joints, group->net);
    for (uint32_t e = 0; !group->net && e < group->edge_count; e++) finish_joint(joints, group->edges[e].joint);
  }
  joints->ran.count = 0;
  sort_notable(joints);
}
