#include "solver/rigid/joints/joints.h"

#include "solver/rigid/joints/geometric_stiffness.h"
#include "solver/rigid/joints/plan.h"

#include <string.h>

enum { BATCHES_PER_TASK = 16, ISLANDS_PER_TASK = 2, JOINTS_WORTH_THREADS = 256 };

// What is needed to see whether a joint is active, without reading it.
typedef struct tp_joint_entry {
  tp_joint *joint;
  uint32_t bodies[2];
  uint8_t movable; // as planned: a bit for each side, and none if it is not active
} tp_joint_entry;

typedef struct tp_joint_work {
  tp_joint_plan plan;
  TP_ARRAY(tp_geometric_stiffness) needs;
  tp_joint_job job;
  tp_joint_kernel *rows_kernel, *points_kernel;
  // For the task under way.
  tp_joint_batch *batches;
  tp_joint_phase phase;
} tp_joint_work;

void tp_joints_free(tp_joints *joints) {
  if (joints->work) {
    tp_joint_plan_free(&joints->work->plan);
    TP_RELEASE(joints->work->needs);
  }
  free(joints->work);
  TP_RELEASE(joints->entries);
  TP_RELEASE(joints->active);
  TP_RELEASE(joints->notable);
  *joints = (tp_joints){0};
}

size_t tp_joints_bytes(const tp_joints *joints) {
  return TP_BYTES(joints->entries) + TP_BYTES(joints->active) + TP_BYTES(joints->notable) +
         (joints->work ? tp_joint_plan_bytes(&joints->work->plan) + TP_BYTES(joints->work->needs) : 0);
}

bool tp_joints_reserve(tp_joints *joints, size_t wanted) {
  if (!joints->work) joints->work = calloc(1, sizeof *joints->work);
  return joints->work && TP_RESERVE(joints->entries, wanted) && TP_RESERVE(joints->active, wanted) &&
         TP_RESERVE(joints->notable, wanted);
}

void tp_joints_add(tp_joints *joints, tp_joint *joint) {
  joint->place = joints->entries.count++;
  joints->entries.items[joint->place] = (tp_joint_entry){joint, {joint->ends[0].body, joint->ends[1].body}, 0};
}

void tp_joints_remove(tp_joints *joints, tp_joint *joint) {
  tp_joint_entry *entry = &joints->entries.items[joint->place];
  joints->replan |= entry->movable != 0;
  *entry = joints->entries.items[--joints->entries.count];
  entry->joint->place = joint->place;
  joint->place = TP_NONE;
  joint->batch = NULL;
}

static uint8_t movable_sides(const tp_world *world, const tp_joint_entry *entry) {
  const uint32_t *bodies = entry->bodies;
  if (!(bodies[0] != TP_NONE && tp_world_is_awake(world, bodies[0])) &&
      !(bodies[1] != TP_NONE && tp_world_is_awake(world, bodies[1])))
    return 0;
  uint8_t sides = 0;
  for (int side = 0; side < 2; side++) {
    if (bodies[side] == TP_NONE) continue;
    tp_body_kind kind = tp_world_body(world, bodies[side])->kind;
    if (kind == TP_BODY_ABSENT) return 0;
    if (kind == TP_BODY_DYNAMIC && tp_world_is_awake(world, bodies[side])) sides |= 1 << side;
  }
  return sides;
}

static int compare_joints(const void *first, const void *second) {
  uint64_t a = (*(tp_joint *const *)first)->order, b = (*(tp_joint *const *)second)->order;
  return (a > b) - (a < b);
}

