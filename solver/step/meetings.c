#include "solver/step/meetings.h"

#include "solver/collision/part_pairs.h"
#include "solver/core/cancel.h"
#include "solver/core/tolerances/step.h"
#include "solver/rigid/broad_phase.h"
#include "solver/rigid/contacts/narrow_phase.h"

#define EACH_MEETING(world, meeting) \
  for (tp_keyed_meeting *meeting = (world)->meetings.items; \
       meeting < (world)->meetings.items + (world)->meetings.count; meeting++)

// A search for the first touch within one leg.
typedef struct foresight {
  const tp_substep_hooks *glue; // NULL for an armed body
  tp_keyed_meeting *meeting;
  tp_body body, by; // as the leg starts
  tp_encounter encounter;
  float seconds; // that the leg lasts, and then up to the touch
  uint32_t last_part;
  bool found;
} foresight;

// An armed body is met at a touch. A cluster is once it is pressed in, so that keys may lay something against it.
static void try_point(foresight *at, const tp_manifold *manifold, const tp_manifold_point *point, uint32_t element) {
  const tp_body *body = &at->body, *by = &at->by;
  tp_vec3 arm = tp_add(point->anchor_a, tp_narrow(tp_dsub(body->center, by->center)));
  tp_vec3 velocity = tp_sub(tp_body_surface_velocity(by, by->solid->endless ? arm : point->anchor_b),
                            tp_body_surface_velocity(body, point->anchor_a));
  float speed = -tp_dot(velocity, manifold->normal);
  if (!(speed > (at->glue ? TP_LEAST_RAMMING_SPEED * body->solid->root_size : body->properties->trigger_speed))) return;
  float gap = point->separation + (at->glue ? TP_SINK_SHARE * tp_body_thickness(body) : -tp_touching_gap(body, by));
  float seconds = tp_max(gap, 0) / speed;
  if (seconds > at->seconds || (at->found && seconds == at->seconds && speed <= at->meeting->speed)) return;
  at->found = true;
  at->seconds = seconds;
  at->meeting->element = element;
  at->meeting->speed = speed;
  at->meeting->normal = tp_neg(manifold->normal);
  at->meeting->velocity = velocity;
  at->meeting->point = tp_dadd(body->center, tp_widen(tp_add_scaled(point->anchor_a, body->velocity, seconds)));
}

static void try_encounter(foresight *at, const tp_encounter *encounter, uint32_t element) {
  tp_manifold manifolds[TP_MAX_MANIFOLDS];
  uint32_t count = tp_collide(encounter, &(tp_collide_cache){{0}}, manifolds);
  for (const tp_manifold *manifold = manifolds; manifold < manifolds + count; manifold++)
    for (uint32_t i = 0; i < manifold->point_count; i++) try_point(at, manifold, &manifold->points[i], element);
}

// Each piece is tried by itself, as a pinned one may lie deep in what rams it.
static bool try_piece(void *context, tp_part_pair *pieces) {
  foresight *at = context;
  uint32_t element = at->body.solid->elements[pieces->part_a];
  bool is_new = pieces->part_a != at->last_part;
  at->last_part = pieces->part_a;
  if (!is_new || !at->glue->may_lose(&at->body, element)) return true;
  tp_collider part = tp_collider_part(at->encounter.a, pieces->part_a);
  tp_encounter encounter = at->encounter;
  encounter.a = &part;
  try_encounter(at, &encounter, element);
  return true;
}

static void try_leg(foresight *at) {
  const tp_body *body = &at->body, *by = &at->by;
  tp_vec3 velocity = by->velocity;
  float turning = tp_body_turning_reach(body, at->seconds) + tp_body_deforming_reach(by, at->seconds);
  if (by->solid->concave) {
    velocity = tp_body_velocity_at(by, tp_narrow(tp_dsub(body->center, by->center)));
    turning += tp_min(tp_length(by->spin) * at->seconds, 1) * body->solid->collider.outer_radius;
  } else {
    turning += tp_body_turning_reach(by, at->seconds);
  }
  at->encounter = tp_bodies_encounter(body, by);
  at->encounter.motion = tp_scale(tp_sub(velocity, body->velocity), at->seconds);
  at->encounter.margin = tp_bodies_margin(body, by) + turning;
  at->last_part = TP_NONE;
  if (at->glue)
    tp_visit_part_pairs(&at->encounter, try_piece, at);
  else
    try_encounter(at, &at->encounter, tp_body_element(body));
}

// The body as it stood at the start of the step.
static tp_body at_start(const tp_world *world, const tp_schedule *schedule, uint32_t id) {
  tp_body body = *tp_world_body(world, id);
  const tp_body_progress *progress = tp_schedule_find(schedule, id);
  if (!progress) return body;
  body.center = progress->from.center;
  body.rotation = progress->from.rotation;
  body.velocity = progress->from.velocity;
  body.spin = progress->from.spin;
  return body;
}

