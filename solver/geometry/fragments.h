// What the cells of a Voronoi diagram hold of a solid of any form. A fragment is a connected part of one cell's share.
#pragma once

#include "solver/geometry/pieces.h"

typedef struct tp_fragment {
  tp_polyhedron solid; // each cut face is tagged with the site beyond it
  tp_mass mass;        // at a density of 1
  uint32_t site;
} tp_fragment;

// Start it zeroed, and free it also after a failure.
typedef struct tp_fragments {
  TP_ARRAY(tp_fragment) all;       // in the order of their sites
  tp_indices starts;               // for each site its first fragment, and then their count
  TP_ARRAY(tp_piece_face) touches; // between fragments, as sums over polygons; see tp_pieces_add_touch
} tp_fragments;

// False when memory runs out.
bool tp_fragments_cut(const tp_closed_mesh *closed, const tp_dvec3 *sites, uint32_t count, tp_fragments *fragments);
void tp_fragments_free(tp_fragments *fragments);
