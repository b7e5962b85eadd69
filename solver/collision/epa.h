// The direction of least overlap of two cores, by an expanding polytope (van den Bergen 2001).
#pragma once

#include "solver/collision/convex_pair.h"
#include "solver/collision/gjk_simplex.h"

// The point of the differences b - a that lies lowest along the normal.
static inline tp_simplex_point tp_lowest_difference(const tp_convex_pair *pair, tp_vec3 normal) {
  uint32_t corner_a, corner_b;
  tp_vec3 on_a = tp_convex_support(&pair->a, normal, &corner_a);
  tp_vec3 on_b = tp_convex_support(&pair->b, tp_neg(normal), &corner_b);
  return tp_simplex_point_between(on_a, on_b, corner_a, corner_b);
}

// Grows from any simplex of one to three points, and leaves the nearest face in it. Gives the normal from a to b,
// which is only near the best for round shapes and for very deep overlaps.
tp_vec3 tp_epa(const tp_convex_pair *pair, tp_simplex *simplex);
