// Spring networks in a step.
#include "solver/model/change.h"
#include "solver/points/network/attachments.h"
#include "solver/types/spring_network/spring_network.h"

// Those that follow it are fetched meanwhile.
static tp_spring_network *moving_at(const tp_spring_networks *all, uint32_t index, tp_network_part part) {
  tp_spring_network *const *moving = all->moving.items;
  uint32_t count = all->moving.count;
  if (index + 3 < count) tp_network_fetch_head(&moving[index + 3]->core);
  if (index + 2 < count) tp_network_fetch_nodes(&moving[index + 2]->core, part);
  if (index + 1 < count && part == TP_NETWORK_SPRINGS) tp_network_fetch_springs(&moving[index + 1]->core, all->motion);
  return moving[index];
}

#define EACH_MOVING(all, network, part) \
  for (uint32_t at_ = 0; at_ < (all)->moving.count; at_++) \
    for (tp_spring_network *network = moving_at(all, at_, part); network; network = NULL)

#define EACH_ATTACHED(all, network) \
  for (tp_spring_network *network = (all)->first_attached; network; network = network->next_attached)

// Lists the networks that have a dynamic clone among those bodies. They do not act on each other, so their order does
// not matter. False when memory runs out.
static bool find_moving(tp_spring_networks *all, const tp_world *world, const uint32_t *bodies, uint32_t count) {
  all->moving.count = 0;
  all->search++;
  for (uint32_t i = 0; i < count; i++) {
    const tp_body *body = tp_world_body(world, bodies[i]);
    if (!(body->properties->spring_substep > 0) || body->kind != TP_BODY_DYNAMIC) continue;
    tp_spring_network *network = (tp_spring_network *)body->properties->owner;
    if (network->search != all->search && !TP_PUSH(all->moving, network)) return false;
    network->search = all->search;
  }
  return true;
}

static void collide(void *state, tp_scene_context *scene, const tp_step_context *step) {
  (void)scene;
  tp_spring_networks *all = state;
  step->world->out_of_memory |= !find_moving(all, step->world, step->world->awake.items, step->world->awake.count);
  EACH_MOVING(all, network, TP_NETWORK_NODES) tp_network_link(&network->core, step->world);
  EACH_ATTACHED(all, network) tp_spring_network_follow_meshes(network, step);
}

static bool ask(void *state, const tp_step_context *round, const tp_motion *motion) {
  tp_spring_networks *all = state;
  if (!find_moving(all, round->world, round->bodies, round->moving_count)) return false;
  EACH_MOVING(all, network, TP_NETWORK_ROWS) {
    if (tp_network_read_kinds(&network->core, round->world)) tp_spring_network_tune(network);
    tp_network_ask(&network->core, round, motion);
  }
  return true;
}

static bool begin(void *state, const tp_step_context *pass, tp_motion *motion) {
  tp_spring_networks *all = state;
  all->pass = pass;
  all->motion = motion;
  all->substep = 0;
  if (!find_moving(all, pass->world, pass->bodies, pass->moving_count)) return false;
  EACH_MOVING(all, network, TP_NETWORK_ROWS) tp_network_begin(&network->core, pass, motion);
  return true;
}

static void accelerate(void *state) {
  const tp_spring_networks *all = state;
  EACH_MOVING(all, network, TP_NETWORK_SPRINGS)
  tp_network_accelerate(&network->core, all->pass, all->motion, all->substep);
}

static void hold(const tp_spring_networks *all, bool relaxes) {
  EACH_ATTACHED(all, network) {
    tp_network_push_attachments(&network->core, network->attachments.items, network->attachments.count, all->pass,
                                all->motion, all->substep, relaxes);
  }
}

static void push(void *state) { hold(state, false); }

static void relax(void *state) {
  hold(state, true);
  ((tp_spring_networks *)state)->substep++;
}

static void end(void *state) {
  tp_spring_networks *all = state;
  EACH_MOVING(all, network, TP_NETWORK_NODES) {
    tp_network_end(&network->core, all->pass, all->motion);
    if (network->core.springs.tore) all->pass->world->out_of_memory |= !TP_PUSH(all->torn, network);
  }
}

static void follow_nudges(void *state, const tp_step_context *step, const tp_vec3 *nudges) {
  tp_spring_networks *all = state;
  tp_world *world = step->world;
  world->out_of_memory |= !find_moving(all, world, world->awake.items, world->awake.count);
  EACH_MOVING(all, network, TP_NETWORK_NODES)
  tp_network_follow_nudges(&network->core, world, nudges, network->attachments.count > 0);
}

static void finish(void *state, tp_scene_context *scene, const tp_step_context *step) {
  (void)scene, (void)step;
  tp_spring_networks *all = state;
  if (all->torn.count) qsort((void *)all->torn.items, all->torn.count, sizeof(tp_object *), tp_compare_serials);
  for (uint32_t i = 0; i < all->torn.count; i++) tp_spring_network_tell_tears(all->torn.items[i]);
  all->torn.count = 0;
}

static void release(void *state) {
  TP_RELEASE(((tp_spring_networks *)state)->moving);
  TP_RELEASE(((tp_spring_networks *)state)->torn);
}

const tp_system tp_spring_network_system = {.size = sizeof(tp_spring_networks),
                                            .release = release,
                                            .collide = collide,
                                            .substep_hooks = {.ask = ask,
                                                              .begin = begin,
                                                              .accelerate = accelerate,
                                                              .push = push,
                                                              .relax = relax,
                                                              .end = end,
                                                              .follow_nudges = follow_nudges},
                                            .finish = finish};
