// How badly its convex hull stands for a solid, as a collision would find it (Wei, Liu, Ling and Su, "Approximate
// Convex Decomposition for 3D Meshes with Collision-Aware Concavity and Tree Search", 2022).
#pragma once

#include "solver/geometry/polyhedron.h"
#include "solver/geometry/rough_hull.h"

typedef struct tp_concavity {
  double depth;     // how far the hull's surface gets from the solid; only roughly where that is below the tolerance
  tp_dvec3 deepest; // the place on the hull
  double hull_volume, hull_area;
  double excess; // of the hull's volume over the solid's
} tp_concavity;

// `hull` is room for the work. False when memory runs out.
bool tp_measure_concavity(const tp_polyhedron *solid, double volume, double tolerance, tp_rough_hull *hull,
                          tp_concavity *concavity);

// The one length that is held against the tolerance.
double tp_concavity_error(const tp_concavity *concavity);
