// Jointed groups: the dynamic bodies that joints bind together. Each keeps its plan until one of its own joints or
// bodies changes, whether it sleeps or not.
#pragma once

#include "solver/rigid/joints/direct/system.h"
#include "solver/rigid/joints/net/net.h"
#include "solver/rigid/joints/tree/tree.h"

typedef struct tp_joint_group {
  tp_joint_edge *edges; // in the order of their joints
  uint32_t *bodies;     // by node
  uint32_t edge_count, body_count;
  uint32_t place;      // in the list of all
  uint64_t pass;       // the last that took it
  bool has_run;        // in this step
  bool is_placed;      // its direct system is, for this round
  tp_joint_tree *tree; // NULL unless it could be one
  tp_joint_net *net;   // NULL if it is solved directly
  tp_direct_system direct;
} tp_joint_group;

// Start it zeroed.
typedef struct tp_joint_groups {
  TP_ARRAY(tp_joint_group *) all;
  TP_ARRAY(tp_joint_group *) by_body; // NULL for a body that is in none
} tp_joint_groups;

void tp_joint_groups_free(tp_joint_groups *groups);

static inline tp_joint_group *tp_joint_group_of(const tp_joint_groups *groups, uint32_t body) {
  return body < groups->by_body.count ? groups->by_body.items[body] : NULL;
}

// Its joints get their states back, and are in no group.
void tp_joint_group_dissolve(tp_joint_groups *groups, tp_joint_group *group);

// Makes groups of joints that are in order, each with a dynamic body, and none with a body that is in a group. False,
// with some left out, when memory runs out.
bool tp_joint_groups_form(tp_joint_groups *groups, const tp_world *world, tp_joint *const *joints, uint32_t count);
