// Solves an island of joints that has no loop exactly, in linear time, however its masses differ.
#pragma once

#include "solver/rigid/joints/batch.h"

// A body of an island; or an immovable end of a joint, which gets a node for each joint.
typedef struct tp_joint_node {
  double inverse_mass[6][6]; // to an impulse, with the joints that are eliminated so far
  double velocity[6], impulse[6];
  uint32_t body;
  bool movable;
} tp_joint_node;

// Links are listed so that a child's other links all come earlier.
typedef struct tp_joint_link {
  tp_joint_batch *batch;
  uint32_t nodes[2]; // by side
  uint32_t first_row;
  uint8_t lane, parent; // the parent is a side
} tp_joint_link;

typedef struct tp_link_row {
  double jacobian[2][6];
  double parent_velocity_change[6];
  double factors[TP_JOINT_MAX_ROWS], pivot;
  double compliance, change;
  int8_t activity; // how the row acts in this solve
  bool factored;   // whether it is in the factors
} tp_link_row;

typedef struct tp_joint_island {
  tp_joint_node *nodes;
  tp_joint_link *links;
  tp_link_row *rows;
  uint32_t node_count, link_count;
  bool strung; // it hangs from more than one immovable end, so it can be pulled taut
} tp_joint_island;

// In each step: preparing, then pushing and relaxing in turn. The batches' rows move only before relaxing.
void tp_joint_island_prepare(const tp_joint_island *island, const tp_world *world, tp_motion *motion);
void tp_joint_island_solve(const tp_joint_island *island, const tp_world *world, tp_motion *motion,
                           tp_joint_stage stage);
