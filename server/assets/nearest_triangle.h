// Finds the triangle of a mesh that is nearest to a point.
#pragma once

#include "solver/geometry/mesh.h"
#include "solver/geometry/tree.h"

// Start it zeroed, and free its tree.
typedef struct tp_triangle_search {
  const tp_mesh *mesh;
  tp_tree tree;
} tp_triangle_search;

typedef struct tp_nearest_triangle {
  uint32_t triangle; // TP_NONE if there is none within reach
  double distance;
  tp_vec3 weights; // of its corners, for its nearest place
} tp_nearest_triangle;

bool tp_triangle_search_start(tp_triangle_search *search, const tp_mesh *mesh); // false when memory runs out

// Unless `facing` is 0, only triangles that lie about at a right angle to it count, and those that face that way first.
tp_nearest_triangle tp_find_nearest_triangle(const tp_triangle_search *search, tp_dvec3 point, tp_dvec3 facing,
                                             double reach);

// Along its normal, and twice as long as its area.
static inline tp_dvec3 tp_triangle_area(const tp_mesh *mesh, size_t triangle) {
  const tp_dvec3 *points = mesh->data.points;
  const uint32_t *corners = mesh->triangles + 3 * triangle;
  return tp_dcross(tp_dsub(points[corners[1]], points[corners[0]]), tp_dsub(points[corners[2]], points[corners[0]]));
}
