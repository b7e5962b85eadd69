#include "solver/collision/triangle.h"

enum { MAX_FAN = 64 };

// The sine of the angle by which a normal may lean past a neighbour.
#define LEAN 2e-3f

static bool rises(tp_vec3 step, tp_vec3 outward) {
  float rise = tp_dot(step, outward);
  return rise > 0 && rise * rise > LEAN * LEAN * tp_dot(step, step);
}

// The place in a triangle of the vertex that is neither of two; TP_NONE if it lacks them.
static uint32_t third_corner(const tp_triangle *triangle, uint32_t first, uint32_t second) {
  for (uint32_t i = 0; i < 3; i++) {
    uint32_t from = triangle->vertices[(i + 1) % 3], to = triangle->vertices[(i + 2) % 3];
    if ((from == first && to == second) || (from == second && to == first)) return i;
  }
  return TP_NONE;
}

// Whether the neighbour across an edge reaches farther along `outward` than the edge does.
static bool edge_is_hidden(const tp_surface *surface, const tp_triangle *triangle, uint32_t edge, tp_vec3 outward) {
  if (triangle->neighbours[edge] == TP_NONE) return false;
  const tp_triangle *neighbour = &surface->triangles[triangle->neighbours[edge]];
  uint32_t from = triangle->vertices[edge], to = triangle->vertices[(edge + 1) % 3];
  uint32_t far = third_corner(neighbour, from, to);
  if (far == TP_NONE) return false;
  tp_vec3 along = tp_sub(surface->vertices[to], surface->vertices[from]);
  tp_vec3 step = tp_sub(surface->vertices[neighbour->vertices[far]], surface->vertices[from]);
  return rises(tp_add_scaled(step, along, -tp_dot(step, along) / tp_dot(along, along)), outward);
}

// Likewise for any triangle around a corner. An open fan is walked both ways.
static bool corner_is_hidden(const tp_surface *surface, uint32_t start, uint32_t corner, tp_vec3 outward) {
  const tp_triangle *first = &surface->triangles[start];
  uint32_t hub = first->vertices[corner];
  for (uint32_t way = 1; way <= 2; way++) {
    uint32_t spoke = first->vertices[(corner + way) % 3],
             next = first->neighbours[way == 1 ? corner : (corner + 2) % 3];
    for (int i = 0; i < MAX_FAN && next != TP_NONE; i++) {
      if (next == start) return false;
      const tp_triangle *triangle = &surface->triangles[next];
      uint32_t far = third_corner(triangle, hub, spoke);
      if (far == TP_NONE) break;
      spoke = triangle->vertices[far];
      if (rises(tp_sub(surface->vertices[spoke], surface->vertices[hub]), outward)) return true;
      next = triangle->neighbours[triangle->vertices[(far + 1) % 3] == hub ? far : (far + 2) % 3];
    }
  }
  return false;
}

// Whether the surface goes on rising past the edge or corner that a normal comes from, which makes it a ghost.
static bool is_ghost(const tp_convex *convex, tp_vec3 outward) {
  const tp_triangle *triangle = &convex->surface->triangles[convex->triangle];
  uint32_t top;
  tp_convex_support(convex, outward, &top);
  uint32_t next = (top + 1) % 3, last = (top + 2) % 3;
  bool level_next = !rises(tp_sub(convex->corners[top], convex->corners[next]), outward);
  bool level_last = !rises(tp_sub(convex->corners[top], convex->corners[last]), outward);
  if (!level_next && !level_last) return corner_is_hidden(convex->surface, convex->triangle, top, outward);
  return (level_next && edge_is_hidden(convex->surface, triangle, top, outward)) ||
         (level_last && edge_is_hidden(convex->surface, triangle, last, outward));
}

// Contact along the face's normal, for what lies over the face.
static void face_manifold(tp_pair *pair, tp_vec3 down, bool apart, tp_manifold *manifold) {
  manifold->count = 0;
  float closing = tp_pair_closing(pair, down), depth = 0.25f * pair->a.inner_radius;
  if (closing > 0 && apart) {
    // A body that meets the foot of a slope is over it a moment later.
    float share = tp_min(1, depth / tp_length(pair->motion));
    tp_pair_advance(pair, share);
    depth += share * closing;
  } else if (pair->time > 0 || pair->a.kind == TP_CONVEX_SPHERE) {
    return;
  }
  tp_axis axis = {.normal = down, .separation = -FLT_MAX, .corner_a = TP_NONE, .corner_b = TP_NONE};
  tp_manifold_build(pair, &axis, manifold);
  // What is far under the face without touching it has reached around the surface, not through it.
  for (uint32_t i = 0; apart && i < manifold->count; i++)
    if (manifold->points[i].separation < -depth) manifold->count = 0;
}

void tp_triangle_manifold(tp_pair *pair, const tp_axis *axis, tp_manifold *manifold) {
  const tp_convex *triangle = &pair->b;
  tp_vec3 toward = tp_sub(tp_convex_corner(triangle, 0), tp_convex_middle(&pair->a));
  tp_vec3 down = tp_dot(toward, triangle->axes.y) < 0 ? tp_neg(triangle->axes.y) : triangle->axes.y;
  tp_vec3 lean = tp_sub(axis->normal, down);
  bool apart = axis->separation > 0, pulls_through = !apart && tp_dot(axis->normal, down) < -0.99f;
  if (tp_dot(lean, lean) < LEAN * LEAN) {
    tp_axis level = *axis;
    level.normal = down;
    tp_manifold_build(pair, &level, manifold);
  } else if (pulls_through || is_ghost(triangle, tp_neg(axis->normal))) {
    face_manifold(pair, down, apart, manifold);
  } else {
    tp_manifold_build(pair, axis, manifold);
  }
}
