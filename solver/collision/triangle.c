#include "solver/collision/triangle.h"

#include "solver/collision/nearest.h"
#include "solver/core/assert.h"
#include "solver/core/tolerances/collision.h"

enum { MAX_FAN = 64 };

// What the neighbours make of a normal that comes from an edge or a corner.
typedef enum verdict {
  REAL,
  GHOST,  // the surface goes on rising along it
  BESIDE, // as GHOST, but the body is around a corner from the face, so that only the neighbour touches it
} verdict;

typedef struct view {
  const tp_surface *surface;
  uint32_t triangle;
  tp_vec3 outward;
  tp_vec3 middle; // of the body, from the edge or corner
  bool in_front;
  bool hasty; // it matters only whether the normal is real
} view;

static bool rises(tp_vec3 step, tp_vec3 outward) {
  float rise = tp_dot(step, outward);
  return rise > 0 && rise * rise > TP_LEAN_SINE * TP_LEAN_SINE * tp_dot(step, step);
}

// The place in a triangle of the vertex that is neither of two; TP_NONE if it lacks them.
static uint32_t third_corner(const tp_triangle *triangle, uint32_t first, uint32_t second) {
  for (uint32_t i = 0; i < 3; i++) {
    uint32_t from = triangle->vertices[(i + 1) % 3], to = triangle->vertices[(i + 2) % 3];
    if ((from == first && to == second) || (from == second && to == first)) return i;
  }
  return TP_NONE;
}

// For a neighbour that rises by `step`. Its normal is on the same side of the surface as the triangle's. Beside a
// ledge, a body is under the top but outside the wall, so those two disagree on its side.
static verdict judge_side(const view *v, tp_vec3 step, tp_vec3 normal) {
  if (v->hasty) return BESIDE;
  float lift = tp_dot(step, v->surface->triangles[v->triangle].normal);
  bool falls_away = (lift > 0) != v->in_front && lift * lift > 0.01f * tp_dot(step, step);
  return !falls_away && v->in_front == (tp_dot(v->middle, normal) > 0) ? GHOST : BESIDE;
}

static verdict judge_edge(const view *v, uint32_t edge) {
  const tp_surface *surface = v->surface;
  const tp_triangle *triangle = &surface->triangles[v->triangle];
  if (triangle->neighbours[edge] == TP_NONE) return REAL;
  const tp_triangle *neighbour = &surface->triangles[triangle->neighbours[edge]];
  uint32_t from = triangle->vertices[edge], to = triangle->vertices[(edge + 1) % 3];
  uint32_t far = third_corner(neighbour, from, to);
  if (far == TP_NONE) return REAL;
  tp_vec3 along = tp_sub(surface->vertices[to], surface->vertices[from]);
  tp_vec3 step = tp_sub(surface->vertices[neighbour->vertices[far]], surface->vertices[from]);
  step = tp_add_scaled(step, along, -tp_dot(step, along) / tp_dot(along, along));
  return rises(step, v->outward) ? judge_side(v, step, tp_cross(step, along)) : REAL;
}

// Walks the fan of triangles around the corner, both ways if it is open.
static verdict judge_corner(const view *v, uint32_t corner) {
  const tp_surface *surface = v->surface;
  const tp_triangle *first = &surface->triangles[v->triangle];
  uint32_t hub = first->vertices[corner];
  verdict result = REAL;
  for (uint32_t way = 1; way <= 2; way++) {
    uint32_t spoke = first->vertices[(corner + way) % 3];
    uint32_t next = first->neighbours[way == 1 ? corner : (corner + 2) % 3];
    for (int i = 0; i < MAX_FAN && next != TP_NONE; i++) {
      if (next == v->triangle) return result;
      const tp_triangle *triangle = &surface->triangles[next];
      uint32_t far = third_corner(triangle, hub, spoke);
      if (far == TP_NONE) break;
      tp_vec3 before = tp_sub(surface->vertices[spoke], surface->vertices[hub]);
      spoke = triangle->vertices[far];
      tp_vec3 step = tp_sub(surface->vertices[spoke], surface->vertices[hub]);
      if (rises(step, v->outward) || rises(before, v->outward))
        result = judge_side(v, step, way == 1 ? tp_cross(step, before) : tp_cross(before, step));
      if (result == BESIDE) return result;
      next = triangle->neighbours[triangle->vertices[(far + 1) % 3] == hub ? far : (far + 2) % 3];
    }
  }
  return result;
}

static verdict judge(const tp_convex *triangle, tp_vec3 outward, tp_vec3 middle, bool in_front, bool hasty) {
  uint32_t top;
  tp_vec3 from_top = tp_sub(middle, tp_convex_support(triangle, outward, &top));
  view v = {triangle->surface, triangle->triangle, outward, from_top, in_front, hasty};
  uint32_t next = (top + 1) % 3, last = (top + 2) % 3;
  bool level_next = !rises(tp_sub(triangle->corners[top], triangle->corners[next]), outward);
  bool level_last = !rises(tp_sub(triangle->corners[top], triangle->corners[last]), outward);
  if (!level_next && !level_last) return judge_corner(&v, top);
  verdict result = level_next ? judge_edge(&v, top) : REAL;
  return result != REAL || !level_last ? result : judge_edge(&v, last);
}

