// The closed surface of a layer under a mesh, and hulls for parts of that layer.
#pragma once

#include "solver/geometry/pieces_building.h"
#include "solver/geometry/surface.h"

// The triangles of `outer` come first, and face outward also if the mesh was inside out.
tp_surface *tp_shell_create(const tp_surface *outer, double thickness, tp_error *error);

// Adds hulls that hold the part of the shell in the cell, and stay in the cell. A strongly curved part gets several.
bool tp_shell_add_hulls(const tp_surface *shell, const tp_polytope *cell, tp_piece_draft *draft, tp_error *error);
