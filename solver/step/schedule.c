#include "solver/step/schedule.h"

#include "solver/core/assert.h"
#include "solver/core/trigonometry.h"
#include "solver/rigid/broad_phase.h"

#include <string.h>

typedef struct tp_appointment {
  uint32_t tick, entry;
} tp_appointment;

void tp_schedule_free(tp_schedule *schedule) {
  TP_RELEASE(schedule->entries);
  TP_RELEASE(schedule->places);
  TP_RELEASE(schedule->layers);
  TP_RELEASE(schedule->queue);
}

uint32_t tp_pass_end(uint32_t tick, uint32_t level) {
  TP_ASSERT(tick < TP_STEP_TICKS && level <= TP_MOST_PASS_LEVELS);
  uint32_t length = TP_STEP_TICKS >> level, end = (tick / length + 1) * length;
  bool is_sliver = end - tick < length / 4;
  return is_sliver && end < TP_STEP_TICKS ? end + length : end;
}

static tp_body_state state_of(const tp_body *body) {
  return (tp_body_state){body->center, body->rotation, body->velocity, body->spin};
}

static void set_state(tp_body *body, const tp_body_state *state) {
  body->center = state->center;
  body->rotation = state->rotation;
  body->velocity = state->velocity;
  body->spin = state->spin;
}

static bool cover_bodies(tp_schedule *schedule, uint32_t count) {
  if (count <= schedule->places.count) return true;
  if (!TP_RESERVE(schedule->places, count) || !TP_RESERVE(schedule->layers, count)) return false;
  size_t added = (count - schedule->places.count) * sizeof(uint32_t);
  memset(schedule->places.items + schedule->places.count, 0, added);
  memset(schedule->layers.items + schedule->places.count, 0, added);
  schedule->places.count = count;
  return true;
}

tp_body_progress *tp_schedule_enter(tp_schedule *schedule, const tp_step_context *step, uint32_t id) {
  const tp_body *body = tp_world_body(step->world, id);
  bool driven = body->kind != TP_BODY_DYNAMIC;
  tp_body_progress *progress = tp_schedule_find(schedule, id);
  if (progress && progress->driven == driven) return progress;
  if (!progress) {
    if (!cover_bodies(schedule, step->world->bodies.count)) return NULL;
    if (!TP_RESERVE(schedule->entries, (size_t)schedule->entries.count + 1)) return NULL;
    progress = &schedule->entries.items[schedule->entries.count++];
    schedule->places.items[id] = schedule->entries.count;
  }
  *progress = (tp_body_progress){.body = id, .from = state_of(body), .driven = driven, .drags = tp_own_drags(body)};
  schedule->layers.items[id] = 0;
  progress->start = driven ? 0 : schedule->tick;
  progress->end = driven ? TP_STEP_TICKS : schedule->tick;
  return progress;
}

bool tp_schedule_queue(tp_schedule *schedule, const tp_body_progress *progress) {
  TP_ASSERT(!progress->driven && progress->end >= schedule->tick);
  if (progress->end == TP_STEP_TICKS) return true;
  if (!TP_RESERVE(schedule->queue, (size_t)schedule->queue.count + 1)) return false;
  tp_appointment *heap = schedule->queue.items;
  uint32_t at = schedule->queue.count++;
  for (; at && heap[(at - 1) / 2].tick > progress->end; at = (at - 1) / 2) heap[at] = heap[(at - 1) / 2];
  heap[at] = (tp_appointment){progress->end, (uint32_t)(progress - schedule->entries.items)};
  return true;
}

static void drop_first(tp_schedule *schedule) {
  tp_appointment *heap = schedule->queue.items, last = heap[--schedule->queue.count];
  uint32_t at = 0, count = schedule->queue.count;
  for (uint32_t child = 1; child < count; child = 2 * at + 1) {
    child += child + 1 < count && heap[child + 1].tick < heap[child].tick;
    if (heap[child].tick >= last.tick) break;
    heap[at] = heap[child];
    at = child;
  }
  heap[at] = last;
}

// A body that was adopted has left its old appointment behind.
static bool has_appointment(tp_schedule *schedule) {
  for (; schedule->queue.count; drop_first(schedule))
    if (schedule->entries.items[schedule->queue.items[0].entry].end == schedule->queue.items[0].tick) return true;
  return false;
}

