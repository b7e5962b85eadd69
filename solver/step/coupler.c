#include "solver/step/coupler.h"

#include "solver/core/cancel.h"
#include "solver/rigid/path.h"

#include <string.h>

typedef struct tp_coupled_body {
  tp_twist shift; // before the present pass
  tp_body other;  // than the world has: the body at the step's start, unless the solver is running
  uint32_t id;
} tp_coupled_body;

#define EACH_BODY(coupler, each) \
  for (tp_coupled_body *each = (coupler)->bodies.items; each < (coupler)->bodies.items + (coupler)->bodies.count; \
       each++)

void tp_coupler_free(tp_coupler *coupler) {
  tp_motion_free(&coupler->motion);
  TP_RELEASE(coupler->seated);
  TP_RELEASE(coupler->slots);
  TP_RELEASE(coupler->bodies);
}

// Goes from the step's view of the world to the solver's, or back.
static void change_view(tp_coupler *coupler) {
  tp_world *world = coupler->step.world;
  tp_indices slots = world->slots;
  world->slots = coupler->slots;
  coupler->slots = slots;
  EACH_BODY(coupler, each) {
    tp_body *body = tp_world_body(world, each->id);
    tp_body present = *body;
    *body = each->other;
    each->other = present;
  }
}

static void call(tp_coupler *coupler, void (*hook)(void *context)) {
  change_view(coupler);
  hook(coupler->solver.context);
  change_view(coupler);
}

// A cluster that splits gets another solid. The solver looks only at the parts that it has found.
static const tp_solid *lasting_solid(tp_coupler *coupler, const tp_solid *solid) {
  if (!solid->elements) return solid;
  tp_solid *copy = TP_NEW(&coupler->solids, tp_solid, 1);
  tp_part *parts = TP_NEW(&coupler->solids, tp_part, solid->collider.part_count);
  if (!copy || !parts) return NULL;
  memcpy(parts, solid->collider.parts, solid->collider.part_count * sizeof *parts);
  *copy = (tp_solid){.collider = solid->collider, .center = solid->center, .margin = solid->margin};
  copy->collider.parts = parts;
  copy->collider.tree = NULL;
  return copy;
}

// What is driven goes its way over the whole step, as it does for the solver in any other.
static bool list_bodies(tp_coupler *coupler, const tp_world *world) {
  for (uint32_t i = 0; i < world->coupled.count; i++) {
    uint32_t id = world->coupled.items[i];
    const tp_body *body = tp_world_body(world, id);
    tp_body start = *body;
    if (body->on_path)
      tp_path_velocities(body->properties->path, body->center, 0, TP_STEP_TICKS, &start.velocity, &start.spin);
    if (!TP_PUSH(coupler->bodies, (tp_coupled_body){.other = start, .id = id})) return false;
    if (!tp_world_is_awake(world, id)) continue;
    if (!TP_PUSH(coupler->seated, id)) return false;
    coupler->slots.items[id] = coupler->seated.count;
  }
  return true;
}

static bool begin_solver(tp_coupler *coupler) {
  tp_step_context *step = &coupler->step;
  const tp_world *world = step->world;
  if (!TP_RESERVE(coupler->slots, world->bodies.count)) return false;
  coupler->slots.count = world->bodies.count;
  memset(coupler->slots.items, 0, world->bodies.count * sizeof *coupler->slots.items);
  coupler->bodies.count = coupler->seated.count = 0;
  if (!list_bodies(coupler, world)) return false;
  step->bodies = coupler->seated.items;
  step->body_count = step->moving_count = coupler->seated.count;
  step->contact_count = 0;
  change_view(coupler);
  bool begun = tp_motion_begin(step, &coupler->motion);
  change_view(coupler);
  EACH_BODY(coupler, each) {
    uint32_t own = coupler->slots.items[each->id], slot = world->slots.items[each->id];
    if (!begun || !own || !tp_step_moves(coupler->pass, each->id)) continue;
    coupler->motion.accelerations[own] = coupler->pass_motion->accelerations[slot];
    coupler->motion.velocities[own] = coupler->pass_motion->velocities[slot];
  }
  change_view(coupler);
  begun = begun && coupler->solver.begin(coupler->solver.context, step, &coupler->motion);
  change_view(coupler);
  EACH_BODY(coupler, each) {
    each->other.solid = lasting_solid(coupler, each->other.solid);
    begun = begun && each->other.solid;
  }
  if (begun) coupler->substeps_left = step->substeps;
  return begun;
}

