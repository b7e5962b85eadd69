// A solid of any form, as a closed mesh of convex polygons: each edge is run as often one way as the other. Cutting
// works on indices, so the parts are closed whatever the rounding.
#pragma once

#include "solver/geometry/mass.h"
#include "solver/geometry/mesh_builder.h"
#include "solver/geometry/polytope.h"

enum { TP_MAX_FACE_CORNERS = 64 };

typedef struct tp_polyhedron_face {
  uint32_t start, count; // its corners, anticlockwise from outside
  uint32_t tag;          // as given to the cut that made it; TP_NONE for the surface
} tp_polyhedron_face;

// Start it zeroed. Running out of memory is remembered.
typedef struct tp_polyhedron {
  tp_point_list points;
  tp_indices corners;
  TP_ARRAY(tp_polyhedron_face) faces;
  bool failed;
} tp_polyhedron;

typedef TP_ARRAY(tp_polyhedron) tp_polyhedra;

static inline tp_dvec3 tp_polyhedron_corner(const tp_polyhedron *solid, const tp_polyhedron_face *face, uint32_t i) {
  return solid->points.items[solid->corners.items[face->start + (i == face->count ? 0 : i)]];
}

static inline double tp_dcube(double a) { return a * a * a; }

#define TP_EACH_FACE(solid, face) \
  for (const tp_polyhedron_face *face = (solid)->faces.items; \
       (solid)->faces.count && face < (solid)->faces.items + (solid)->faces.count; face++)

void tp_polyhedron_add_face(tp_polyhedron *solid, const uint32_t *corners, uint32_t count, uint32_t tag);
void tp_polyhedron_reverse_face(tp_polyhedron *solid, const tp_polyhedron_face *face);
void tp_polyhedron_append(tp_polyhedron *solid, const tp_polyhedron *other);
void tp_polyhedron_free(tp_polyhedron *solid);
void tp_polyhedra_free(tp_polyhedra *solids);

// Along the face's normal, and as long as its area. `centroid` may be NULL.
tp_dvec3 tp_polyhedron_face_area(const tp_polyhedron *solid, const tp_polyhedron_face *face, tp_dvec3 *centroid);
tp_mass tp_polyhedron_mass(const tp_polyhedron *solid); // at a density of 1
tp_box tp_polyhedron_bounds(const tp_polyhedron *solid);
double tp_polyhedron_size(const tp_polyhedron *solid); // the longest side of its bounds

// Replaces `kept` with the part inside the halfspace. Points within `noise` of the plane count as in it.
void tp_polyhedron_cut(const tp_polyhedron *whole, tp_halfspace side, uint32_t tag, double noise, tp_polyhedron *kept);

// The same for the tagged faces of a cell.
void tp_polyhedron_clip(const tp_polyhedron *whole, const tp_polytope *cell, tp_polyhedron *kept);

// Appends its connected parts. False when memory runs out.
bool tp_polyhedron_split(const tp_polyhedron *whole, tp_polyhedra *parts);

void tp_polyhedron_build(const tp_polyhedron *solid, tp_mesh_builder *mesh); // appends its points and faces
