#include "solver/step/finish.h"

#include "solver/collision/cast.h"
#include "solver/core/tolerances/rigid.h"
#include "solver/core/tolerances/step.h"
#include "solver/rigid/broad_phase.h"
#include "solver/rigid/pairs.h"

typedef struct guard {
  const tp_world *world;
  const tp_body *body;
  tp_vec3 shift;
  tp_quat turn;
  tp_box way;
  float time;
} guard;

static bool guard_against(void *context, uint32_t id) {
  guard *at = context;
  const tp_body *other = tp_world_body(at->world, id);
  if (other->kind == TP_BODY_DYNAMIC || other->kind == TP_BODY_GHOST || tp_world_is_awake(at->world, id)) return true;
  if (other->solid->endless && !tp_plane_reaches(other, at->way)) return true;
  if (!tp_properties_collide(at->body->properties, other->properties)) return true;
  uint32_t pair = tp_pair_find(at->world, (uint32_t)(at->body - at->world->bodies.items), id);
  if (pair != TP_NONE && at->world->pairs.items[pair].shields) return true;
  tp_encounter encounter = tp_bodies_encounter(at->body, other);
  encounter.motion = tp_neg(at->shift);
  at->time = tp_min(at->time, tp_cast_cores(&encounter, at->turn));
  return true;
}

// Contacts foresee a body's own motion, but not what a hit adds within the pass. So a body that went far stops short of
// passing into anything immovable, and keeps its velocity for the next pass's contact.
// The parts of a body that pivots do not go the way of its centre.
static float guarded_share(const tp_world *world, const tp_body *body, const tp_twist *shift) {
  float safe = body->solid->collider.inner_radius / 2;
  if (tp_dot(shift->linear, shift->linear) <= safe * safe) return 1;
  tp_vec3 half = body->solid->collider.part_count > 1 ? tp_scale(shift->angular, 0.5f) : (tp_vec3){0};
  guard at = {world,
              body,
              shift->linear,
              tp_quat_normalize((tp_quat){half.x, half.y, half.z, 1}),
              tp_box_sweep(tp_body_box(body), shift->linear),
              1};
  tp_broad_query_resting(&world->broad, at.way, guard_against, &at);
  return at.time;
}

static bool is_sane(const tp_twist *twist) {
  return tp_dot(twist->linear, twist->linear) + tp_dot(twist->angular, twist->angular) < 1e30f;
}

static bool rests(const tp_body *body) {
  const tp_body_properties *properties = body->properties;
  bool forced = tp_dot(properties->force, properties->force) + tp_dot(properties->torque, properties->torque) > 0;
  float speed = tp_given_or(properties->sleep_linear, TP_SLEEP_SPEED * body->solid->root_size);
  float spin = tp_given_or(properties->sleep_angular, TP_SLEEP_SPIN / body->solid->root_size);
  return !forced && tp_dot(body->velocity, body->velocity) < speed * speed &&
         tp_dot(body->spin, body->spin) < spin * spin;
}

// Only where the thresholds are not given. A body that sways or trembles gets nowhere.
static bool creeps(const tp_body *body) {
  const tp_body_properties *properties = body->properties;
  float seconds = TP_SLEEP_SECONDS * tp_max(body->solid->root_size, 1);
  float way = TP_CREEP_SPEED_SHARE * TP_SLEEP_SPEED * body->solid->root_size * seconds;
  float turn = TP_CREEP_SPIN_SHARE * TP_SLEEP_SPIN / body->solid->root_size * seconds;
  return (!tp_given(properties->sleep_linear) && tp_dot(body->rest_way, body->rest_way) > way * way) ||
         (!tp_given(properties->sleep_angular) && tp_dot(body->rest_turn, body->rest_turn) > turn * turn);
}

// A round body with its mass off centre has next to no speed for long where its swing turns round.
static bool swings(const tp_body *body, float gain, const tp_step_context *step) {
  const tp_collider *collider = &body->solid->collider;
  if (collider->part_count > 1 || collider->parts->kind > TP_PART_CYLINDER) return false;
  float pull = tp_length(step->gravity) * tp_length(collider->parts->pose.position) / collider->outer_radius;
  return pull > 0 && fabsf(gain) > TP_SWING_ANGLE * pull * step->step_seconds &&
         !tp_given(body->properties->sleep_linear);
}