static bool begin(void *context, const tp_step_context *pass, tp_motion *motion) {
  tp_coupler *coupler = context;
  coupler->pass = pass;
  coupler->pass_motion = motion;
  coupler->pass_substeps = 0;
  if (pass->start == 0) return begin_solver(coupler);
  EACH_BODY(coupler, each) each->shift = coupler->motion.shifts[coupler->slots.items[each->id]];
  return true;
}

// The body's slot in the pass, if both that and the solver move it; else 0.
static uint32_t shared_slot(const tp_coupler *coupler, uint32_t id) {
  bool is_shared = coupler->pass && tp_world_body(coupler->step.world, id)->coupled && tp_step_moves(coupler->pass, id);
  return is_shared ? coupler->step.world->slots.items[id] : 0;
}

static tp_twist plus(const tp_twist *twist, const tp_twist *other, float factor) {
  return (tp_twist){.linear = tp_add_scaled(twist->linear, other->linear, factor),
                    .angular = tp_add_scaled(twist->angular, other->angular, factor)};
}

static void take_rows(tp_coupler *coupler) {
  tp_motion *own = &coupler->motion;
  const tp_motion *theirs = coupler->pass_motion;
  EACH_BODY(coupler, each) {
    uint32_t from = shared_slot(coupler, each->id), to = coupler->slots.items[each->id];
    if (!from) continue;
    own->velocities[to] = theirs->velocities[from];
    own->unconstrained[to] = theirs->unconstrained[from];
    own->shifts[to] = plus(&each->shift, &theirs->shifts[from], 1);
    own->solver_bodies.items[to] = theirs->solver_bodies.items[from];
  }
}

// A body that the pass does not move keeps its velocity for the substep.
static void run_substep(tp_coupler *coupler) {
  tp_motion *own = &coupler->motion, *theirs = coupler->pass_motion;
  take_rows(coupler);
  call(coupler, coupler->solver.push);
  coupler->substeps_left--;
  EACH_BODY(coupler, each) {
    uint32_t from = coupler->slots.items[each->id], to = shared_slot(coupler, each->id);
    if (!to) {
      own->shifts[from] = plus(&own->shifts[from], &own->velocities[from], coupler->step.substep_seconds);
      continue;
    }
    theirs->velocities[to] = own->velocities[from];
    theirs->unconstrained[to] = own->unconstrained[from];
    theirs->shifts[to] = plus(&own->shifts[from], &each->shift, -1);
  }
}

static void push(void *context) {
  tp_coupler *coupler = context;
  const tp_step_context *pass = coupler->pass, *step = &coupler->step;
  float middle = pass->start + ((float)coupler->pass_substeps++ + 0.5f) * pass->substep_seconds;
  if (coupler->substeps_left && middle > (float)(step->substeps - coupler->substeps_left) * step->substep_seconds)
    run_substep(coupler);
}

static void relax(void *context) {
  tp_coupler *coupler = context;
  take_rows(coupler);
  call(coupler, coupler->solver.relax);
}

tp_substep_hooks tp_coupler_wrap(tp_coupler *coupler, const tp_substep_hooks *solver, const tp_step_context *whole) {
  if (whole->start == 0) coupler->step = *whole;
  coupler->solver = *solver;
  return (tp_substep_hooks){coupler, solver->couple, .begin = begin, .push = push, .relax = relax};
}

void tp_coupler_end(tp_coupler *coupler) {
  coupler->pass = NULL;
  while (coupler->substeps_left && !coupler->step.world->out_of_memory && !tp_cancelled(1)) {
    run_substep(coupler);
    relax(coupler);
  }
  coupler->substeps_left = 0;
  tp_arena_free(&coupler->solids);
}
