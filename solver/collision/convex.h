// One convex piece of a collider, placed in the frame in which a pair is worked out.
#pragma once

#include "solver/collision/collider.h"
#include "solver/collision/rim.h"

typedef enum tp_convex_kind {
  TP_CONVEX_SPHERE,
  TP_CONVEX_CAPSULE,
  TP_CONVEX_CYLINDER,
  TP_CONVEX_BOX,
  TP_CONVEX_HULL,
  TP_CONVEX_TRIANGLE,
  TP_CONVEX_PLANE,
} tp_convex_kind;

// A sphere is a point and a capsule a segment, called their cores, with a skin. The others are all core.
typedef struct tp_convex {
  tp_convex_kind kind;
  tp_vec3 position;
  tp_mat3 axes; // of a triangle only y is set, to its normal
  float skin;
  float inner_radius, outer_radius; // about tp_convex_middle
  union {
    struct {
      float radius, half_length;
    };
    tp_vec3 half_size;
    const tp_hull *hull;
    struct {
      tp_vec3 corners[3]; // from `position`
      const tp_surface *surface;
      uint32_t triangle;
    };
  };
} tp_convex;

// The part of a core that faces some way: a point, a segment or a polygon, anticlockwise from outside.
typedef struct tp_face {
  uint32_t count;
  tp_vec3 normal;  // of a polygon
  float shortfall; // the most by which a cylinder's true rim reaches farther than the polygon
  tp_vec3 points[TP_HULL_MAX_FACE_CORNERS];
  uint32_t corners[TP_HULL_MAX_FACE_CORNERS]; // the number of each point
} tp_face;

// For any part but a surface.
void tp_convex_from_part(tp_convex *convex, const tp_part *part, tp_transform pose);

// In the surface's axes, with `origin` as the origin.
void tp_convex_from_triangle(tp_convex *convex, const tp_surface *surface, uint32_t triangle, tp_vec3 origin);

tp_box tp_convex_bounds(const tp_convex *convex);

// `corner` is one that lies farthest along the unit vector `direction`; TP_NONE has it looked up.
void tp_convex_face(const tp_convex *convex, tp_vec3 direction, uint32_t corner, tp_face *face);

static inline tp_vec3 tp_convex_place(const tp_convex *convex, tp_vec3 local) {
  return tp_add(tp_mat3_apply(convex->axes, local), convex->position);
}

static inline tp_vec3 tp_convex_middle(const tp_convex *convex) {
  return convex->kind == TP_CONVEX_HULL ? tp_convex_place(convex, convex->hull->centroid) : convex->position;
}

// A cylinder and a plane have none.
static inline uint32_t tp_convex_corner_count(const tp_convex *convex) {
  switch (convex->kind) {
  case TP_CONVEX_SPHERE: return 1;
  case TP_CONVEX_CAPSULE: return 2;
  case TP_CONVEX_TRIANGLE: return 3;
  case TP_CONVEX_BOX: return 8;
  case TP_CONVEX_HULL: return convex->hull->vertex_count;
  default: return 0;
  }
}

static inline tp_vec3 tp_convex_corner(const tp_convex *convex, uint32_t corner) {
  static const float signs[2] = {-1, 1};
  switch (convex->kind) {
  case TP_CONVEX_CAPSULE: return tp_add_scaled(convex->position, convex->axes.y, signs[corner] * convex->half_length);
  case TP_CONVEX_TRIANGLE: return tp_add(convex->position, convex->corners[corner]);
  case TP_CONVEX_HULL: return tp_convex_place(convex, convex->hull->vertices[corner]);
  case TP_CONVEX_BOX:
    return tp_convex_place(
        convex, tp_mul(convex->half_size, (tp_vec3){signs[corner & 1], signs[corner >> 1 & 1], signs[corner >> 2]}));
  default: return convex->position;
  }
}

// The point of the core that lies farthest along `direction`, and its number. Not for a plane.
tp_vec3 tp_convex_support(const tp_convex *convex, tp_vec3 direction, uint32_t *corner);

static inline bool tp_convex_has_open_edge(const tp_convex *triangle) {
  const uint32_t *neighbours = triangle->surface->triangles[triangle->triangle].neighbours;
  return neighbours[0] == TP_NONE || neighbours[1] == TP_NONE || neighbours[2] == TP_NONE;
}

// A triangle's edges, as seen from a point.
static inline tp_rim tp_convex_rim(const tp_convex *triangle, tp_vec3 origin) {
  return tp_rim_from(triangle->corners[0], triangle->corners[1], triangle->corners[2],
                     tp_sub(origin, triangle->position));
}