bool tp_schedule_advance(tp_schedule *schedule, uint32_t latest) {
  uint32_t next =
      has_appointment(schedule) && schedule->queue.items[0].tick < latest ? schedule->queue.items[0].tick : latest;
  if (next == TP_STEP_TICKS) return false;
  if (next > schedule->tick) schedule->tick = next;
  return true;
}

tp_body_progress *tp_schedule_take(tp_schedule *schedule) {
  if (!has_appointment(schedule) || schedule->queue.items[0].tick != schedule->tick) return NULL;
  tp_body_progress *progress = &schedule->entries.items[schedule->queue.items[0].entry];
  drop_first(schedule);
  return progress;
}

void tp_progress_record(const tp_schedule *schedule, tp_body_progress *progress, const tp_body *body, uint32_t end,
                        const tp_twist *shift, const tp_twist *velocity) {
  progress->start = schedule->tick;
  progress->end = end;
  progress->from = state_of(body);
  progress->shift = *shift;
  progress->last = *velocity;
}

// Within a pass of length T, at the share τ of it: x = τ Δx + (v₀ - v₁) τ (1 - τ) T / 2. It is exact for free flight.
static tp_twist shift_at(const tp_body_progress *progress, const tp_step_context *step, float share) {
  float bend = share * (1 - share) * tp_tick_seconds(step, progress->end - progress->start) / 2;
  return (tp_twist){.linear = tp_add_scaled(tp_scale(progress->shift.linear, share),
                                            tp_sub(progress->from.velocity, progress->last.linear), bend),
                    .angular = tp_add_scaled(tp_scale(progress->shift.angular, share),
                                             tp_sub(progress->from.spin, progress->last.angular), bend)};
}

static tp_vec3 shortened(tp_vec3 vector, float by) {
  float length = tp_length(vector);
  return length > by ? tp_scale(vector, 1 - by / length) : (tp_vec3){0};
}

// Joints bend a way more than that, which adds this times τ (1 - τ) to the velocity, and its integral to the shift. It
// is that of a steady turn, brought toward the cubic through both ends as far as Δx can be trusted: substeps of the
// angle φ make that too long by the share φ² / 6.
static tp_twist bulge_of(const tp_body_progress *progress, const tp_step_context *step, const tp_body *body) {
  float rate = 6 / tp_tick_seconds(step, progress->end - progress->start);
  tp_vec3 velocity = progress->from.velocity, spin = progress->from.spin;
  float angle = tp_length(spin) * step->step_seconds / tp_max(body->division.substeps, 1), doubt = 2 * angle * angle;
  tp_vec3 arc = tp_scale(tp_cross(tp_sub(progress->last.linear, velocity), progress->shift.angular), 0.5f);
  tp_vec3 linear = tp_add_scaled(tp_scale(progress->shift.linear, rate), tp_add(velocity, progress->last.linear), -3);
  tp_vec3 angular = tp_add_scaled(tp_scale(progress->shift.angular, rate), tp_add(spin, progress->last.angular), -3);
  return (tp_twist){.linear = tp_add(arc, shortened(tp_sub(linear, arc), doubt * tp_length(velocity))),
                    .angular = shortened(angular, doubt * tp_length(spin))};
}

static float share_at(const tp_body_progress *progress, uint32_t tick) {
  TP_ASSERT(progress->start <= tick && tick <= progress->end && progress->start < progress->end);
  return (float)(tick - progress->start) / (float)(progress->end - progress->start);
}

static void pose_driven(const tp_body_progress *progress, tp_body *body, const tp_step_context *step, uint32_t tick) {
  set_state(body, &progress->from);
  *body = tp_body_at_tick(body, step->step_seconds, tick);
  if (!body->on_path) return;
  tp_path_curve curve = tp_path_curve_at(body, progress->from.center, tick);
  body->center = tp_dadd(body->center, tp_widen(curve.shift));
  body->rotation =
      tp_quat_narrow(tp_dquat_mul(tp_dquat_from_turn(tp_widen(curve.turn)), tp_quat_widen(body->rotation)));
  body->velocity = tp_add(body->velocity, curve.velocity);
  body->spin = tp_add(body->spin, curve.spin);
}

