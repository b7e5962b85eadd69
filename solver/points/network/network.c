#include "solver/points/network/network.h"

#include "solver/points/constraints/spring_gains.h"
#include "solver/points/constraints/spring_state.h"

#define EACH_ARRAY(X) X(nodes) X(pressure.gradients) X(parts.points) X(parts.ends) X(impulses)

bool tp_network_reserve(tp_network *network, const tp_spring_layout *springs, const tp_spring_layout *rotations,
                        uint32_t count) {
  bool sound = TP_RESERVE(network->nodes, count) && tp_point_set_reserve(&network->set, count) &&
               tp_springs_reserve(&network->springs, springs, count) &&
               tp_rotation_springs_reserve(&network->rotations, rotations, count) &&
               TP_RESERVE(network->matching.points, count) && tp_matching_reserve_pulls(&network->matching, count) &&
               TP_RESERVE(network->pressure.gradients, count) && TP_RESERVE(network->parts.points, count) &&
               TP_RESERVE(network->parts.ends, 2 * (size_t)count) && TP_RESERVE(network->impulses, count + 1);
  network->set.impulses = network->impulses.items;
  network->set.active = true;
  return sound;
}

void tp_network_free(tp_network *network) {
  tp_point_set_free(&network->set);
  tp_springs_free(&network->springs);
  tp_matching_free(&network->matching);
  tp_rotation_springs_free(&network->rotations);
#define RELEASE(name) TP_RELEASE(network->name);
  EACH_ARRAY(RELEASE)
}

void tp_network_clear(tp_network *network) {
  tp_springs_clear(&network->springs);
  memset(network->rotations.batches.items, 0, network->rotations.layout->batch_count * sizeof(tp_rotation_batch));
  memset(network->matching.points.items, 0, network->set.count * sizeof(tp_match));
  network->matching.rotation = TP_DQUAT_IDENTITY;
}

bool tp_network_read_kinds(tp_network *network, const tp_world *world) {
  bool changed = false;
  for (uint32_t i = 0; i < network->set.count; i++) {
    tp_body_kind kind = tp_world_body(world, network->nodes.items[i].body)->kind;
    uint8_t flags = kind == TP_BODY_DYNAMIC ? 0 : kind == TP_BODY_ABSENT ? TP_POINT_ABSENT : TP_POINT_PINNED;
    changed |= network->set.flags[i] != flags;
    network->set.flags[i] = flags;
  }
  return changed;
}

void tp_network_find_rates(tp_network *network) {
  tp_rotation_springs_find_rate(&network->rotations, &network->set);
  network->matching_rate = tp_matching_rate(&network->matching, network->set.count);
  network->springs.stability = TP_STABILITY - (network->presses ? TP_PRESSURE_STABILITY : 0) -
                               (network->matches ? TP_MATCHING_STABILITY : 0) -
                               (network->rotations.rate > 0 ? TP_ROTATION_STABILITY : 0);
  tp_springs_find_rates(&network->springs, &network->set);
  tp_set_parts_find(&network->parts, &network->springs, network->set.count);
}