// Contact along the face's normal, for what lies over the face, in place of an axis that is a ghost.
static void face_manifold(tp_convex_pair *pair, tp_vec3 down, float separation, tp_convex_manifold *manifold) {
  float closing = tp_convex_pair_closing(pair, down), depth = 0.25f * pair->a.inner_radius;
  if (closing > 0 && separation > 0) {
    // A body that meets the foot of a slope is over it a moment later.
    float share = tp_min(1, (separation + depth) / tp_length(pair->motion));
    tp_convex_pair_advance(pair, share);
    depth += share * closing;
  } else if (pair->time > 0 || pair->a.kind == TP_CONVEX_SPHERE) {
    return;
  }
  tp_axis axis = {.normal = down, .separation = -FLT_MAX, .corner_a = TP_NONE, .corner_b = TP_NONE};
  tp_manifold_build(pair, &axis, manifold);
  // What is far under the face, yet hardly touches it, has reached around the surface and not through it.
  for (uint32_t i = 0; i < manifold->count; i++)
    if (manifold->points[i].separation < 8 * tp_min(separation, 0) - depth) manifold->count = 0;
}

// The triangle under the middle of a sunken body answers for its deepest point, wherever that lies.
static void lift(const tp_convex_pair *pair, tp_vec3 down, tp_convex_manifold *manifold) {
  uint32_t corner;
  tp_vec3 lowest = tp_add_scaled(tp_convex_support(&pair->a, down, &corner), down, pair->a.skin);
  tp_axis axis = tp_axis_through(down, tp_dot(tp_sub(tp_convex_corner(&pair->b, 0), lowest), down), lowest);
  tp_manifold_build(pair, &axis, manifold);
}

void tp_triangle_manifold(tp_convex_pair *pair, const tp_axis *axis, tp_convex_manifold *manifold) {
  TP_ASSERT(pair->b.kind == TP_CONVEX_TRIANGLE);
  const tp_convex *triangle = &pair->b;
  tp_vec3 middle = tp_convex_middle(&pair->a);
  float height = tp_dot(tp_sub(middle, tp_convex_corner(triangle, 0)), triangle->axes.y);
  tp_vec3 down = height > 0 ? tp_neg(triangle->axes.y) : triangle->axes.y, lean = tp_sub(axis->normal, down);
  manifold->count = 0;
  if (tp_dot(lean, lean) < TP_LEAN_SINE * TP_LEAN_SINE) {
    tp_axis level = *axis;
    level.normal = down;
    tp_manifold_build(pair, &level, manifold);
    return;
  }
  bool pulls_through = axis->separation < 0 && tp_dot(axis->normal, down) < -0.99f;
  // A ball that is not being swept needs nothing in place of a ghost: a neighbour is nearer.
  bool hasty = pair->a.kind == TP_CONVEX_SPHERE && pair->time == 0;
  verdict result = pulls_through ? GHOST : judge(triangle, tp_neg(axis->normal), middle, height > 0, hasty);
  if (result == REAL) tp_manifold_build(pair, axis, manifold);
  if (result == GHOST) face_manifold(pair, down, axis->separation, manifold);
  if (manifold->count > 0 || fabsf(height) >= 0.9f * pair->a.inner_radius) return;
  tp_rim rim = tp_convex_rim(triangle, middle);
  if (tp_rim_surrounds(&rim, triangle->axes.y)) lift(pair, down, manifold);
}

static bool has_corner(const tp_face *face, uint32_t corner) {
  bool found = false;
  for (uint32_t i = 0; i < face->count; i++) found |= face->corners[i] == corner;
  return found;
}

const tp_face *tp_triangle_facing(tp_convex_pair *pair, tp_vec3 down) {
  tp_face *face = &pair->face;
  // No other face of a box can be nearer to a direction than one within 45°.
  if (pair->a.kind == TP_CONVEX_BOX) {
    if (!face->count || tp_dot(face->normal, down) < 0.71f) tp_convex_face(&pair->a, down, TP_NONE, face);
    return face;
  }
  uint32_t lowest;
  tp_convex_support(&pair->a, down, &lowest);
  if (!has_corner(face, lowest) || tp_dot(face->normal, down) < TP_FLAT_COSINE)
    tp_convex_face(&pair->a, down, lowest, face);
  return face;
}

bool tp_triangle_pokes(const tp_convex_pair *pair, tp_vec3 outward, bool in_front) {
  return judge(&pair->b, outward, tp_convex_middle(&pair->a), in_front, true) == REAL;
}

bool tp_triangle_rests(tp_convex_pair *pair, tp_convex_manifold *manifold) {
  TP_ASSERT(pair->b.kind == TP_CONVEX_TRIANGLE);
  const tp_convex *a = &pair->a, *triangle = &pair->b;
  if (a->kind < TP_CONVEX_BOX || tp_dot(pair->motion, pair->motion) > 4 * pair->margin * pair->margin) return false;
  tp_vec3 middle = tp_convex_middle(a), corner = tp_add(triangle->position, triangle->corners[0]);
  float height = tp_dot(tp_sub(middle, corner), triangle->axes.y);
  tp_vec3 down = tp_scale(triangle->axes.y, copysignf(1, -height));
  uint32_t lowest;
  float separation = tp_dot(tp_sub(corner, tp_convex_support(a, down, &lowest)), down);
  if (separation < -TP_SHALLOW_SHARE * a->inner_radius) return false;
  const tp_face *face = tp_triangle_facing(pair, down);
  if (tp_dot(face->normal, down) < TP_FLAT_COSINE) return false;
  tp_vec3 lean = tp_sub(face->normal, down), outward = tp_neg(face->normal);
  uint32_t top;
  float face_separation = tp_dot(tp_sub(face->points[0], tp_convex_support(triangle, outward, &top)), outward);
  bool pokes = tp_dot(lean, lean) > TP_LEAN_SINE * TP_LEAN_SINE && face_separation > separation &&
               tp_triangle_pokes(pair, outward, height > 0);
  tp_manifold_build_on(pair, face, pokes ? face->normal : down, manifold);
  return true;
}
