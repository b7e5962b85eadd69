// The trees of a pass, in batches of one shape.
#pragma once

#include "solver/rigid/joints/tree/kernels.h"

// Start it zeroed.
typedef struct tp_tree_batches {
  TP_ARRAY(const tp_joint_tree *) trees; // the caller lists them
  TP_ARRAY(tp_tree_batch) all;
  TP_ARRAY(struct tp_cache_line { alignas(64) char bytes[64]; }) room;
  const tp_step_context *step;
  tp_motion *motion;
  const tp_vec3 *nudges;
} tp_tree_batches;

typedef enum tp_tree_phase {
  TP_TREES_BEGIN,
  TP_TREES_PUSH,
  TP_TREES_RELAX,
  TP_TREES_END,
  TP_TREES_FOLLOW_NUDGES
} tp_tree_phase;

void tp_tree_batches_free(tp_tree_batches *batches);

// Shares the trees out, and begins their pass; or, given nudges in place of a motion, follows those. `trees` then lists
// those that the kernels have refused. False when memory runs out.
bool tp_tree_batches_begin(tp_tree_batches *batches, const tp_step_context *step, tp_motion *motion,
                           const tp_vec3 *nudges);

void tp_tree_batches_run(tp_tree_batches *batches, tp_tree_phase phase);
