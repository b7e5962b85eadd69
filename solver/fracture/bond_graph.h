// Which pieces of a whole touch, and the searches along the bonds that still hold.
#pragma once

#include "solver/geometry/pieces.h"

typedef struct tp_bond_graph {
  const tp_piece_face *touches;
  uint32_t *starts;   // for each piece, and one more, where its touches start in `incident`
  uint32_t *incident; // each piece's touches, in rising order
  // The latest search.
  uint32_t *found; // pieces, in the order in which it reached them
  uint32_t found_count;
  uint32_t *places; // by piece; it means something only where `found` agrees
} tp_bond_graph;

// Runs its statement with `touch` as the index of each of a piece's touches.
#define TP_EACH_TOUCH(graph, piece, touch) \
  for (uint32_t touch##_at = (graph)->starts[piece], touch = 0; \
       touch##_at < (graph)->starts[(piece) + 1] && (touch = (graph)->incident[touch##_at], true); touch##_at++)

static inline uint32_t tp_touch_other(const tp_piece_face *touch, uint32_t piece) {
  return touch->a == piece ? touch->b : touch->a;
}

bool tp_bond_graph_init(tp_bond_graph *graph, const tp_pieces *pieces, tp_arena *arena); // false when memory runs out

// A search starts with `found_count` at 0.
static inline bool tp_bond_graph_has_found(const tp_bond_graph *graph, uint32_t piece) {
  return graph->places[piece] < graph->found_count && graph->found[graph->places[piece]] == piece;
}

static inline void tp_bond_graph_reach(tp_bond_graph *graph, uint32_t piece) {
  if (tp_bond_graph_has_found(graph, piece)) return;
  graph->places[piece] = graph->found_count;
  graph->found[graph->found_count++] = piece;
}

// Reaches the pieces that are up to `rings` bonds away from those found from the place `first` on. `broken` is by
// touch.
void tp_bond_graph_spread(tp_bond_graph *graph, const bool *broken, uint32_t first, uint32_t rings);
