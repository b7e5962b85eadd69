// Scatters the sites of Voronoi cells.
#pragma once

#include "solver/geometry/pieces.h"
#include "solver/geometry/surface.h"

// For a shell the sites lie on the surface. Otherwise they lie in the hulls, and if possible in the surface too, which
// may then be NULL. NULL when memory runs out.
tp_dvec3 *tp_scatter_sites(tp_arena *arena, const tp_cutting *cutting, const tp_surface *surface);
