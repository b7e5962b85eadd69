// A convex hull that is only measured, by the thousand: Quickhull (Barber, Dobkin and Huhdanpaa, 1996), stopped early.
// It lies just inside the true hull.
#pragma once

#include "solver/geometry/polytope.h"

enum { TP_ROUGH_HULL_VERTICES = 192, TP_ROUGH_HULL_FACES = 4 * TP_ROUGH_HULL_VERTICES };

typedef struct tp_rough_face {
  tp_halfspace side;
  uint32_t corners[3];
  uint32_t outside; // the farthest point beyond it, from which the others are linked; or TP_NONE
  double distance;  // of that point
} tp_rough_face;

// Start it zeroed. It can be built again and again.
typedef struct tp_rough_hull {
  tp_point_list points; // the caller's to fill
  tp_indices links;
  tp_rough_face faces[TP_ROUGH_HULL_FACES];
  uint32_t face_count; // 0 if the points are flat
  double volume, area;
  double error; // how far a point may lie outside it
} tp_rough_hull;

// Leaves out points that lie within `precision` of it. False when memory runs out.
bool tp_rough_hull_build(tp_rough_hull *hull, double precision);
void tp_rough_hull_free(tp_rough_hull *hull);
