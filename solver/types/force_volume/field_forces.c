#include "solver/types/force_volume/field_forces.h"

#include "solver/types/force_volume/force_volume.h"

enum { BODIES_PER_TASK = 64 };

void tp_field_forces_free(tp_field_forces *forces) {
  free((void *)forces->varying.items);
  free(forces->notes.items);
}

size_t tp_field_forces_bytes(const tp_field_forces *forces) {
  return TP_BYTES(forces->varying) + TP_BYTES(forces->notes);
}

typedef struct field_job {
  const tp_field_forces *forces;
  const tp_force_volume *volume; // NULL for all that vary
  const tp_step_context *pass;
  tp_motion *motion;
} field_job;

static tp_field_span span_of(const tp_step_context *pass) {
  return (tp_field_span){pass->start / pass->step_seconds, (pass->start + pass->seconds) / pass->step_seconds};
}

static void add_influence(const tp_force_volume *volume, const tp_step_context *pass, const tp_body *body,
                          tp_influence *sum) {
  if (tp_force_volume_acts_on(volume, body))
    tp_field_act(volume->field, pass->world, span_of(pass), body->center, tp_scale(body->velocity, pass->seconds), sum,
                 NULL);
}

static tp_influence noted(const tp_field_forces *forces, uint32_t id) {
  const tp_field_note *note = &forces->notes.items[id];
  return note->stamp == forces->stamp ? note->influence : (tp_influence){0};
}

static void act_on_bodies(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  const field_job *at = context;
  const tp_world *world = at->pass->world;
  for (uint32_t slot = begin + 1; slot <= end; slot++) {
    uint32_t id = world->awake.items[slot - 1];
    tp_influence influence = {0};
    add_influence(at->volume, at->pass, tp_world_body(world, id), &influence);
    tp_motion_accelerate(at->motion, world, id, influence.acceleration, (tp_vec3){0});
    tp_motion_add_drags(at->motion, slot, influence.drag, 0);
    if (!tp_field_varies(at->volume->field)) continue;
    tp_influence sum = noted(at->forces, id);
    sum = (tp_influence){tp_add(sum.acceleration, influence.acceleration), sum.drag + influence.drag};
    at->forces->notes.items[id] = (tp_field_note){sum, at->forces->stamp};
  }
}

bool tp_field_forces_add(tp_field_forces *forces, const tp_force_volume *volume, const tp_step_context *step,
                         tp_motion *motion) {
  if (tp_field_varies(volume->field)) {
    forces->stamp += !forces->varying.count;
    if (!TP_RESERVE(forces->notes, step->world->bodies.count) || !TP_PUSH(forces->varying, volume)) return false;
    while (forces->notes.count < step->world->bodies.count) forces->notes.items[forces->notes.count++].stamp = 0;
  }
  tp_parallel_for(step->tasks, act_on_bodies, &(field_job){forces, volume, step, motion}, step->world->awake.count,
                  BODIES_PER_TASK);
  return true;
}

static void ask_for_bodies(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  const field_job *at = context;
  const tp_step_context *round = at->pass;
  for (uint32_t i = begin; i < end; i++) {
    tp_body *body = tp_world_body(round->world, round->bodies[i]);
    float pace = 0;
    for (uint32_t k = 0; k < at->forces->varying.count; k++) {
      const tp_force_volume *volume = at->forces->varying.items[k];
      if (tp_force_volume_acts_on(volume, body))
        pace = tp_max(pace, tp_field_pace(volume->field, span_of(round), body, round->seconds));
    }
    if (pace * round->step_seconds > 1 && tp_force_volume_may_renew(body)) tp_body_ask(body, 1 / pace, 0);
  }
}

void tp_field_forces_ask(const tp_field_forces *forces, const tp_step_context *round) {
  if (forces->varying.count && round->most_substeps > round->least_substeps)
    tp_parallel_for(round->tasks, ask_for_bodies, &(field_job){forces, NULL, round, NULL}, round->moving_count,
                    BODIES_PER_TASK);
}

static void renew_for_bodies(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  const field_job *at = context;
  const tp_field_forces *forces = at->forces;
  for (uint32_t slot = begin + 1; slot <= end; slot++) {
    uint32_t id = at->pass->bodies[slot - 1];
    const tp_body *body = tp_world_body(at->pass->world, id);
    if (!tp_force_volume_may_renew(body)) continue;
    tp_influence now = {0}, held = noted(forces, id);
    for (uint32_t i = 0; i < forces->varying.count; i++) add_influence(forces->varying.items[i], at->pass, body, &now);
    tp_motion_accelerate(at->motion, at->pass->world, id, tp_sub(now.acceleration, held.acceleration), (tp_vec3){0});
    tp_motion_add_drags(at->motion, slot, now.drag - held.drag, 0);
  }
}

void tp_field_forces_renew(const tp_field_forces *forces, const tp_step_context *pass, tp_motion *motion) {
  if (forces->varying.count && pass->seconds < pass->step_seconds)
    tp_parallel_for(pass->tasks, renew_for_bodies, &(field_job){forces, NULL, pass, motion}, pass->moving_count,
                    BODIES_PER_TASK);
}
