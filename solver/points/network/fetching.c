// In a crowd of small networks each lies in many short arrays, which the processor cannot foresee.
#include "solver/points/network/network.h"

// It does foresee the rest of a long one. Unless they are inlined, gcc drops calls that only prefetch.
static inline __attribute__((always_inline)) void fetch(const void *start, size_t bytes) {
  enum { CACHE_LINE = 64, MOST_BYTES = 2048 };
  uintptr_t end = (uintptr_t)start + (bytes < MOST_BYTES ? bytes : MOST_BYTES);
  for (uintptr_t at = (uintptr_t)start / CACHE_LINE * CACHE_LINE; at < end; at += CACHE_LINE)
    __builtin_prefetch((const void *)at);
}

#define FETCH(items, count) fetch(items, (size_t)(count) * sizeof *(items))

void tp_network_fetch_head(const tp_network *network) {
  const char *start = (const char *)network;
  fetch(start, offsetof(tp_network, set.working));
  fetch(start + offsetof(tp_network, springs), sizeof *network - offsetof(tp_network, springs));
}

void tp_network_fetch_nodes(const tp_network *network, tp_network_part part) {
  const tp_point_set *set = &network->set;
  FETCH(network->nodes.items, set->count);
  FETCH(set->flags, set->count);
  if (part == TP_NETWORK_NODES) return;
  FETCH(&network->properties->spring_substep, 1);
  FETCH(&network->properties->locked_position, 1);
  FETCH(network->springs.layout, 1);
  FETCH(network->rotations.layout, 1);
  FETCH(set->rows, set->count + 1);
  FETCH(set->previous, set->count + 1);
  FETCH(set->starts, set->count);
  FETCH(set->masses, set->count);
  FETCH(set->impulses, set->count + 1);
  if (part == TP_NETWORK_SPRINGS) FETCH(set->velocities, set->count);
  if (!(network->rotations.rate > 0)) return;
  FETCH(network->rotations.turns.items, set->count + 1);
  FETCH(network->rotations.spins.items, set->count + 1);
  FETCH(network->rotations.torques.items, set->count + 1);
}

static inline __attribute__((always_inline)) void fetch_layout(const tp_spring_layout *layout) {
  FETCH(layout->colors, layout->color_count);
  FETCH(layout->points, layout->batch_count);
}

void tp_network_fetch_springs(const tp_network *network, const tp_motion *motion) {
  enum { MOST_NODES = 32 };
  for (uint32_t i = 0; i < network->set.count && i < MOST_NODES; i++) {
    uint32_t slot = network->nodes.items[i].slot;
    FETCH(motion->solver_bodies.items + slot, 1);
    FETCH(motion->velocities + slot, 1);
    FETCH(motion->unconstrained + slot, 1);
    FETCH(motion->shifts + slot, 1);
    FETCH(motion->drags + slot, 1);
  }
  fetch_layout(network->springs.layout);
  FETCH(network->springs.gains.items, network->springs.layout->batch_count);
  if (!(network->rotations.rate > 0)) return;
  fetch_layout(network->rotations.layout);
  FETCH(network->rotations.batches.items, network->rotations.layout->batch_count);
  FETCH(network->rotations.gains.items, network->rotations.layout->batch_count);
}
