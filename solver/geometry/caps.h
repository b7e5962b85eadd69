// Closes the openings of a polyhedron with faces.
#pragma once

#include "solver/geometry/polyhedron.h"

typedef struct tp_edge {
  uint32_t from, to;
} tp_edge;

// Edges as the faces around an opening run them. Those that are run both ways count as none. Capping uses it up.
typedef TP_ARRAY(tp_edge) tp_open_edges;

// For openings in one plane, whose caps face along `normal`. They may have holes, and islands in those.
void tp_cap_in_plane(tp_polyhedron *solid, tp_open_edges *rim, tp_dvec3 normal, uint32_t tag);

// For any openings. Those that share a plane are capped together. Returns the area of the largest such cap.
double tp_cap_anywhere(tp_polyhedron *solid, tp_open_edges *rim, uint32_t tag);
