// Contact with one triangle of a surface, whose neighbours decide which of its edges and corners are real.
#pragma once

#include "solver/collision/manifold.h"

// As tp_manifold_build, for a pair whose b is a triangle. It may move b further.
void tp_triangle_manifold(tp_convex_pair *pair, const tp_axis *axis, tp_convex_manifold *manifold);

// The short way for a slow body with a face that lies flat on the triangle: it needs no axis, as the normal is that of
// one of the two. False, with nothing done, for any other.
bool tp_triangle_rests(tp_convex_pair *pair, tp_convex_manifold *manifold);
