// Convex hulls with the adjacency that collision needs.
#pragma once

#include "solver/core/four.h"
#include "solver/geometry/capsule_bound.h"
#include "solver/geometry/mesh.h"

enum { TP_HULL_MAX_VERTICES = 256, TP_HULL_MAX_FACES = 256, TP_HULL_MAX_FACE_CORNERS = 64 };

// The points p with dot(normal, p) = offset. The normal has length 1 and points outward.
typedef struct tp_plane {
  tp_vec3 normal;
  float offset;
} tp_plane;

typedef struct tp_hull {
  const tp_vec3 *vertices;
  const tp_plane *planes;      // one for each face; coplanar faces are merged
  const uint16_t *face_starts; // face i is corners[face_starts[i]] up to corners[face_starts[i + 1]]
  const uint8_t *corners;      // indices of vertices, anticlockwise from outside
  const uint16_t *fan_starts;  // likewise, the faces around each vertex
  const uint8_t *fans;
  const tp_four3 *groups; // the vertices again, four at a time; the last fills its group
  uint32_t vertex_count, face_count;
  tp_vec3 centroid;
  float inner_radius; // from the centroid to the nearest face
  tp_box bounds;
  tp_capsule_bound capsule;
  bool is_box; // the hull is exactly its bounds
} tp_hull;

// Centred on the origin. NULL when memory runs out.
tp_hull *tp_hull_box(tp_arena *arena, tp_vec3 half_size);

// The hull of the points: exact if it is small, and otherwise simplified to a few faces with the same volume. Points
// that lie in a plane, on a line or at one place are thickened into a thin solid, with a warning.
tp_hull *tp_hull_create(tp_arena *arena, const tp_dvec3 *points, uint32_t count, tp_error *error);

// The same, but simplified only if it would pass the limits above: for pieces that must fit together.
tp_hull *tp_hull_create_exact(tp_arena *arena, const tp_dvec3 *points, uint32_t count, tp_error *error);

// A copy scaled along its axes, also by negative factors. NULL when memory runs out.
tp_hull *tp_hull_scaled(tp_arena *arena, const tp_hull *hull, tp_vec3 scale);

// The hull of a mesh's used points, made on the first call and then kept, with its warning, as long as the mesh.
// Any thread may call this.
const tp_hull *tp_mesh_hull(tp_mesh *mesh, tp_error *error);

tp_mesh *tp_hull_mesh(const tp_hull *hull, tp_error *error);
