#include "solver/step/paths.h"

#include "solver/core/tolerances/step.h"
#include "solver/rigid/pairs.h"

void tp_paths_aim(tp_world *world, uint32_t tick) {
  for (uint32_t i = 0; world->has_paths && i < world->awake.count; i++) {
    tp_body *body = tp_world_body(world, world->awake.items[i]);
    if (!body->on_path) continue;
    tp_path_velocities(body->properties->path, body->center, 0, tick, &body->velocity, &body->spin);
    if (tick) continue;
    tp_path_curve curve = tp_path_curve_at(body, body->center, 0);
    body->velocity = tp_add(body->velocity, curve.velocity);
    body->spin = tp_add(body->spin, curve.spin);
  }
}

// The side of a pair on which is a dynamic body that the other may reach or pull along its path; or -1.
static int side_in_way(const tp_world *world, const tp_pair *pair) {
  if (pair->bodies[0] == TP_NONE) return -1;
  const tp_body *a = tp_world_body(world, pair->bodies[0]), *b = tp_world_body(world, pair->bodies[1]);
  if (!(a->on_path && b->kind == TP_BODY_DYNAMIC) && !(b->on_path && a->kind == TP_BODY_DYNAMIC)) return -1;
  return pair->links || tp_box_overlaps(a->bounds, b->bounds) ? a->on_path : -1;
}

bool tp_paths_set_out(tp_round *round, const tp_step_context *step) {
  tp_world *world = step->world;
  if (!world->has_paths) return true;
  tp_paths_aim(world, 0);
  round->pairs.count = 0;
  for (uint32_t i = 0; i < world->active_pairs.count; i++) {
    uint32_t id = world->active_pairs.items[i];
    const tp_pair *pair = &world->pairs.items[id];
    if (pair->solid && side_in_way(world, pair) >= 0 && !TP_PUSH(round->pairs, id)) return false;
  }
  for (uint32_t i = 0; i < round->pairs.count; i++) {
    const tp_pair *pair = &world->pairs.items[round->pairs.items[i]];
    tp_world_wake(world, pair->bodies[side_in_way(world, pair)]);
  }
  tp_narrow_phase_update(step, &round->narrow_phase, &round->pairs, TP_NARROW_MOVED);
  return true;
}

// A crowd passes over some of the knots that only follow a curve.
static uint32_t next_knot(const tp_frame_path *path, uint32_t tick, bool for_crowd) {
  const tp_knot *knot = tp_path_leg(path, tick) + 1;
  while (for_crowd && !knot->is_key && (knot - path->knots.items) % (int)TP_CROWD_PASS_FACTOR) knot++;
  return knot->tick;
}

void tp_paths_cut_passes(tp_pass_groups *groups, const tp_islands *islands, const tp_round *round,
                         const tp_step_context *step, uint32_t tick) {
  const tp_world *world = step->world;
  const tp_indices *pairs = round->is_first ? &world->active_pairs : &round->pairs;
  for (uint32_t i = 0; world->has_paths && i < pairs->count; i++) {
    const tp_pair *pair = &world->pairs.items[pairs->items[i]];
    int side = side_in_way(world, pair);
    if (side < 0 || !tp_step_moves(step, pair->bodies[side])) continue;
    uint32_t index = islands->members.items[world->slots.items[pair->bodies[side]]].island;
    const tp_island *island = &islands->all.items[index];
    if (island->coupled || island->effort.substeps + step->least_substeps >= step->most_substeps) continue;
    const tp_frame_path *path = tp_world_body(world, pair->bodies[!side])->properties->path;
    uint32_t end = next_knot(path, tick, island->is_crowd);
    if (end < groups->choices.items[index].end) groups->choices.items[index].end = end;
  }
}

static bool passes_key(const tp_frame_path *path, uint32_t from, uint32_t to) {
  for (const tp_knot *knot = tp_path_leg(path, from) + 1; knot->tick < to; knot++)
    if (knot->is_key) return true;
  return false;
}

// It gains speed in each substep as its load does, around the mean that takes it to its place. Joints and points take
// it to be steady.
static void drive(const tp_step_context *pass, tp_motion *motion, uint32_t slot, tp_dvec3 center, uint32_t from,
                  uint32_t to) {
  const tp_body *body = tp_world_body(pass->world, pass->bodies[slot - 1]);
  const tp_frame_path *path = body->properties->path;
  tp_path_curve first = tp_path_curve_at(body, center, from), last = tp_path_curve_at(body, center, to);
  tp_vec3 velocity, spin;
  tp_path_velocities(path, center, from, to, &velocity, &spin);
  velocity = tp_add_scaled(velocity, tp_sub(last.shift, first.shift), 1 / pass->seconds);
  spin = tp_add_scaled(spin, tp_sub(last.turn, first.turn), 1 / pass->seconds);
  tp_twist gain = {.linear = first.acceleration, .angular = first.spin_rate};
  if (body->joint_count || body->coupled || passes_key(path, from, to)) gain = (tp_twist){0};
  float back = -(pass->seconds + pass->substep_seconds) / 2;
  tp_motion_drive(motion, slot, tp_add_scaled(velocity, gain.linear, back), tp_add_scaled(spin, gain.angular, back));
  motion->accelerations[slot] = gain;
}

void tp_paths_drive(const tp_step_context *pass, tp_motion *motion, const tp_schedule *schedule, uint32_t end) {
  for (uint32_t slot = 1; pass->world->has_paths && slot <= pass->body_count; slot++) {
    const tp_body *body = tp_world_body(pass->world, pass->bodies[slot - 1]);
    if (!body->on_path) continue;
    const tp_body_progress *progress = tp_schedule_find(schedule, pass->bodies[slot - 1]);
    drive(pass, motion, slot, progress ? progress->from.center : body->center, schedule->tick, end);
  }
}
