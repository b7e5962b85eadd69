// Cuts polygons into triangles.
#pragma once

#include "solver/geometry/mesh.h"

// Writes three indices of points for each triangle. A face of n corners always gives n - 2, also if it crosses itself.
bool tp_triangulate(const tp_mesh_data *data, uint32_t face, uint32_t *triangles, tp_error *error);
