#include "solver/rigid/broad_phase.h"

#include "solver/core/tolerances/rigid.h"
#include "solver/geometry/tree_gather.h"
#include "solver/rigid/drift.h"
#include "solver/rigid/pair_key.h"
#include "solver/rigid/pairs.h"

void tp_broad_phase_free(tp_broad_phase *broad_phase) {
  for (int i = 0; i < TP_MAX_WORKERS; i++) TP_RELEASE(broad_phase->found[i]);
  TP_RELEASE(broad_phase->seekers);
}

tp_box tp_body_box(const tp_body *body) {
  if (body->solid->endless) return (tp_box){{-1e30f, -1e30f, -1e30f}, {1e30f, 1e30f, 1e30f}};
  tp_box box = tp_collider_bounds(&body->solid->collider, body->rotation);
  tp_vec3 center = tp_narrow(body->center), rounding = tp_scale(tp_abs(center), 2 * FLT_EPSILON);
  return (tp_box){tp_sub(tp_add(box.min, center), rounding), tp_add(tp_add(box.max, center), rounding)};
}

tp_encounter tp_bodies_encounter(const tp_body *a, const tp_body *b) {
  tp_dvec3 offset = tp_dsub(b->center, a->center);
  if (b->solid->endless) {
    // Any point of a plane serves as its origin, and the nearest loses nothing as a float.
    tp_dvec3 normal = tp_dnormalize(tp_drotate(tp_quat_widen(b->rotation), (tp_dvec3){0, 1, 0}));
    offset = tp_dscale(normal, tp_ddot(offset, normal));
  }
  return (tp_encounter){.a = &a->solid->collider,
                        .b = &b->solid->collider,
                        .rotation_a = a->rotation,
                        .rotation_b = b->rotation,
                        .offset = tp_narrow(offset)};
}

float tp_compound_turning_reach(const tp_body *body, float seconds) {
  tp_vec3 turn = tp_unrotate(body->rotation, tp_scale(body->spin, seconds));
  return tp_collider_swing(&body->solid->collider, turn) + tp_body_deforming_reach(body, seconds);
}

static bool is_unturned(tp_quat rotation) { return rotation.x == 0 && rotation.y == 0 && rotation.z == 0; }

bool tp_plane_reaches(const tp_body *plane, tp_box box) {
  tp_transform pose = plane->solid->collider.parts[0].pose;
  bool level = is_unturned(plane->rotation) && is_unturned(pose.rotation);
  tp_vec3 up = {0, 1, 0};
  tp_dvec3 normal = tp_widen(level ? up : tp_rotate(tp_quat_mul(plane->rotation, pose.rotation), up));
  tp_dvec3 origin = tp_dadd(plane->center, tp_widen(level ? pose.position : tp_rotate(plane->rotation, pose.position)));
  tp_dvec3 lowest = {normal.x < 0 ? box.max.x : box.min.x, normal.y < 0 ? box.max.y : box.min.y,
                     normal.z < 0 ? box.max.z : box.min.z};
  tp_dvec3 way = tp_dsub(lowest, origin);
  double rounding = 8 * (double)FLT_EPSILON * (fabs(way.x) + fabs(way.y) + fabs(way.z));
  return !(tp_ddot(way, normal) > (double)plane->solid->margin + rounding);
}

// Returns whether the body has new fat bounds.
static bool bound(const tp_step_context *step, tp_body *body) {
  float seconds = tp_min(body->horizon, step->seconds);
  float margin = body->solid->margin, padding = TP_PADDING_MARGINS * margin;
  tp_vec3 motion = tp_scale(body->velocity, seconds);
  float reach = body->solid->endless
                    ? 0
                    : margin / 2 + tp_body_turning_reach(body, seconds) + tp_body_falling_reach(step, body, seconds);
  if (!body->on_path) body->bounds = tp_box_sweep(tp_box_expand(tp_body_box(body), reach), motion);
  tp_box loosest = tp_box_expand(body->bounds, 3 * padding + (TP_PADDING_STEPS + 1) * tp_length(motion));
  if (tp_box_contains(body->fat_bounds, body->bounds) && body->fat_bounds.min.x <= body->fat_bounds.max.x &&
      tp_box_contains(loosest, body->fat_bounds))
    return false;
  // Fat bounds far ahead of a fast body would only gather pairs that it never meets.
  float ahead = tp_min(TP_PADDING_STEPS, body->solid->collider.outer_radius / tp_max(tp_length(motion), FLT_MIN));
  body->fat_bounds = tp_box_sweep(tp_box_expand(body->bounds, padding), tp_scale(motion, ahead));
  body->unpaired = true;
  return true;
}

