#include "solver/step/finish.h"

#include "solver/collision/cast.h"
#include "solver/rigid/broad_phase.h"
#include "solver/rigid/pairs.h"

// Stand in a body's rest_steps until one thread can deal with it.
enum { LEFT_EXTENT = INT32_MAX, NOT_FINITE = INT32_MAX - 1 };

typedef struct guard {
  const tp_world *world;
  const tp_body *body;
  tp_vec3 shift;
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
  at->time = tp_min(at->time, tp_cast_cores(&encounter));
  return true;
}

// Contacts foresee a body's own motion, but not what a hit adds within the step. So a body that went far stops short of
// passing into anything immovable, and keeps its velocity for the next step's contact.
static tp_vec3 guarded(const tp_world *world, const tp_body *body, tp_vec3 shift) {
  float safe = body->solid->collider.inner_radius / 2;
  if (tp_dot(shift, shift) <= safe * safe) return shift;
  guard at = {world, body, shift, tp_box_sweep(tp_body_box(body), shift), 1};
  tp_broad_query_resting(&world->broad, at.way, guard_against, &at);
  return tp_scale(shift, at.time);
}

static bool is_sane(const tp_twist *twist) {
  return tp_dot(twist->linear, twist->linear) + tp_dot(twist->angular, twist->angular) < 1e30f;
}

static bool rests(const tp_body *body) {
  const tp_body_properties *properties = body->properties;
  bool forced = tp_dot(properties->force, properties->force) + tp_dot(properties->torque, properties->torque) > 0;
  return !forced && tp_dot(body->velocity, body->velocity) < properties->sleep_linear * properties->sleep_linear &&
         tp_dot(body->spin, body->spin) < properties->sleep_angular * properties->sleep_angular;
}

// Returns whether the body may go on.
static bool finish_body(const tp_step_context *step, tp_body *body, const tp_twist *velocity, const tp_twist *shift) {
  if (!is_sane(velocity) || !is_sane(shift)) {
    body->rest_steps = NOT_FINITE;
    return false;
  }
  tp_vec3 moved = guarded(step->world, body, shift->linear);
  body->center = tp_dadd(body->center, tp_widen(moved));
  body->velocity = velocity->linear;
  body->spin = velocity->angular;
  tp_body_turn(body, shift->angular, step->seconds);
  body->drift += tp_length(shift->linear) + tp_length(shift->angular) * body->solid->collider.spin_radius;
  body->rest_steps = rests(body) ? body->rest_steps + (body->rest_steps < TP_LONG_REST) : 0;
  if (tp_dmax(fabs(body->center.x), tp_dmax(fabs(body->center.y), fabs(body->center.z))) <= step->extent) return true;
  body->rest_steps = LEFT_EXTENT;
  return false;
}

typedef struct finish_job {
  const tp_step_context *step;
  const tp_motion *motion;
  atomic_bool any_stopped;
} finish_job;

static void finish_bodies(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  finish_job *at = context;
  for (uint32_t slot = begin + 1; slot <= end; slot++) {
    tp_body *body = tp_world_body(at->step->world, at->step->world->awake.items[slot - 1]);
    if (body->kind != TP_BODY_DYNAMIC) continue;
    body->ballast = tp_ballast_under(body, &at->motion->pressures.items[slot], at->step);
    if (!finish_body(at->step, body, &at->motion->velocities[slot], &at->motion->shifts[slot]))
      atomic_store_explicit(&at->any_stopped, true, memory_order_relaxed);
  }
}

void tp_finish_bodies(const tp_step_context *step, const tp_motion *motion) {
  tp_world *world = step->world;
  finish_job at = {step, motion, false};
  tp_parallel_for(step->tasks, finish_bodies, &at, motion->body_count, 128);
  if (!atomic_load(&at.any_stopped)) return;
  // Stopping one body restarts its neighbours' rest, so all are found first.
  world->search.count = 0;
  for (uint32_t i = 0; i < world->awake.count; i++) {
    uint32_t id = world->awake.items[i], fate = tp_world_body(world, id)->rest_steps;
    if (fate <= TP_LONG_REST) continue;
    world->search.items[world->search.count++] = id;
    tp_world_raise(world, tp_world_event(world, fate == LEFT_EXTENT ? TP_EVENT_OUT : TP_EVENT_UNSTABLE, id, TP_NONE));
  }
  for (uint32_t i = 0; i < world->search.count; i++) {
    tp_world_set_kind(world, world->search.items[i], TP_BODY_ABSENT);
    tp_world_stop(world, world->search.items[i]);
    tp_world_body(world, world->search.items[i])->rest_steps = 0;
  }
}
