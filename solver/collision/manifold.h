// The points at which two convex pieces touch, given their axis.
#pragma once

#include "solver/collision/convex_pair.h"

enum { TP_CONVEX_MANIFOLD_CAPACITY = 64 };

typedef struct tp_convex_manifold {
  tp_vec3 normal;
  uint32_t count;
  bool planar; // its points are all between the same two planes
  tp_manifold_point points[TP_CONVEX_MANIFOLD_CAPACITY];
} tp_convex_manifold;

// The points that are within the margin, or that the rest of the motion brings there; at most TP_MANIFOLD_POINTS. Both
// anchors are positions in the pair's frame, and separations are those at the pair's time.
void tp_manifold_build(const tp_convex_pair *pair, const tp_axis *axis, tp_convex_manifold *manifold);

// Likewise for a polygon of a that lies nearly flat on b, and the normal of either.
void tp_manifold_build_on(const tp_convex_pair *pair, const tp_face *face, tp_vec3 normal,
                          tp_convex_manifold *manifold);

// Keeps at most TP_MANIFOLD_POINTS: one of the deepest, and those that span most with it. Points within `tolerance` of
// the others' span are dropped. A `stance`, if there is one, may choose others that hold its load.
void tp_manifold_reduce(tp_convex_manifold *manifold, float tolerance, const tp_stance_source *stance);
