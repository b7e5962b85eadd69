// The sites of Voronoi cells, and those cells.
#pragma once

#include "solver/geometry/pieces.h"

// The cutting's own sites, or random ones. For a shell those lie on the surface. Otherwise they lie in the hulls, and
// if possible in the surface too, which may then be NULL; with `always_inside` they are in it or on it. NULL when
// memory runs out.
const tp_dvec3 *tp_scatter_sites(tp_arena *arena, const tp_cutting *cutting, const tp_surface *surface,
                                 bool always_inside);

// The part of a box a little beyond `bounds` that is nearest to that site. Each face is tagged with the site beyond it.
void tp_voronoi_cell(const tp_dvec3 *sites, uint32_t count, uint32_t index, tp_box bounds, tp_polytope *cell);
