// What follows from a soft body's mesh: its springs, and what they belong to.
#pragma once

#include "solver/points/constraints/springs.h"
#include "solver/types/soft/parameters.h"

// Springs are numbered edges first, then diagonals, then angular springs.
typedef struct tp_soft_model {
  tp_model base;
  tp_mesh *source, *mesh; // the latter is scaled
  tp_spring_layout layout;
  uint32_t edge_count, length_count; // the latter with the diagonals
  // For each spring, what it goes with: an edge's or a hinge's two faces, a diagonal's one, or a bend's two edges. Any
  // may be TP_NONE.
  const uint32_t (*bases)[2];
  const uint32_t *corner_edges; // the edge that starts at each corner of a face, or TP_NONE
  uint32_t point_count;         // without those that are welded to others
  uint32_t open_edge;           // or TP_NONE
  bool closed;
} tp_soft_model;

tp_model *tp_soft_build(const tp_build *build, tp_error *error);
