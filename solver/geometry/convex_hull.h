// Wraps points in their exact convex hull, with Qhull.
#pragma once

#include "solver/geometry/mesh_builder.h"

// Fills an empty builder with the hull's vertices and polygons. Points that span no volume are thickened, with a
// warning.
bool tp_convex_hull(const tp_dvec3 *points, uint32_t count, tp_mesh_builder *polygons, tp_error *error);
