// Where the parts of a compound bear on a face. Its manifold has only the corners, but friction resists pivoting by the
// mean arm of the whole area: as on feet at those corners, as on one face, or anything between.
#pragma once

#include "solver/collision/manifold.h"
#include "solver/linear/symmetric.h"

// Start it zeroed.
typedef struct tp_footprint {
  // Sums over the touching points of the present part.
  uint32_t part, count;
  tp_dvec3 sum;
  tp_symmetric squares;
  // Sums over the parts before it, each by its area.
  double area, polar_moment;
  tp_dvec3 moment;
} tp_footprint;

// The parts must come in order.
void tp_footprint_add(tp_footprint *footprint, uint32_t part, const tp_convex_manifold *points, float tolerance);

// The mean arm of an even pressure on it, over that of the manifold's points; or 0 if nothing touches.
float tp_footprint_spread(tp_footprint *footprint, const tp_convex_manifold *manifold);