// A round body with its mass off centre does so for long, and stale contacts would pump that up.
static bool sways(const tp_body *body) {
  const tp_collider *collider = &body->solid->collider;
  if (!body->division.pass_level || collider->part_count > 1 || collider->spin_radius == 0) return false;
  return collider->parts->kind <= TP_PART_CYLINDER && tp_dot(collider->spindle, collider->spindle) == 0;
}

static tp_movement movement_of(const tp_step_context *step, const tp_body *body) {
  if (body->kind != TP_BODY_DYNAMIC) return TP_MOVEMENT_TURN;
  tp_drift_limits limits = tp_drift_limits_of(body->division.in_crowd);
  float seconds = tp_min(body->horizon, step->seconds), allowed = limits.share * body->solid->margin;
  float rocking = tp_length(body->spin) * seconds * body->solid->collider.outer_radius;
  float turning = limits.steps * tp_body_turning_reach(body, seconds) + limits.rocking_steps * rocking;
  if (body->turn_drift + turning > allowed || (rocking > 0 && sways(body))) return TP_MOVEMENT_TURN;
  float pace = tp_length(body->velocity) * seconds + tp_body_falling_reach(step, body, seconds);
  return body->drift + limits.steps * pace + turning > allowed ? TP_MOVEMENT_SHIFT : TP_MOVEMENT_NONE;
}

static void bound_bodies(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  const tp_step_context *step = context;
  tp_world *world = step->world;
  for (uint32_t i = begin; i < end; i++) {
    uint32_t id = step->bodies[i];
    tp_body *body = tp_world_body(world, id);
    tp_movement movement = movement_of(step, body);
    world->moved.items[id] = tp_moved_byte(body, movement);
    if (movement == TP_MOVEMENT_NONE) continue;
    body->drift = 0;
    if (movement == TP_MOVEMENT_TURN) body->turn_drift = 0;
    bound(step, body);
  }
}

void tp_broad_phase_bound(const tp_step_context *step) {
  tp_world *world = step->world;
  tp_parallel_for(step->tasks, bound_bodies, (void *)step, step->body_count, 128);
  for (uint32_t i = 0; i < step->body_count; i++) {
    uint32_t id = step->bodies[i];
    if (world->moved.items[id] && tp_world_body(world, id)->unpaired) tp_world_misplace(world, id);
  }
}

static void place(tp_world *world, uint32_t id, tp_box box) {
  tp_body *body = tp_world_body(world, id);
  tp_broad_set set = body->solid->endless           ? TP_BROAD_ENDLESS
                     : tp_world_is_awake(world, id) ? TP_BROAD_MOVING
                                                    : TP_BROAD_RESTING;
  bool placed = tp_broad_put(&world->broad, id, body->set, set, box);
  body->set = (uint8_t)(placed ? set : TP_BROAD_NOWHERE);
  world->out_of_memory |= !placed;
}

void tp_broad_phase_prepare_queries(tp_world *world) {
  // The last step may have taken an awake body out of its fat bounds.
  for (uint32_t i = 0; i < world->awake.count; i++) {
    const tp_body *body = tp_world_body(world, world->awake.items[i]);
    if (!tp_box_contains(body->fat_bounds, tp_body_box(body))) tp_world_misplace(world, world->awake.items[i]);
  }
  // They stay listed, so the next step puts their fat bounds back.
  for (uint32_t i = 0; i < world->misplaced.count; i++) {
    const tp_body *body = tp_world_body(world, world->misplaced.items[i]);
    if (body->kind != TP_BODY_ABSENT) place(world, world->misplaced.items[i], tp_body_box(body));
  }
  tp_broad_tidy(&world->broad);
}

void tp_broad_phase_follow(tp_world *world, uint32_t id) {
  tp_world_misplace(world, id);
  place(world, id, tp_body_box(tp_world_body(world, id)));
}

enum { MOST_LISTED = 256 };

typedef struct pair_search {
  const tp_world *world;
  tp_broad_phase *broad_phase;
  uint32_t seeker, worker;
} pair_search;

static bool are_too_many(const tp_world *world, size_t new_pairs) {
  return world->max_pairs && new_pairs && world->pair_index.count + new_pairs > world->max_pairs;
}