static bool update_plan(tp_joints *joints, const tp_world *world) {
  if (!world->awake.count && !joints->active.count) return true;
  tp_joint_entry *entries = joints->entries.items;
  for (uint32_t i = 0; i < joints->entries.count; i++) {
    uint8_t movable = movable_sides(world, &entries[i]);
    joints->replan |= movable != entries[i].movable;
    entries[i].movable = movable;
  }
  if (!joints->replan) return true;
  joints->active.count = 0;
  for (uint32_t i = 0; i < joints->entries.count; i++) {
    tp_joint *joint = entries[i].joint;
    if (joint->batch) joint->state = tp_joint_present_state(joint);
    joint->batch = NULL;
    if (entries[i].movable) joints->active.items[joints->active.count++] = joint;
  }
  if (joints->active.count) qsort(joints->active.items, joints->active.count, sizeof(tp_joint *), compare_joints);
  joints->replan = !tp_joint_plan_build(&joints->work->plan, world, joints->active.items, joints->active.count);
  for (uint32_t i = 0; i < joints->active.count; i++) tp_joint_refresh(joints->active.items[i], world);
  return !joints->replan;
}

static void work_on_batches(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  const tp_joint_work *work = context;
  for (tp_joint_batch *batch = work->batches + begin; batch < work->batches + end; batch++)
    (batch->point ? work->points_kernel : work->rows_kernel)(&work->job, batch, work->phase);
}

static void work_on_islands(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  const tp_joint_work *work = context;
  const tp_world *world = work->job.step->world;
  tp_joint_stage stage = work->phase == TP_JOINTS_PUSH ? TP_JOINT_PUSH : TP_JOINT_RELAX;
  for (uint32_t i = begin; i < end; i++) {
    if (work->phase == TP_JOINTS_PREPARE)
      tp_joint_island_prepare(&work->plan.islands.items[i], world, work->job.motion);
    else
      tp_joint_island_solve(&work->plan.islands.items[i], world, work->job.motion, stage);
  }
}

static void run_batches(tp_joint_work *work, tp_joint_phase phase, uint32_t first, uint32_t end, uint32_t grain) {
  if (first == end) return;
  work->batches = work->plan.batches.items + first;
  work->phase = phase;
  tp_parallel_for(work->job.step->tasks, work_on_batches, work, end - first, grain);
}

static void run_colors(tp_joint_work *work, tp_joint_phase phase) {
  const tp_joint_plan *plan = &work->plan;
  for (uint32_t color = 0, first = 0; color < plan->color_count; first = plan->color_ends[color++]) {
    bool serial = plan->overflows && color == plan->color_count - 1;
    run_batches(work, phase, first, plan->color_ends[color], serial ? plan->batches.count : BATCHES_PER_TASK);
  }
}

static void run_direct_batches(tp_joint_work *work, tp_joint_phase phase) {
  run_batches(work, phase, tp_joint_plan_first_direct(&work->plan), work->plan.batches.count, BATCHES_PER_TASK);
}

static void run_islands(tp_joint_work *work, tp_joint_phase phase) {
  work->phase = phase;
  if (work->plan.islands.count)
    tp_parallel_for(work->job.step->tasks, work_on_islands, work, work->plan.islands.count, ISLANDS_PER_TASK);
}

static void find_slots(tp_joint_batch *batch, const tp_world *world) {
  for (int side = 0; side < 2; side++)
    for (uint32_t lane = 0; lane < batch->count; lane++)
      if (batch->bodies[side][lane] != TP_NONE)
        batch->slots[side][lane] = world->slots.items[batch->bodies[side][lane]];
}

// A body that precessed only to be put back on its axis would lose energy at every step.
static void guide_bodies(const tp_joint_batch *batch, tp_world *world) {
  for (int side = 0; side < 2 && batch->tilt_locks >= 2; side++)
    for (uint32_t lane = 0; lane < batch->count; lane++)
      if (!batch->slots[!side][lane]) tp_world_body(world, batch->bodies[side][lane])->guided = true;
}

static bool add_geometric_stiffness(tp_joint_work *work) {
  tp_motion *motion = work->job.motion;
  if (!TP_RESERVE(work->needs, motion->count)) return false;
  tp_geometric_stiffness *needs = memset(work->needs.items, 0, motion->count * sizeof *needs);
  for (uint32_t i = 0; i < work->plan.batches.count; i++) {
    find_slots(&work->plan.batches.items[i], work->job.step->world);
    guide_bodies(&work->plan.batches.items[i], work->job.step->world);
    tp_joint_batch_weigh(&work->plan.batches.items[i], work->job.seconds, needs);
  }
  for (uint32_t slot = 1; slot < motion->count; slot++)
    if (needs[slot].mass + needs[slot].arm > 0) tp_geometric_stiffness_apply(needs[slot], motion, slot);
  return true;
}

