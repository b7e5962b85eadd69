// Contact with one triangle of a surface, whose neighbours decide which of its edges and corners are real.
#pragma once

#include "solver/collision/manifold.h"

// As tp_manifold_build, for a pair whose b is a triangle. It may move b further.
void tp_triangle_manifold(tp_convex_pair *pair, const tp_axis *axis, tp_convex_manifold *manifold);

// The short way for a slow body with a face that lies flat on the triangle: it needs no axis, as the normal is that of
// one of the two. False, with nothing done, for any other.
bool tp_triangle_rests(tp_convex_pair *pair, tp_convex_manifold *manifold);

// The face of a, which is a box or a hull, that looks most nearly along `down`. The pair keeps it for the next
// triangle.
const tp_face *tp_triangle_facing(tp_convex_pair *pair, tp_vec3 down);

// Whether the triangle's edge or corner that lies farthest along `outward` may push that way: no neighbour rises there.
bool tp_triangle_pokes(const tp_convex_pair *pair, tp_vec3 outward, bool in_front);
