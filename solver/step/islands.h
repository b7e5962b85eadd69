// The islands of a round: its bodies that contacts and joints bind together, each with all that its parts need.
#pragma once

#include "solver/step/needs.h"
#include "solver/step/round.h"

typedef struct tp_island {
  tp_needs needs;
  tp_effort effort;
  uint64_t order; // of its first body
  uint32_t body_count, figure_bodies;
  uint32_t last_substeps, fewest_substeps; // among its bodies, in their last pass
  uint32_t crowd_substeps;                 // the most among those that lay in a crowd
  uint32_t last_level;
  uint32_t rest_steps;   // the fewest among its bodies
  float lowest, highest; // along gravity
  uint64_t buckling_sum; // over its contacts that could buckle, in shares of the greatest
  uint32_t buckling_count;
  float standing; // the most of its bodies
  float shortest_substep;
  float heaviest; // the greatest weight of a body
  float most_mass;
  float frailest;        // the least product of a body's mass and its thickness
  bool is_crowd;         // it has many bodies, or nothing but jointed figures
  bool is_top_heavy;     // some edge is
  bool loads_joint;      // some edge does
  bool is_carried;       // some edge is, and no crowd is near
  bool is_delicate;      // some edge is
  bool teeters;          // some edge does
  bool will_bounce;      // some edge will
  uint32_t quick_bodies; // that move fast enough to bounce
  bool swings;           // all its bodies are joined, and touch nothing
  bool is_read;          // something reads the records of its contacts
  bool loaded;           // some contact is
  bool coupled;          // it keeps in step with a solver of whole steps
  bool is_behind;        // one of its bodies should, but was taken back, and has to catch up
  bool light;            // it touches a body of another island, which goes first
  uint32_t group;        // see groups.h
} tp_island;

typedef struct tp_island_member {
  uint32_t island;   // TP_NONE for a body that the round does not move
  float first_touch; // seconds from now
  bool supported;
} tp_island_member;

// Start it zeroed.
typedef struct tp_islands {
  TP_ARRAY(tp_island) all;
  TP_ARRAY(tp_island_edge) edges;     // one that no island solves has both slots 0
  TP_ARRAY(tp_edge_needs) edge_needs; // beside each
  TP_ARRAY(tp_island_member) members; // these four are by slot
  TP_ARRAY(tp_body_summary) summaries;
  tp_indices parents, sizes;
  bool armed, dropped, carried; // some edge is
} tp_islands;

void tp_islands_free(tp_islands *islands);

// Lists the round's edges, with only their contacts and bodies. Both are false when memory runs out.
bool tp_islands_list_edges(tp_islands *islands, const tp_round *round, const tp_world *world);

// With the motion rows of all the round's bodies.
bool tp_islands_find(tp_islands *islands, const tp_schedule *schedule, const tp_step_context *step,
                     const tp_motion *motion);

// TP_NONE if none solves it.
static inline uint32_t tp_edge_island(const tp_islands *islands, const tp_island_edge *edge) {
  return islands->members.items[edge->slots[0] ? edge->slots[0] : edge->slots[1]].island;
}

static inline tp_edge_needs *tp_needs_of_edge(const tp_islands *islands, const tp_island_edge *edge) {
  return &islands->edge_needs.items[edge - islands->edges.items];
}