void tp_progress_rewind(const tp_schedule *schedule, tp_body_progress *progress, const tp_step_context *step) {
  tp_body *body = tp_world_body(step->world, progress->body);
  if (progress->driven) {
    if (progress->posed != schedule->tick) pose_driven(progress, body, step, schedule->tick);
    progress->posed = schedule->tick;
    return;
  }
  TP_ASSERT(!progress->rewound);
  progress->ahead = state_of(body);
  progress->rewound = true;
  set_state(body, &progress->from);
  if (progress->start == schedule->tick) return;
  float share = share_at(progress, schedule->tick);
  tp_twist shift = shift_at(progress, step, share);
  body->velocity = tp_lerp(body->velocity, progress->last.linear, share);
  body->spin = tp_lerp(body->spin, progress->last.angular, share);
  if (body->joint_count && body->untouched) {
    tp_twist bulge = bulge_of(progress, step, body);
    float middle = share * (1 - share);
    float way = middle * (2 * share - 1) / 6 * tp_tick_seconds(step, progress->end - progress->start);
    body->velocity = tp_add_scaled(body->velocity, bulge.linear, middle);
    body->spin = tp_add_scaled(body->spin, bulge.angular, middle);
    shift.linear = tp_add_scaled(shift.linear, bulge.linear, way);
    shift.angular = tp_add_scaled(shift.angular, bulge.angular, way);
  }
  body->center = tp_dadd(body->center, tp_widen(shift.linear));
  tp_body_turn(body, shift.angular, tp_tick_seconds(step, schedule->tick - progress->start));
}

bool tp_schedule_renew(tp_schedule *schedule, const tp_step_context *step, uint32_t id) {
  tp_body *body = tp_world_body(step->world, id);
  body->on_path = false;
  body->coupled &= schedule->lockstep.tick == 0;
  if (body->kind == TP_BODY_DYNAMIC || !tp_world_is_awake(step->world, id) ||
      !(schedule->entries.count || schedule->tick))
    return true;
  tp_body_progress *progress = tp_schedule_enter(schedule, step, id);
  if (!progress) return false;
  tp_body start = tp_body_at_tick(body, -step->step_seconds, schedule->tick);
  progress->from = state_of(&start);
  progress->posed = schedule->tick;
  return true;
}

void tp_progress_restore(tp_body_progress *progress, tp_world *world) {
  if (progress->rewound) set_state(tp_world_body(world, progress->body), &progress->ahead);
  progress->rewound = false;
}

void tp_progress_adopt(const tp_schedule *schedule, tp_body_progress *progress, tp_world *world) {
  TP_ASSERT(progress->rewound);
  progress->rewound = false;
  progress->start = progress->end = schedule->tick;
  tp_body_outdate_contacts(tp_world_body(world, progress->body));
  world->guards.taken_back++;
}

tp_twist tp_progress_velocity(const tp_schedule *schedule, const tp_body_progress *progress,
                              const tp_step_context *step, uint32_t until) {
  const tp_body *body = tp_world_body(step->world, progress->body);
  if (progress->end <= schedule->tick) return (tp_twist){.linear = body->velocity, .angular = body->spin};
  // The mean over an interval is the slope of the parabola at its middle.
  float middle =
      (share_at(progress, schedule->tick) + share_at(progress, until < progress->end ? until : progress->end)) / 2;
  float rate = 1 / tp_tick_seconds(step, progress->end - progress->start);
  return (tp_twist){.linear = tp_add_scaled(tp_scale(progress->shift.linear, rate),
                                            tp_sub(progress->from.velocity, progress->last.linear), 0.5f - middle),
                    .angular = tp_add_scaled(tp_scale(progress->shift.angular, rate),
                                             tp_sub(progress->from.spin, progress->last.angular), 0.5f - middle)};
}

void tp_schedule_close(tp_schedule *schedule, tp_world *world) {
  for (const tp_body_progress *each = schedule->entries.items; each < schedule->entries.items + schedule->entries.count;
       each++) {
    tp_body *body = tp_world_body(world, each->body);
    if (each->driven && body->kind != TP_BODY_DYNAMIC) set_state(body, &each->from);
    schedule->places.items[each->body] = schedule->layers.items[each->body] = 0;
  }
  schedule->entries.count = schedule->queue.count = schedule->tick = 0;
  schedule->lockstep = (tp_lockstep){0};
}
