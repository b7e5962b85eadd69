// The kernels that take a batch of trees through a pass.
#pragma once

#include "solver/rigid/joints/tree/tree.h"

enum { TP_TREE_MOST_LANES = 16 };

// Trees of one shape.
typedef struct tp_tree_batch {
  const tp_joint_tree *trees[TP_TREE_MOST_LANES];
  uint32_t count;
  uint32_t refused; // a bit for each lane whose joints are too far out of place, and that the kernels leave alone
  const struct tp_tree_kernels *kernels;
  struct tp_tree_lanes *lanes;
} tp_tree_batch;

typedef struct tp_tree_kernels {
  uint32_t lanes;
  size_t bytes, limb_bytes; // of a batch's `lanes`
  void (*begin)(tp_tree_batch *batch, const tp_step_context *step, tp_motion *motion);
  void (*push)(const tp_tree_batch *batch);
  void (*relax)(const tp_tree_batch *batch);
  void (*end)(const tp_tree_batch *batch);
  // In place of all those, after a step: moves the limbs after those that were nudged, as direct/projection.h does.
  void (*follow_nudges)(tp_tree_batch *batch, const tp_step_context *step, const tp_vec3 *nudges);
} tp_tree_kernels;

TP_DECLARE_KERNEL(const tp_tree_kernels, tp_tree_kernels);
