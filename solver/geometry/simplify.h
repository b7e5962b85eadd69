// Replaces a convex polyhedron of many faces by one of few.
#pragma once

#include "solver/geometry/mesh.h"
#include "solver/geometry/polytope.h"

// Leaves in `simple` a solid of the same volume, whose broad faces are those of `exact`. False when memory runs out.
bool tp_simplify(const tp_mesh_data *exact, tp_polytope *simple);