static bool consider(void *context, uint32_t id) {
  const pair_search *at = context;
  const tp_world *world = at->world;
  // When both are looking, one of them finds the pair.
  if (id == at->seeker || (id < at->seeker && tp_world_body(world, id)->unpaired)) return true;
  if (tp_broad_phase_clears_plane(world, at->seeker, id) || tp_broad_phase_clears_plane(world, id, at->seeker))
    return true;
  if (tp_pair_find(world, at->seeker, id) == TP_NONE && tp_pair_is_wanted(world, at->seeker, id))
    TP_WORKER_PUSH(at->broad_phase->found[at->worker], (tp_body_pair){at->seeker, id});
  return !are_too_many(world, at->broad_phase->found[at->worker].count);
}

// The neighbours are listed first, so that their places in the index of pairs can be fetched together.
static void seek_moving(pair_search *at, tp_box box) {
  const tp_world *world = at->world;
  uint32_t near[MOST_LISTED], count = tp_tree_gather(&world->broad.moving, box, near, MOST_LISTED), kept = 0;
  if (count == TP_NONE) {
    tp_tree_query(&world->broad.moving, box, consider, at);
    return;
  }
  for (uint32_t i = 0; i < count; i++) {
    uint32_t id = near[kept] = near[i];
    kept += (id > at->seeker) | !tp_world_body(world, id)->unpaired;
  }
  const tp_index_map *index = &world->pair_index;
  for (uint32_t i = 0; index->count && i < kept; i++)
    __builtin_prefetch(&index->entries[tp_index_map_home(index, tp_pair_key(at->seeker, near[i]))]);
  for (uint32_t i = 0; i < kept && consider(at, near[i]); i++) {
  }
}

static void seek(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  pair_search at = *(const pair_search *)context;
  at.worker = worker;
  for (uint32_t i = begin; i < end; i++) {
    at.seeker = at.broad_phase->seekers.items[i];
    tp_box box = tp_world_body(at.world, at.seeker)->fat_bounds;
    seek_moving(&at, box);
    tp_broad_query_resting(&at.world->broad, box, consider, &at);
  }
}

static void add_found(tp_world *world, tp_broad_phase *broad_phase, uint32_t workers) {
  for (uint32_t worker = 0; worker < workers; worker++) {
    uint32_t count = broad_phase->found[worker].count;
    const tp_body_pair *pairs = broad_phase->found[worker].items;
    bool room = tp_pairs_reserve(world, count);
    for (uint32_t i = 0; room && i < count; i++) tp_pair_add(world, pairs[i].a, pairs[i].b);
    world->out_of_memory |= !room || broad_phase->found[worker].failed;
    broad_phase->found[worker].count = 0;
    broad_phase->found[worker].failed = false;
  }
}

// Past the limit none of the pairs is added, so that it does not matter which were found. The seekers try again.
static bool turn_away(tp_world *world, tp_broad_phase *broad_phase, uint32_t workers) {
  size_t count = 0;
  for (uint32_t worker = 0; worker < workers; worker++) count += broad_phase->found[worker].count;
  if (!are_too_many(world, count)) return false;
  for (uint32_t worker = 0; worker < workers; worker++) TP_RELEASE(broad_phase->found[worker]);
  for (uint32_t i = 0; i < broad_phase->seekers.count; i++) tp_world_misplace(world, broad_phase->seekers.items[i]);
  return world->crowded = true;
}

void tp_broad_phase_find(const tp_step_context *step, tp_broad_phase *broad_phase) {
  tp_world *world = step->world;
  if (!world->misplaced.count) return;
  if (!TP_RESERVE(broad_phase->seekers, world->misplaced.count)) {
    world->out_of_memory = true;
    return;
  }
  broad_phase->seekers.count = 0;
  for (uint32_t i = 0; i < world->misplaced.count; i++) {
    uint32_t id = world->misplaced.items[i];
    tp_body *body = tp_world_body(world, id);
    body->listed = false;
    if (body->kind == TP_BODY_ABSENT) continue;
    if (body->fat_bounds.min.x > body->fat_bounds.max.x) bound(step, body);
    place(world, id, body->fat_bounds);
    if (body->unpaired) broad_phase->seekers.items[broad_phase->seekers.count++] = id;
  }
  world->misplaced.count = 0;
  tp_broad_tidy(&world->broad);
  tp_parallel_for(step->tasks, seek, &(pair_search){.world = world, .broad_phase = broad_phase},
                  broad_phase->seekers.count, 32);
  if (turn_away(world, broad_phase, step->tasks->width)) return;
  for (uint32_t i = 0; i < broad_phase->seekers.count; i++)
    tp_world_body(world, broad_phase->seekers.items[i])->unpaired = false;
  add_found(world, broad_phase, step->tasks->width);
}
