// A convex solid that planes cut down. Its faces are separate polygons, so rounding cannot tangle any adjacency.
#pragma once

#include "solver/core/array.h"
#include "solver/core/dvector.h"

// The points p with dot(normal, p) <= offset. The normal has length 1.
typedef struct tp_halfspace {
  tp_dvec3 normal;
  double offset;
} tp_halfspace;

typedef TP_ARRAY(tp_dvec3) tp_point_list;

typedef struct tp_polytope_face {
  tp_halfspace side;
  uint32_t tag;          // as given to the cut that made it; TP_NONE for a side of the first box
  uint32_t start, count; // its corners, anticlockwise from outside
} tp_polytope_face;

// Start it zeroed. It has no faces once all is cut away. Running out of memory empties it, and is remembered.
typedef struct tp_polytope {
  TP_ARRAY(tp_polytope_face) faces;
  tp_point_list corners, spare, cap;
  tp_dvec3 center;
  double size;
  bool failed;
} tp_polytope;

static inline double tp_beyond(tp_halfspace side, tp_dvec3 point) { return tp_ddot(side.normal, point) - side.offset; }

// Appends the part of a convex polygon inside the halfspace to `kept`. False when memory runs out.
bool tp_polygon_clip(const tp_dvec3 *corners, uint32_t count, tp_halfspace side, tp_point_list *kept);

// Along the polygon's normal, and as long as its area. `centroid` may be NULL.
tp_dvec3 tp_polygon_area(const tp_dvec3 *corners, uint32_t count, tp_dvec3 *centroid);

void tp_polytope_reset(tp_polytope *polytope, tp_dvec3 min, tp_dvec3 max); // to that box
void tp_polytope_cut(tp_polytope *polytope, tp_halfspace side, uint32_t tag);
double tp_polytope_volume(const tp_polytope *polytope, tp_dvec3 *centroid); // which may be NULL
void tp_polytope_copy(tp_polytope *copy, const tp_polytope *polytope);
void tp_polytope_free(tp_polytope *polytope);
