// How the active joints are shared out: islands without loops to the direct solver, and the rest to colours.
#pragma once

#include "solver/rigid/joints/tree.h"

enum { TP_JOINT_COLORS = 64 };

// It depends only on the joints' order, forms and ends, and on which of those are dynamic. Start it zeroed.
typedef struct tp_joint_plan {
  TP_ARRAY(tp_joint_batch) batches; // by colour; then those that fit no colour, one to a batch; then the direct ones
  TP_ARRAY(tp_lanes) lanes;
  uint32_t color_ends[TP_JOINT_COLORS + 1], color_count;
  bool overflows; // the last colour's batches share bodies
  TP_ARRAY(tp_joint_island) islands;
  TP_ARRAY(tp_joint_node) nodes;
  TP_ARRAY(tp_joint_link) links;
  TP_ARRAY(tp_link_row) rows;
} tp_joint_plan;

// The joints are in order, and each has an awake dynamic body. Each is told its batch and lane.
// False, with none told, when memory runs out.
bool tp_joint_plan_build(tp_joint_plan *plan, const tp_world *world, tp_joint *const *joints, uint32_t count);
void tp_joint_plan_free(tp_joint_plan *plan);
size_t tp_joint_plan_bytes(const tp_joint_plan *plan);

static inline uint32_t tp_joint_plan_first_direct(const tp_joint_plan *plan) {
  return plan->color_count ? plan->color_ends[plan->color_count - 1] : 0;
}
