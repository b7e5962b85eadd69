// How short a pass, and each substep of it, must be for a body or a contact to come out right.
#pragma once

#include "solver/core/tolerances/step.h"
#include "solver/step/summary.h"

// Times are in seconds, and FLT_MAX where nothing is needed. The least of the first eight counts, and the most of the
// rest.
typedef struct tp_needs {
  alignas(16) float pass;
  float substep;
  float next_hit;                      // of those that should be solved at their instant; 0 if one is there
  float hit_pass, hit_substep;         // what those need if they are not
  float rocking_pass, rocking_substep; // what keeps the energy of a long rocking, which no crowd allows
  float stable_substep;                // of springs that act as forces; it holds in a crowd too
  float buckling; // times the square of the island's height, it gives 1 / substep² at the buckling limit
  float buckling_per_force;
  float leaning; // the same, but more where a load bears on an edge
  float column;  // that times the square of the height of a column of such bodies with that load
} tp_needs;

static inline void tp_needs_merge(tp_needs *into, const tp_needs *other) {
  tp_four own[3], others[3];
  memcpy(own, into, sizeof own);
  memcpy(others, other, sizeof others);
  tp_four merged[3] = {tp_four_min(own[0], others[0]), tp_four_min(own[1], others[1]), tp_four_max(own[2], others[2])};
  memcpy(into, merged, sizeof merged);
}

static inline float tp_time_for(float way, float speed) { return speed * 1e30f > way ? way / speed : FLT_MAX; }

// Whether one body is so much lighter than the other that it can take its passes alone, if the other is in a crowd.
static inline bool tp_is_negligible(float mass, float beside) { return mass * TP_WEAK_MASS_RATIO < beside; }

// The same outside a crowd: if nothing can pinch the light one, and nothing but its motion matters of the heavy one.
static inline bool tp_only_glances(const tp_body *light, const tp_body *heavy) {
  bool is_held = light->joint_count || light->coupled || (light->colors & (light->colors - 1));
  return !is_held && !heavy->joint_count && !heavy->solid->elements && !light->solid->elements &&
         !light->properties->crushing;
}

// What it needs with nothing near. `stray` is its acceleration less that of its fall.
void tp_add_body_needs(tp_needs *needs, const tp_body *body, const tp_body_summary *summary, tp_vec3 stray);

// A contact or a joint between two bodies of a round.
typedef struct tp_island_edge {
  uint32_t slots[2]; // 0 unless the round moves that body
  uint32_t contact;  // its place among the world's active ones; TP_NONE for a joint
  uint32_t bodies[2];
  bool loaded : 1, armed : 1, deforms : 1, is_read : 1;
  bool uneven : 1; // both bodies are dynamic, and one is negligible beside the other
  bool will_bounce : 1;
  bool is_top_heavy : 1; // or is far lighter, and held
  bool is_carried : 1;   // one body turns, and presses the other round
  bool is_delicate : 1;  // one moving body lies level on another, on a point, a line, or near an edge
  bool teeters : 1;      // a pole bears near the edge of its foot, on something at rest
  bool loads_joint : 1;  // they touch in this step, and one has a joint
} tp_island_edge;

// It is kept apart, since most walks over the edges do without it.
typedef struct tp_edge_needs {
  tp_needs needs;
  float shortest_substep; // that its island may take for a load
  float first_touch;      // seconds from now
} tp_edge_needs;

// Fills the edges of contacts from their `contact`, and passes over those of joints.
typedef void tp_edge_measurer(tp_island_edge *edges, tp_edge_needs *needs, uint32_t count, const tp_step_context *step,
                              const tp_motion *motion, const tp_body_summary *summaries);
TP_DECLARE_KERNEL(tp_edge_measurer, tp_edges_measure);
