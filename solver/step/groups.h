// Islands whose next passes are alike form a group, and share its batches.
#pragma once

#include "solver/step/division.h"

typedef struct tp_pass_group {
  // These decide the order in which groups are solved.
  enum { TP_GROUP_COUPLED, TP_GROUP_PLAIN, TP_GROUP_LIGHT } rank;
  uint32_t end, substeps;
  bool is_crowd, is_top_heavy, is_balanced, loads_joint, teeters;
  float converged_mass; // see tp_step_context
  uint64_t order;       // of the island of an impact or of a pass that converges, as each is solved alone; else 0
  uint32_t index;       // before the sort
  bool is_read;
  uint32_t first_slot, slot_count, first_edge, edge_count;
} tp_pass_group;

// Start it zeroed.
typedef struct tp_pass_groups {
  TP_ARRAY(tp_pass_group) all;
  TP_ARRAY(tp_pass_choice) choices; // by island
  tp_indices slots, edges;          // of the round, by group; not filled if there is only one
  tp_indices merged;
} tp_pass_groups;

void tp_pass_groups_free(tp_pass_groups *groups);

// Chooses each island's pass. Both are false when memory runs out.
bool tp_pass_groups_choose(tp_pass_groups *groups, const tp_islands *islands, const tp_step_context *step,
                           const tp_schedule *schedule);

// `couples` asks for a coupled group even if no island is.
bool tp_pass_groups_form(tp_pass_groups *groups, tp_islands *islands, const tp_step_context *step, uint32_t tick,
                         bool couples);

// Fills `slots` and `edges`.
bool tp_pass_groups_list(tp_pass_groups *groups, const tp_islands *islands, const tp_step_context *step);
