// The best reading of a mesh as a solid: its seams welded, its faces turned outward, and its openings capped.
#pragma once

#include "solver/geometry/polyhedron.h"
#include "solver/geometry/surface.h"

#define TP_LID_TAG (TP_NONE - 2)

typedef struct tp_closed_mesh {
  tp_polyhedron solid; // the faces that cap openings have TP_LID_TAG
  tp_mass mass;        // at a density of 1. Shells that overlap count twice.
  double size;         // the longest side of its bounds
  bool is_solid;       // it has a volume, and is more than loose faces
  bool is_vessel;      // it has an opening too wide to be a flaw
  bool has_handle;     // a hole runs through it
} tp_closed_mesh;

// False when memory runs out. Free the polyhedron either way.
bool tp_close_mesh(const tp_mesh *mesh, tp_closed_mesh *closed);

// Fills an empty polyhedron with a surface that is closed as it is.
void tp_polyhedron_of_surface(const tp_surface *surface, tp_polyhedron *solid);

// A surface of all its faces, or of those that are not lids.
tp_surface *tp_surface_of_polyhedron(const tp_polyhedron *solid, bool with_lids, tp_error *error);