// Gives the meeting its tick, and the rest of its fields. False if there is none in what is left of the step.
static bool foresee(tp_keyed_meeting *meeting, const tp_step_context *step, const tp_schedule *schedule,
                    const tp_substep_hooks *glue) {
  tp_body body = at_start(step->world, schedule, meeting->body), by = at_start(step->world, schedule, meeting->by);
  foresight at = {.glue = glue, .meeting = meeting};
  for (uint32_t tick = schedule->tick, end = 0; tick < TP_STEP_TICKS && !tp_cancelled(1); tick = end) {
    uint32_t own_end = tp_body_steady_until(&body, step->step_seconds, tick);
    end = tp_body_steady_until(&by, step->step_seconds, tick);
    if (own_end < end) end = own_end;
    at.body = tp_body_at_tick(&body, step->step_seconds, tick);
    at.by = tp_body_at_tick(&by, step->step_seconds, tick);
    at.seconds = tp_tick_seconds(step, end - tick);
    try_leg(&at);
    if (!at.found) continue;
    uint32_t ticks = (uint32_t)(at.seconds / step->step_seconds * TP_STEP_TICKS);
    uint32_t grain = TP_STEP_TICKS / TP_MEETINGS_A_STEP, due = (tick + ticks) / grain * grain;
    meeting->tick = due > tick ? due : tick;
    return meeting->tick < TP_STEP_TICKS;
  }
  return false;
}

static bool pose(const tp_step_context *step, tp_schedule *schedule, uint32_t id) {
  if (!schedule->tick || id == TP_NONE || !tp_world_is_awake(step->world, id)) return true;
  tp_body_progress *progress = tp_schedule_enter(schedule, step, id);
  if (progress) tp_progress_rewind(schedule, progress, step);
  return progress;
}

static bool is_on_timeline(const tp_body *body) {
  return body->kind != TP_BODY_DYNAMIC && body->kind != TP_BODY_ABSENT;
}

// Returns whether the meeting is still to come, or must be tried again with what is left of a cluster.
static bool attend(tp_keyed_meeting *meeting, const tp_step_context *step, tp_schedule *schedule,
                   const tp_substep_hooks *glue) {
  tp_world *world = step->world;
  const tp_body *body = tp_world_body(world, meeting->body);
  bool is_jolt = meeting->by == TP_NONE, is_armed = body->kind == TP_BODY_ARMED;
  if (is_armed ? is_jolt : !glue || !tp_body_is_held_cluster(body)) return false;
  if (!is_jolt && !is_on_timeline(tp_world_body(world, meeting->by))) return false;
  if (meeting->tick > schedule->tick || tp_world_will_split(world, meeting->body)) return true;
  if (!is_jolt && !foresee(meeting, step, schedule, is_armed ? NULL : glue)) return false;
  if (meeting->tick > schedule->tick) return true;
  world->out_of_memory |= !pose(step, schedule, meeting->body) || !pose(step, schedule, meeting->by);
  if (!is_armed) return glue->meet(glue->context, step, meeting);
  tp_impact impact = {meeting->body, meeting->by, meeting->by_order, meeting->speed, meeting->point, NULL, 0};
  world->out_of_memory |= !TP_PUSH(world->impacts, impact);
  return false;
}

static int compare_meetings(const void *left, const void *right) {
  const tp_keyed_meeting *a = left, *b = right;
  if (a->order != b->order) return a->order < b->order ? -1 : 1;
  if (a->by_order != b->by_order) return a->by_order < b->by_order ? -1 : 1;
  return (a->tick > b->tick) - (a->tick < b->tick);
}

bool tp_meetings_attend(const tp_step_context *step, tp_schedule *schedule, const tp_step_hooks *hooks) {
  tp_world *world = step->world;
  if (!world->meetings.count) return true;
  const tp_substep_hooks *glue = NULL;
  for (const tp_substep_hooks *each = hooks->solvers; each < hooks->solvers + hooks->solver_count; each++)
    if (each->meet) glue = each;
  qsort(world->meetings.items, world->meetings.count, sizeof(tp_keyed_meeting), compare_meetings);
  uint32_t kept = 0;
  tp_keyed_meeting last = {.body = TP_NONE};
  EACH_MEETING(world, meeting) {
    bool repeats =
        meeting->body == last.body && meeting->by == last.by && (meeting->by != TP_NONE || meeting->tick == last.tick);
    last = *meeting;
    if (!repeats && attend(meeting, step, schedule, glue)) world->meetings.items[kept++] = *meeting;
  }
  world->meetings.count = kept;
  return !world->out_of_memory;
}

uint32_t tp_meetings_next(const tp_world *world) {
  uint32_t next = TP_STEP_TICKS;
  EACH_MEETING(world, meeting) next = meeting->tick < next ? meeting->tick : next;
  return next;
}
