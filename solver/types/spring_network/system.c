// Lattices in a step.
#include "solver/types/spring_network/spring_network.h"

enum { ROUNDS = 4 };

#define EACH_LATTICE(state, lattice) \
  for (tp_lattice *lattice = ((tp_lattices *)(state))->first; lattice; lattice = lattice->next)

static bool has_awake(const tp_lattice *lattice) {
  for (uint32_t i = 0; i < lattice->troupe.members.count; i++)
    if (tp_world_is_awake(tp_troupe_world(&lattice->troupe), lattice->troupe.members.items[i].body)) return true;
  return false;
}

// Such clones act on each other also across pins and tears, where no link has them sleep and wake together.
static bool acts_as_one(const tp_lattice *lattice) { return lattice->bends || lattice->conserves || lattice->presses; }

static void collide(void *state, tp_stage *stage, const tp_pass *pass) {
  (void)stage;
  EACH_LATTICE(state, lattice) {
    if (!acts_as_one(lattice) || !has_awake(lattice)) continue;
    for (uint32_t i = 0; i < lattice->troupe.members.count; i++) {
      uint32_t id = lattice->troupe.members.items[i].body;
      if (tp_world_body(pass->world, id)->kind == TP_BODY_DYNAMIC && !tp_world_is_awake(pass->world, id))
        tp_world_wake(pass->world, id);
    }
  }
}

static bool begin(void *state, const tp_pass *pass, tp_motion *motion) {
  tp_lattices *all = state;
  all->pass = pass;
  all->substep = 0;
  all->rows.motion = motion;
  all->rows.seconds = pass->substep_seconds;
  EACH_LATTICE(state, lattice) {
    lattice->awake = has_awake(lattice);
    for (uint32_t i = 0; i < lattice->ties.count; i++) {
      uint32_t body = lattice->ties.items[i].body;
      lattice->awake |= body != TP_NONE && tp_world_is_awake(pass->world, body);
    }
    if (!lattice->awake) continue;
    tp_lattice_follow_meshes(lattice, pass);
    tp_lattice_brace(lattice, &all->rows, pass->world);
  }
  return true;
}

static void locate(tp_lattice *lattice, const tp_world *world, const tp_motion *motion) {
  for (uint32_t i = 0; i < lattice->clones.count; i++) {
    tp_clone *clone = &lattice->clones.items[i];
    uint32_t id = lattice->troupe.members.items[i].body;
    const tp_body *body = tp_world_body(world, id);
    tp_transform frame = tp_body_frame(world, motion, id, body->center);
    clone->absent = body->kind == TP_BODY_ABSENT;
    clone->slot = world->slots.items[id];
    clone->at = tp_dadd(body->center, tp_widen(frame.position));
    clone->turn = tp_quat_mul(frame.rotation, tp_quat_inverse(tp_quat_narrow(clone->rest.rotation)));
  }
}

static void converge(tp_lattice *lattice, tp_rows *rows) {
  if (lattice->conserves) tp_lattice_conserve(lattice, rows->motion);
  tp_rows_converge(rows);
  if (lattice->conserves) tp_lattice_conserve(lattice, rows->motion);
  if (tp_lattice_steady(lattice, rows) || lattice->conserves) tp_rows_converge(rows);
}

static void solve(tp_lattices *all, tp_lattice *lattice) {
  tp_rows *rows = &all->rows;
  rows->rows.count = rows->terms.count = rows->curves.count = 0;
  rows->failed = false;
  locate(lattice, all->pass->world, rows->motion);
  if (lattice->presses) tp_lattice_add_pressure(lattice, rows);
  if (lattice->conserves) tp_lattice_add_conservation(lattice, rows);
  if (lattice->bends) tp_lattice_add_flexion(lattice, rows);
  tp_lattice_add_springs(lattice, rows);
  tp_lattice_add_ties(lattice, rows, all->pass, all->substep);
  bool accurate = tp_lattice_parameters_of(lattice)->accurate;
  if (accurate) converge(lattice, rows);
  for (uint32_t round = 0; !accurate && round < ROUNDS; round++) {
    if (round == ROUNDS / 2) tp_lattice_steady(lattice, rows);
    if (lattice->conserves) tp_lattice_conserve(lattice, rows->motion);
    tp_rows_sweep(rows);
  }
  all->pass->world->out_of_memory |= rows->failed;
}

static void push(void *state) {
  EACH_LATTICE(state, lattice) if (lattice->awake) solve(state, lattice);
  ((tp_lattices *)state)->substep++;
}

static void share_rest(const tp_lattice *lattice) {
  uint32_t least = TP_LONG_REST;
  for (int sweep = 0; sweep < 2; sweep++)
    for (uint32_t i = 0; i < lattice->troupe.members.count; i++) {
      tp_body *body = tp_troupe_body(&lattice->troupe, i);
      if (body->kind != TP_BODY_DYNAMIC) continue;
      if (body->rest_steps < least) least = body->rest_steps;
      body->rest_steps = least;
    }
}

static void finish(void *state, tp_stage *stage, const tp_pass *pass) {
  (void)stage, (void)pass;
  EACH_LATTICE(state, lattice) {
    if (lattice->awake) tp_lattice_tear(lattice);
    if (lattice->awake && acts_as_one(lattice)) share_rest(lattice);
  }
}

static void release(void *state) { tp_rows_free(&((tp_lattices *)state)->rows); }
static size_t bytes(const void *state) { return tp_rows_bytes(&((const tp_lattices *)state)->rows); }

const tp_system tp_lattice_system = {.size = sizeof(tp_lattices),
                                     .release = release,
                                     .bytes = bytes,
                                     .collide = collide,
                                     .partner = {.begin = begin, .push = push},
                                     .finish = finish};
