// Cuts polygons into triangles.
#pragma once

#include "solver/geometry/mesh.h"

// Writes three indices of points for each triangle. A face of n corners always gives n - 2, also if it crosses itself.
bool tp_triangulate(const tp_mesh_data *data, uint32_t face, uint32_t *triangles, tp_error *error);

// The same for corners that run anticlockwise about a unit normal, and may come twice where a bridge leads to a hole.
// False when memory runs out.
bool tp_triangulate_ring(const tp_dvec3 *points, const uint32_t *corners, uint32_t count, tp_dvec3 normal,
                         uint32_t *triangles);
