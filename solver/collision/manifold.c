// One piece's face is the reference. The other's is clipped to it, as seen along the normal (Sutherland and Hodgman
// 1974), and each point that is left is measured against the reference.
#include "solver/collision/manifold.h"

#include "solver/collision/nearest.h"
#include "solver/core/assert.h"
#include "solver/core/tolerances/collision.h"

enum { MAX_CLIPPED = 2 * TP_HULL_MAX_FACE_CORNERS };

typedef struct polygon {
  uint32_t count;
  tp_four points[MAX_CLIPPED + 2];
} polygon;

typedef struct manifold_builder {
  const tp_convex_pair *pair;
  tp_convex_manifold *manifold;
  float reach;   // the greatest separation that is kept
  float floor;   // the least that is possible
  float deepest; // so far
  float slack;   // by which the points may miss the axis's separation
} manifold_builder;

static inline void add_point(manifold_builder *build, tp_vec3 on_a, float separation) {
  if (!(separation <= build->reach)) return;
  tp_convex_manifold *manifold = build->manifold;
  if (manifold->count == TP_CONVEX_MANIFOLD_CAPACITY)
    tp_manifold_reduce(manifold, build->pair->tolerance, build->pair->stance);
  separation = tp_max(separation, build->floor);
  build->deepest = tp_min(build->deepest, separation);
  manifold->points[manifold->count++] =
      (tp_manifold_point){on_a, tp_add_scaled(on_a, manifold->normal, separation), separation};
}

// Cuts off what lies beyond a plane. Points less than `slack` beyond it stay, and are their own crossings, so that
// flush faces keep their corners. False, with `out` not set, if all stay.
static inline bool clip(const polygon *in, tp_vec3 outward, tp_vec3 origin, float slack, polygon *out) {
  TP_ASSERT(in->count > 0 && in->count <= MAX_CLIPPED + 2);
  float heights[MAX_CLIPPED + 2], highest = -FLT_MAX, height = 0;
  uint32_t count = in->count, kept = 0;
  for (uint32_t i = 0; i < count; i++) {
    tp_four products = (in->points[i] - tp_four_from(origin)) * tp_four_from(outward);
    heights[i] = height = products[0] + products[1] + products[2];
    highest = tp_max(highest, height);
  }
  slack *= tp_length(outward);
  if (highest <= slack) return false;
  // Each point is written, and then counted or not: which way the tests go cannot be foretold.
  for (uint32_t i = 0, last = count - 1; i < count && kept < MAX_CLIPPED; last = i++) {
    float from = height, to = height = heights[i];
    bool crosses = (tp_min(from, to) < 0) & (tp_max(from, to) > slack) & (count > 2 || i == 1);
    out->points[kept] = in->points[last] + (in->points[i] - in->points[last]) * (from / (from - to + FLT_MIN));
    kept += crosses;
    out->points[kept] = in->points[i];
    kept += to <= slack;
  }
  out->count = kept;
  return true;
}

// Gives whichever of the two polygons holds the result.
static const polygon *clip_to_face(const tp_face *incident, const tp_face *reference, tp_vec3 up, float slack,
                                   polygon polygons[2]) {
  int current = 0;
  polygons->count = incident->count;
  for (uint32_t i = 0; i < incident->count; i++) polygons->points[i] = tp_four_from(incident->points[i]);
  for (uint32_t i = 0, last = reference->count - 1; i < reference->count && polygons[current].count > 0; last = i++) {
    tp_vec3 along = tp_sub(reference->points[i], reference->points[last]);
    current ^= clip(&polygons[current], reference->count == 2 ? along : tp_cross(along, up), reference->points[i],
                    slack, &polygons[!current]);
  }
  return &polygons[current];
}

static void add_polygon_points(manifold_builder *build, const tp_face *reference, bool of_b, const tp_face *incident) {
  const tp_convex_pair *pair = build->pair;
  tp_vec3 normal = build->manifold->normal, up = of_b ? tp_neg(normal) : normal;
  polygon polygons[2];
  const polygon *clipped = clip_to_face(incident, reference, up, TP_FLUSH_TOLERANCES * pair->tolerance, polygons);
  tp_vec3 slope = tp_scale(reference->normal, 1 / tp_dot(reference->normal, up));
  for (uint32_t i = 0; i < clipped->count; i++) {
    tp_vec3 point = tp_four_vector(clipped->points[i]);
    float height = tp_dot(tp_sub(point, reference->points[0]), slope);
    add_point(build, tp_add_scaled(point, normal, of_b ? pair->a.skin : -height), height - pair->a.skin - pair->b.skin);
  }
}

