// The part of a closed surface's solid that lies in a convex cell, as polygons.
#pragma once

#include "solver/geometry/polytope.h"
#include "solver/geometry/surface.h"

// `face` is the cell's face that a cut polygon lies in, or NULL for a polygon of the surface. False stops the work.
typedef bool tp_section_visitor(void *context, const tp_dvec3 *corners, uint32_t count, const tp_polytope_face *face);

// Only the cell's tagged faces cut. False if memory ran out, or `visit` was.
bool tp_section(const tp_surface *surface, const tp_polytope *cell, tp_section_visitor *visit, void *context);