static void count_rest(tp_body *body, const tp_step_context *step) {
  float speed = tp_length(body->velocity) + tp_length(body->spin) * body->solid->collider.outer_radius;
  float gain = speed - body->rest_speed;
  body->gains_speed = speed > body->rest_speed && (body->gains_speed || body->rest_steps < 2);
  body->rest_speed = speed;
  body->rest_steps = rests(body) && !creeps(body) && !swings(body, gain, step)
                         ? body->rest_steps + (body->rest_steps < TP_LONG_REST)
                         : 0;
  // Whatever else ends its rest leaves it at 1 here.
  if (body->rest_steps < 2) body->rest_way = body->rest_turn = (tp_vec3){0};
}

typedef struct finish_job {
  const tp_step_context *step;
  const tp_motion *motion;
  const tp_schedule *schedule;
  uint32_t end;
  atomic_uint stopped_short;
} finish_job;

static void move_body(finish_job *at, uint32_t id, const tp_twist *velocity, tp_twist shift) {
  tp_body *body = tp_world_body(at->step->world, id);
  tp_body_progress *progress = tp_schedule_find(at->schedule, id);
  if (!is_sane(velocity) || !is_sane(&shift)) {
    body->unstable = true;
    body->velocity = body->spin = (tp_vec3){0};
    if (progress) tp_progress_record(at->schedule, progress, body, TP_STEP_TICKS, &(tp_twist){0}, &(tp_twist){0});
    return;
  }
  float turn = tp_length(shift.angular) * body->solid->collider.spin_radius;
  body->drift += tp_length(shift.linear) + turn;
  body->turn_drift += turn;
  float share = guarded_share(at->step->world, body, &shift);
  if (share < 1) atomic_fetch_add_explicit(&at->stopped_short, 1, memory_order_relaxed);
  shift.linear = tp_scale(shift.linear, share);
  if (body->solid->collider.part_count > 1) shift.angular = tp_scale(shift.angular, share);
  if (progress) tp_progress_record(at->schedule, progress, body, at->end, &shift, velocity);
  body->center = tp_dadd(body->center, tp_widen(shift.linear));
  // A wedged body may end each substep with a velocity that the next one takes away before it has moved.
  body->rest_way = tp_add(body->rest_way, shift.linear);
  body->rest_turn = tp_add(body->rest_turn, shift.angular);
  body->velocity = velocity->linear;
  body->spin = velocity->angular;
  tp_body_turn(body, shift.angular, at->step->seconds);
  body->guided = body->gyrates = false;
}

static void move_bodies(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  finish_job *at = context;
  for (uint32_t slot = begin + 1; slot <= end; slot++) {
    uint32_t id = at->step->bodies[slot - 1];
    if (tp_world_body(at->step->world, id)->kind == TP_BODY_DYNAMIC)
      move_body(at, id, &at->motion->velocities[slot], at->motion->shifts[slot]);
  }
}

void tp_finish_pass(const tp_step_context *step, const tp_motion *motion, const tp_schedule *schedule, uint32_t end) {
  finish_job at = {step, motion, schedule, end, 0};
  tp_parallel_for(step->tasks, move_bodies, &at, step->moving_count, 128);
  step->world->guards.stopped_short += atomic_load(&at.stopped_short);
}

static bool is_out(const tp_step_context *step, const tp_body *body) {
  return tp_dmax(fabs(body->center.x), tp_dmax(fabs(body->center.y), fabs(body->center.z))) > step->extent;
}

