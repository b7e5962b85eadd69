#include "solver/step/seating.h"

static bool seat_guest(tp_indices *bodies, tp_world *world, uint32_t id) {
  if (world->slots.items[id] || !tp_world_is_awake(world, id)) return true;
  if (!TP_PUSH(*bodies, id)) return false;
  world->slots.items[id] = bodies->count;
  return true;
}

bool tp_seat_bodies(tp_step_context *step, tp_indices *bodies, tp_indices *contacts, const tp_islands *islands,
                    const uint32_t *chosen, uint32_t edge_count) {
  step->moving_count = bodies->count;
  for (uint32_t i = 0; i < bodies->count; i++) step->world->slots.items[bodies->items[i]] = i + 1;
  if (!TP_RESERVE(*contacts, edge_count)) return false;
  contacts->count = 0;
  for (uint32_t i = 0; i < edge_count; i++) {
    const tp_island_edge *edge = &islands->edges.items[chosen ? chosen[i] : i];
    if (!seat_guest(bodies, step->world, edge->bodies[0]) || !seat_guest(bodies, step->world, edge->bodies[1]))
      return false;
    if (edge->contact != TP_NONE) contacts->items[contacts->count++] = edge->contact;
  }
  step->bodies = bodies->items;
  step->body_count = bodies->count;
  step->contacts = contacts->items;
  step->contact_count = contacts->count;
  return true;
}

bool tp_seat_all(tp_step_context *step, tp_indices *bodies) {
  for (uint32_t i = 0; i < step->world->awake.count; i++)
    if (!seat_guest(bodies, step->world, step->world->awake.items[i])) return false;
  step->bodies = bodies->items;
  step->body_count = bodies->count;
  return true;
}

void tp_unseat_bodies(const tp_indices *bodies, tp_world *world) {
  for (uint32_t i = 0; i < bodies->count; i++) world->slots.items[bodies->items[i]] = 0;
}

void tp_drive_guests(const tp_step_context *step, tp_motion *motion, const tp_schedule *schedule, uint32_t end) {
  for (uint32_t slot = step->moving_count + 1; schedule->entries.count && slot <= step->body_count; slot++) {
    const tp_body_progress *progress = tp_schedule_find(schedule, step->bodies[slot - 1]);
    if (!progress || progress->driven) continue;
    tp_twist velocity = tp_progress_velocity(schedule, progress, step, end);
    tp_motion_drive(motion, slot, velocity.linear, velocity.angular);
  }
}

bool tp_fill_rows(const tp_step_context *step, tp_motion *motion, const tp_schedule *schedule) {
  if (!tp_motion_begin(step, motion)) return false;
  for (uint32_t slot = 1; slot <= step->moving_count; slot++) {
    const tp_body_progress *progress = tp_schedule_find(schedule, step->bodies[slot - 1]);
    tp_twist *acceleration = &motion->accelerations[slot];
    acceleration->linear = tp_add(acceleration->linear, progress->extra.linear);
    acceleration->angular = tp_add(acceleration->angular, progress->extra.angular);
    motion->drags[slot] = progress->drags;
  }
  tp_drive_guests(step, motion, schedule, schedule->tick);
  return true;
}

bool tp_keep_extras(const tp_step_context *step, const tp_motion *motion, tp_schedule *schedule) {
  for (uint32_t slot = 1; slot <= step->body_count; slot++) {
    const tp_body *body = tp_world_body(step->world, step->bodies[slot - 1]);
    if (body->kind != TP_BODY_DYNAMIC) continue;
    tp_body_progress *progress = tp_schedule_enter(schedule, step, step->bodies[slot - 1]);
    if (!progress) return false;
    tp_twist steady = tp_steady_acceleration(body, &motion->solver_bodies.items[slot], step->gravity);
    progress->extra = (tp_twist){.linear = tp_sub(motion->accelerations[slot].linear, steady.linear),
                                 .angular = tp_sub(motion->accelerations[slot].angular, steady.angular)};
    progress->drags = motion->drags[slot];
  }
  return true;
}