void tp_joints_couple(void *context, const tp_step_context *step) {
  const tp_joints *joints = context;
  for (uint32_t i = 0; step->world->awake.count && i < joints->entries.count; i++)
    for (int side = 0; side < 2; side++) tp_world_couple(step->world, joints->entries.items[i].bodies[side]);
}

bool tp_joints_begin(void *context, const tp_step_context *step, tp_motion *motion) {
  tp_joints *joints = context;
  tp_joint_work *work = joints->work;
  if (!work) return true;
  if (!update_plan(joints, step->world)) return false;
  if (!joints->active.count) return true;
  float seconds = step->substep_seconds;
  work->job = (tp_joint_job){motion, step, seconds, tp_softness_of(0.25f / seconds, 2, seconds)};
  work->rows_kernel = TP_PICK_KERNEL(step->simd, tp_joint_rows_kernel);
  work->points_kernel = TP_PICK_KERNEL(step->simd, tp_joint_points_kernel);
  if (joints->active.count >= JOINTS_WORTH_THREADS) tp_task_group_recruit(step->tasks);
  if (!add_geometric_stiffness(work)) return false;
  run_batches(work, TP_JOINTS_PREPARE, 0, work->plan.batches.count, BATCHES_PER_TASK);
  run_islands(work, TP_JOINTS_PREPARE);
  return true;
}

void tp_joints_warm_start(void *context) {
  const tp_joints *joints = context;
  if (joints->active.count) run_colors(joints->work, TP_JOINTS_WARM_START);
}

void tp_joints_push(void *context) {
  const tp_joints *joints = context;
  if (!joints->active.count) return;
  run_colors(joints->work, TP_JOINTS_PUSH);
  run_islands(joints->work, TP_JOINTS_PUSH);
}

void tp_joints_relax(void *context) {
  const tp_joints *joints = context;
  if (!joints->active.count) return;
  run_colors(joints->work, TP_JOINTS_RELAX);
  run_direct_batches(joints->work, TP_JOINTS_FOLLOW);
  run_islands(joints->work, TP_JOINTS_RELAX);
  run_direct_batches(joints->work, TP_JOINTS_TALLY);
}

static void load_glue(const tp_joint *joint, tp_world *world) {
  const tp_joint_batch *batch = joint->batch;
  for (int side = 0; side < 2; side++) {
    uint32_t id = joint->ends[side].body;
    if (id == TP_NONE || !tp_world_body(world, id)->solid->elements || joint->state.force + joint->state.torque == 0)
      continue;
    float sign = side == TP_MOVER ? 1 : -1;
    tp_vec3 impulse = tp_scale(tp_get_lane(&batch->force, joint->lane), sign);
    tp_vec3 twist = tp_scale(tp_get_lane(&batch->torque, joint->lane), sign);
    if (side == TP_BASE) twist = tp_add(twist, tp_cross(tp_get_lane(&batch->gap, joint->lane), impulse));
    tp_dvec3 point = tp_dadd(tp_world_body(world, id)->center, tp_widen(tp_get_lane(&batch->arms[side], joint->lane)));
    tp_world_load(world, id, point, impulse, twist);
  }
}

void tp_joints_end(void *context) {
  tp_joints *joints = context;
  if (!joints->active.count) return;
  tp_joint_work *work = joints->work;
  run_batches(work, TP_JOINTS_CONCLUDE, 0, work->plan.batches.count, 4 * BATCHES_PER_TASK);
  for (uint32_t i = 0; i < work->plan.batches.count; i++) {
    const tp_joint_batch *batch = &work->plan.batches.items[i];
    for (uint32_t lanes = batch->notable; lanes; lanes &= lanes - 1) {
      tp_joint *joint = batch->joints[__builtin_ctz(lanes)];
      joint->state = tp_joint_present_state(joint);
      joints->notable.items[joints->notable.count++] = joint;
      load_glue(joint, work->job.step->world);
    }
  }
}
