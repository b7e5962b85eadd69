// Spring networks in a step.
#include "solver/types/spring_network/spring_network.h"

enum { ROUNDS = 4 };

#define EACH_NETWORK(state, network) \
  for (tp_spring_network *network = ((tp_spring_networks *)(state))->first; network; network = network->next)

static bool has_awake(const tp_spring_network *network) {
  for (uint32_t i = 0; i < network->body_group.elements.count; i++)
    if (tp_world_is_awake(tp_body_group_world(&network->body_group), network->body_group.elements.items[i].body))
      return true;
  return false;
}

// Such clones act on each other also across pins and tears, where no link has them sleep and wake together.
static bool acts_as_one(const tp_spring_network *network) {
  return network->bends || network->conserves || network->presses;
}

static void collide(void *state, tp_scene_context *scene, const tp_step_context *step) {
  (void)scene;
  EACH_NETWORK(state, network) {
    if (!acts_as_one(network) || !has_awake(network)) continue;
    for (uint32_t i = 0; i < network->body_group.elements.count; i++) {
      uint32_t id = network->body_group.elements.items[i].body;
      if (tp_world_body(step->world, id)->kind == TP_BODY_DYNAMIC && !tp_world_is_awake(step->world, id))
        tp_world_wake(step->world, id);
    }
  }
}

static void couple(void *state, const tp_step_context *step) {
  EACH_NETWORK(state, network) {
    for (uint32_t i = 0; i < network->body_group.elements.count; i++)
      tp_world_couple(step->world, network->body_group.elements.items[i].body);
    for (uint32_t i = 0; i < network->attachments.count; i++)
      tp_world_couple(step->world, network->attachments.items[i].body);
  }
}

static bool begin(void *state, const tp_step_context *step, tp_motion *motion) {
  tp_spring_networks *all = state;
  all->step = step;
  all->substep = 0;
  all->rows.motion = motion;
  all->rows.seconds = step->substep_seconds;
  EACH_NETWORK(state, network) {
    network->awake = has_awake(network);
    for (uint32_t i = 0; i < network->attachments.count; i++) {
      uint32_t body = network->attachments.items[i].body;
      network->awake |= body != TP_NONE && tp_world_is_awake(step->world, body);
    }
    if (!network->awake) continue;
    tp_spring_network_follow_meshes(network, step);
    tp_spring_network_raise_inertia(network, &all->rows, step->world);
  }
  return true;
}

static void locate(tp_spring_network *network, const tp_world *world, const tp_motion *motion) {
  for (uint32_t i = 0; i < network->clones.count; i++) {
    tp_clone *clone = &network->clones.items[i];
    uint32_t id = network->body_group.elements.items[i].body;
    const tp_body *body = tp_world_body(world, id);
    tp_transform frame = tp_body_frame(world, motion, id, body->center);
    clone->absent = body->kind == TP_BODY_ABSENT;
    clone->slot = world->slots.items[id];
    clone->at = tp_dadd(body->center, tp_widen(frame.position));
    clone->turn = tp_quat_mul(frame.rotation, tp_quat_inverse(tp_quat_narrow(clone->rest.rotation)));
  }
}

static void converge(tp_spring_network *network, tp_rows *rows) {
  if (network->conserves) tp_spring_network_conserve(network, rows->motion);
  tp_rows_converge(rows);
  if (network->conserves) tp_spring_network_conserve(network, rows->motion);
  if (tp_spring_network_add_geometric_stiffness(network, rows) || network->conserves) tp_rows_converge(rows);
}

static void solve(tp_spring_networks *all, tp_spring_network *network) {
  tp_rows *rows = &all->rows;
  rows->rows.count = rows->terms.count = rows->curves.count = 0;
  rows->failed = false;
  locate(network, all->step->world, rows->motion);
  if (network->presses) tp_spring_network_add_pressure(network, rows);
  if (network->conserves) tp_spring_network_add_conservation(network, rows);
  if (network->bends) tp_spring_network_add_flexion(network, rows);
  tp_spring_network_add_springs(network, rows);
  tp_spring_network_add_attachments(network, rows, all->step, all->substep);
  bool accurate = tp_spring_network_parameters_of(network)->accurate;
  if (accurate) converge(network, rows);
  for (uint32_t round = 0; !accurate && round < ROUNDS; round++) {
    if (round == ROUNDS / 2) tp_spring_network_add_geometric_stiffness(network, rows);
    if (network->conserves) tp_spring_network_conserve(network, rows->motion);
    tp_rows_sweep(rows);
  }
  all->step->world->out_of_memory |= rows->failed;
}

static void push(void *state) {
  EACH_NETWORK(state, network) if (network->awake) solve(state, network);
  ((tp_spring_networks *)state)->substep++;
}

static void share_rest(const tp_spring_network *network) {
  uint32_t least = TP_LONG_REST;
  for (int sweep = 0; sweep < 2; sweep++)
    for (uint32_t i = 0; i < network->body_group.elements.count; i++) {
      tp_body *body = tp_body_group_body(&network->body_group, i);
      if (body->kind != TP_BODY_DYNAMIC) continue;
      if (body->rest_steps < least) least = body->rest_steps;
      body->rest_steps = least;
    }
}

static void finish(void *state, tp_scene_context *scene, const tp_step_context *step) {
  (void)scene, (void)step;
  EACH_NETWORK(state, network) {
    if (network->awake) tp_spring_network_tear(network);
    if (network->awake && acts_as_one(network)) share_rest(network);
  }
}

static void release(void *state) { tp_rows_free(&((tp_spring_networks *)state)->rows); }
static size_t bytes(const void *state) { return tp_rows_bytes(&((const tp_spring_networks *)state)->rows); }

const tp_system tp_spring_network_system = {.size = sizeof(tp_spring_networks),
                                            .release = release,
                                            .bytes = bytes,
                                            .collide = collide,
                                            .substep_hooks = {.couple = couple, .begin = begin, .push = push},
                                            .finish = finish};