// Capsules and the sides of cylinders that lie along each other touch at both ends of their overlap.
static void add_segment_points(manifold_builder *build, const tp_face *face_a, const tp_face *face_b) {
  const tp_convex *a = &build->pair->a, *b = &build->pair->b;
  if (fabsf(tp_dot(a->axes.y, b->axes.y)) < TP_ALONGSIDE_COSINE) return;
  tp_vec3 normal = build->manifold->normal;
  polygon polygons[2];
  const polygon *clipped = clip_to_face(face_b, face_a, normal, TP_FLUSH_TOLERANCES * build->pair->tolerance, polygons);
  for (uint32_t i = 0; i < clipped->count; i++) {
    tp_vec3 on_b = tp_four_vector(clipped->points[i]),
            on_a = tp_segment_nearest(face_a->points[0], face_a->points[1], on_b);
    tp_vec3 between = tp_sub(on_b, on_a);
    float height = tp_dot(between, normal);
    float curving_away = (tp_dot(between, between) - height * height) / (2 * (a->radius + b->radius));
    add_point(build, tp_add_scaled(on_a, normal, a->skin), height + curving_away - a->skin - b->skin);
  }
}

static void add_face_points(manifold_builder *build, const tp_axis *axis) {
  tp_face face_a, face_b;
  tp_convex_face(&build->pair->a, axis->normal, axis->corner_a, &face_a);
  tp_convex_face(&build->pair->b, tp_neg(axis->normal), axis->corner_b, &face_b);
  build->slack += 2 * (face_a.shortfall + face_b.shortfall);
  if (face_a.count == 2 && face_b.count == 2) {
    add_segment_points(build, &face_a, &face_b);
    return;
  }
  float alignment_a = face_a.count > 2 ? tp_dot(face_a.normal, axis->normal) : 0;
  float alignment_b = face_b.count > 2 ? -tp_dot(face_b.normal, axis->normal) : 0;
  bool of_b = alignment_b + 1e-5f > alignment_a;
  float alignment = of_b ? alignment_b : alignment_a;
  if (alignment < TP_REFERENCE_COSINE) return;
  if (alignment > TP_FACE_COSINE) build->manifold->normal = of_b ? tp_neg(face_b.normal) : face_a.normal;
  add_polygon_points(build, of_b ? &face_b : &face_a, of_b, of_b ? &face_a : &face_b);
}

static void add_plane_points(manifold_builder *build) {
  const tp_convex *a = &build->pair->a;
  tp_vec3 normal = build->manifold->normal;
  float level = tp_dot(build->pair->b.position, normal);
  if (a->kind == TP_CONVEX_HULL) {
    tp_vec3 local = tp_mat3_apply_transposed(a->axes, normal);
    build->manifold->planar = false;
    level -= tp_dot(a->position, normal);
    for (uint32_t i = 0; i < a->hull->vertex_count; i++) {
      float separation = level - tp_dot(a->hull->vertices[i], local);
      if (separation <= build->reach) add_point(build, tp_convex_corner(a, i), separation);
    }
    return;
  }
  tp_face face;
  tp_convex_face(a, normal, TP_NONE, &face);
  build->slack += face.shortfall;
  for (uint32_t i = 0; i < face.count; i++) {
    tp_vec3 point = tp_add_scaled(face.points[i], normal, a->skin);
    add_point(build, point, level - tp_dot(point, normal));
  }
}

void tp_manifold_build(const tp_convex_pair *pair, const tp_axis *axis, tp_convex_manifold *manifold) {
  manifold_builder build = {pair,
                            manifold,
                            pair->margin + tp_convex_pair_closing(pair, axis->normal),
                            axis->separation - pair->tolerance,
                            FLT_MAX,
                            pair->tolerance};
  manifold->normal = axis->normal;
  manifold->count = 0;
  manifold->planar = true;
  bool single = axis->has_point && (pair->a.kind == TP_CONVEX_SPHERE || pair->b.kind == TP_CONVEX_SPHERE);
  if (!single && pair->b.kind == TP_CONVEX_PLANE)
    add_plane_points(&build);
  else if (!single)
    add_face_points(&build, axis);
  if (axis->has_point && build.deepest > axis->separation + build.slack)
    add_point(&build, axis->point, axis->separation);
  if (manifold->count > TP_MANIFOLD_POINTS) tp_manifold_reduce(manifold, pair->tolerance, pair->stance);
}

void tp_manifold_build_on(const tp_convex_pair *pair, const tp_face *face, tp_vec3 normal,
                          tp_convex_manifold *manifold) {
  TP_ASSERT(face->count >= 3);
  manifold_builder build = {pair, manifold, pair->margin + tp_convex_pair_closing(pair, normal), -FLT_MAX, FLT_MAX, 0};
  tp_face under;
  tp_convex_face(&pair->b, tp_neg(normal), TP_NONE, &under);
  manifold->normal = normal;
  manifold->count = 0;
  manifold->planar = true;
  add_polygon_points(&build, &under, true, face);
  if (manifold->count > TP_MANIFOLD_POINTS) tp_manifold_reduce(manifold, pair->tolerance, pair->stance);
}