// Of the bodies in world->search: an object's first new one raises the event, unless it has another that is not new.
static void raise_coarse(const tp_step_context *step) {
  tp_world *world = step->world;
  tp_index_map firsts = {0};
  if (!tp_index_map_reserve(&firsts, world->search.count)) {
    world->out_of_memory = true;
    return;
  }
  for (uint32_t i = 0; i < world->search.count; i++) {
    uint32_t id = world->search.items[i];
    const tp_body *body = tp_world_body(world, id);
    uint64_t owner = body->order >> TP_ELEMENT_BITS;
    uint32_t other = tp_index_map_find(&firsts, owner);
    const tp_body *first = other == TP_NONE ? NULL : tp_world_body(world, other);
    if (first && (first->division.coarse_steps || (!body->division.coarse_steps && first->order < body->order)))
      continue;
    if (first) tp_index_map_remove(&firsts, owner, other);
    tp_index_map_add(&firsts, owner, id);
  }
  uint8_t steps = (uint8_t)tp_clamp(TP_COARSE_SECONDS / step->step_seconds, 1, UINT8_MAX);
  for (uint32_t i = 0; i < world->search.count; i++) {
    uint32_t id = world->search.items[i];
    tp_body *body = tp_world_body(world, id);
    if (!body->division.coarse_steps && tp_index_map_find(&firsts, body->order >> TP_ELEMENT_BITS) == id)
      tp_world_raise(world, tp_world_event(world, TP_EVENT_COARSE, id, TP_NONE));
    world->guards.coarse += body->coarse;
    body->division.coarse_steps = body->coarse ? steps : (uint8_t)(body->division.coarse_steps - 1);
    body->coarse = false;
  }
  tp_index_map_free(&firsts);
}

static void list_lost(tp_world *world, uint32_t id) {
  tp_body *body = tp_world_body(world, id);
  body->mark = world->mark;
  world->search.items[world->search.count++] = id;
  world->guards.unstable += body->unstable;
  tp_world_raise(world, tp_world_event(world, body->unstable ? TP_EVENT_UNSTABLE : TP_EVENT_OUT, id, TP_NONE));
}

// What is joined to a body that has left goes with it, or it would run into it and crumple.
static void list_joined(tp_world *world, uint32_t id) {
  TP_EACH_PAIR(world, id, pair) {
    uint32_t other = tp_pair_other(&world->pairs.items[pair], id);
    const tp_body *body = tp_world_body(world, other);
    if (world->pairs.items[pair].links && body->kind == TP_BODY_DYNAMIC && body->mark != world->mark)
      list_lost(world, other);
  }
}

// Stopping one body restarts its neighbours' rest, and changes the list of awake ones, so all are found first.
static void stop_lost(const tp_step_context *step) {
  tp_world *world = step->world;
  world->search.count = 0;
  world->mark++;
  for (uint32_t i = 0; i < world->awake.count; i++) {
    uint32_t id = world->awake.items[i];
    const tp_body *body = tp_world_body(world, id);
    if (body->kind == TP_BODY_DYNAMIC && (body->unstable || is_out(step, body))) list_lost(world, id);
  }
  for (uint32_t i = 0; i < world->search.count; i++)
    if (!tp_world_body(world, world->search.items[i])->unstable) list_joined(world, world->search.items[i]);
  for (uint32_t i = 0; i < world->search.count; i++) {
    tp_body *body = tp_world_body(world, world->search.items[i]);
    tp_world_set_kind(world, world->search.items[i], TP_BODY_ABSENT);
    tp_world_stop(world, world->search.items[i]);
    body->rest_steps = 0;
    body->unstable = false;
  }
}

void tp_finish_step(const tp_step_context *step) {
  tp_world *world = step->world;
  bool any_lost = false;
  tp_world_uncouple_all(world);
  world->search.count = 0;
  for (uint32_t i = 0; i < world->awake.count; i++) {
    tp_body *body = tp_world_body(world, world->awake.items[i]);
    body->horizon = FLT_MAX;
    body->guided = body->gyrates = body->afloat = body->on_path = false;
    if (body->kind != TP_BODY_DYNAMIC) continue;
    count_rest(body, step);
    any_lost |= body->unstable || is_out(step, body);
    if (body->coarse || body->division.coarse_steps) world->search.items[world->search.count++] = world->awake.items[i];
  }
  if (world->search.count) raise_coarse(step);
  if (any_lost) stop_lost(step);
}
