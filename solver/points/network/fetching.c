// In a crowd of small networks each lies in many short arrays, which the processor cannot foresee.
#include "solver/points/network/network.h"

#include "solver/points/fetch.h"

void tp_network_fetch_head(const tp_network *network) {
  const char *start = (const char *)network;
  tp_fetch(start, offsetof(tp_network, set.working));
  tp_fetch(start + offsetof(tp_network, springs), sizeof *network - offsetof(tp_network, springs));
}

void tp_network_fetch_nodes(const tp_network *network, tp_network_part part) {
  const tp_point_set *set = &network->set;
  TP_FETCH(network->nodes.items, set->count);
  TP_FETCH(set->flags, set->count);
  if (part == TP_NETWORK_NODES) return;
  TP_FETCH(&network->properties->spring_substep, 1);
  TP_FETCH(&network->properties->locked_position, 1);
  TP_FETCH(network->springs.layout, 1);
  TP_FETCH(network->rotations.layout, 1);
  TP_FETCH(set->rows, set->count + 1);
  TP_FETCH(set->previous, set->count + 1);
  TP_FETCH(set->starts, set->count);
  TP_FETCH(set->masses, set->count);
  TP_FETCH(set->impulses, set->count + 1);
  if (part == TP_NETWORK_SPRINGS) TP_FETCH(set->velocities, set->count);
  if (!(network->rotations.rate > 0)) return;
  TP_FETCH(network->rotations.turns.items, set->count + 1);
  TP_FETCH(network->rotations.spins.items, set->count + 1);
  TP_FETCH(network->rotations.torques.items, set->count + 1);
}

static inline __attribute__((always_inline)) void fetch_layout(const tp_spring_layout *layout) {
  TP_FETCH(layout->colors, layout->color_count);
  TP_FETCH(layout->points, layout->batch_count);
}

void tp_network_fetch_springs(const tp_network *network, const tp_motion *motion) {
  enum { MOST_NODES = 32 };
  for (uint32_t i = 0; i < network->set.count && i < MOST_NODES; i++) {
    uint32_t slot = network->nodes.items[i].slot;
    TP_FETCH(motion->solver_bodies.items + slot, 1);
    TP_FETCH(motion->velocities + slot, 1);
    TP_FETCH(motion->unconstrained + slot, 1);
    TP_FETCH(motion->shifts + slot, 1);
    TP_FETCH(motion->drags + slot, 1);
  }
  fetch_layout(network->springs.layout);
  TP_FETCH(network->springs.gains.items, network->springs.layout->batch_count);
  if (!(network->rotations.rate > 0)) return;
  fetch_layout(network->rotations.layout);
  TP_FETCH(network->rotations.batches.items, network->rotations.layout->batch_count);
  TP_FETCH(network->rotations.gains.items, network->rotations.layout->batch_count);
}
