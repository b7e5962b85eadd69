// One piece's face is the reference. The other's is clipped to it, as seen along the normal (Sutherland and Hodgman
// 1974), and each point that is left is measured against the reference.
#include "solver/collision/manifold.h"

#include "solver/collision/nearest.h"

enum { MAX_CLIPPED = 2 * TP_HULL_MAX_FACE_CORNERS };

typedef struct clip_point {
  tp_vec3 position;
  uint32_t feature;
  uint32_t edge; // the feature of the edge that leaves it
} clip_point;

typedef struct polygon {
  uint32_t count;
  clip_point points[MAX_CLIPPED];
} polygon;

typedef struct builder {
  const tp_couple *couple;
  tp_manifold *manifold;
  float reach;   // the greatest separation that is kept
  float floor;   // the least that is possible
  float deepest; // so far
} builder;

// Features are hashes of corners, so a corner keeps its own whichever face it is seen on.
static uint32_t corner_feature(uint32_t corner, bool of_b) {
  uint32_t bits = (2 * corner + of_b + 1) * 0x9E3779B1u;
  return (bits ^ bits >> 15) * 0x85EBCA6Bu;
}

static void add_point(builder *build, tp_vec3 on_a, float separation, uint32_t feature) {
  if (!(separation <= build->reach)) return;
  tp_manifold *manifold = build->manifold;
  if (manifold->count == TP_MANIFOLD_CAPACITY) tp_manifold_reduce(manifold, build->couple->tolerance);
  separation = tp_max(separation, build->floor);
  build->deepest = tp_min(build->deepest, separation);
  manifold->points[manifold->count++] =
      (tp_patch_point){on_a, tp_add_scaled(on_a, manifold->normal, separation), separation, feature};
}

static void start_polygon(const tp_face *face, bool of_b, polygon *out) {
  out->count = face->count;
  for (uint32_t i = 0; i < face->count; i++)
    out->points[i] = (clip_point){face->points[i], corner_feature(face->corners[i], of_b), 0};
  for (uint32_t i = 0, last = face->count - 1; i < face->count; last = i++)
    out->points[last].edge = out->points[last].feature + out->points[i].feature;
}

// Cuts off what lies beyond a plane. Points less than `slack` beyond it stay, so that flush faces keep their corners.
// False, with `out` not set, if that is all of them.
static bool clip(const polygon *in, tp_vec3 outward, tp_vec3 origin, float slack, uint32_t edge, polygon *out) {
  float heights[MAX_CLIPPED], highest = -FLT_MAX;
  for (uint32_t i = 0; i < in->count; i++) {
    heights[i] = tp_dot(tp_sub(in->points[i].position, origin), outward);
    highest = tp_max(highest, heights[i]);
  }
  if (highest <= 0 || highest * highest <= slack * slack * tp_dot(outward, outward)) return false;
  slack *= tp_length(outward);
  out->count = 0;
  for (uint32_t i = 0; i < in->count && out->count + 2 <= MAX_CLIPPED; i++) {
    uint32_t next = i + 1 < in->count ? i + 1 : 0;
    const clip_point *point = &in->points[i];
    bool inside = heights[i] <= slack;
    if (inside) out->points[out->count++] = *point;
    if (inside == (heights[next] <= slack) || (in->count == 2 && i == 1)) continue;
    // A point that stays though it is beyond the plane is its own crossing.
    if (heights[inside ? i : next] >= 0) continue;
    out->points[out->count++] =
        (clip_point){tp_lerp(point->position, in->points[next].position, heights[i] / (heights[i] - heights[next])),
                     point->edge ^ edge, inside && in->count > 2 ? edge : point->edge};
  }
  return true;
}

// Gives whichever of the two polygons holds the result. The first is the input.
static const polygon *clip_to_face(polygon polygons[2], const tp_face *reference, bool of_b, tp_vec3 up, float slack) {
  int current = 0;
  uint32_t last = reference->count - 1, last_feature = corner_feature(reference->corners[last], of_b);
  for (uint32_t i = 0; i < reference->count && polygons[current].count > 0; last = i++) {
    tp_vec3 along = tp_sub(reference->points[i], reference->points[last]);
    uint32_t feature = corner_feature(reference->corners[i], of_b);
    bool is_segment = reference->count == 2;
    current ^= clip(&polygons[current], is_segment ? along : tp_cross(along, up), reference->points[i], slack,
                    is_segment ? feature : feature + last_feature, &polygons[!current]);
    last_feature = feature;
  }
  return &polygons[current];
}

static void add_polygon_points(builder *build, const tp_face *reference, bool of_b, const tp_face *incident) {
  const tp_couple *couple = build->couple;
  tp_vec3 normal = build->manifold->normal, up = of_b ? tp_neg(normal) : normal;
  polygon polygons[2];
  start_polygon(incident, !of_b, &polygons[0]);
  const polygon *clipped = clip_to_face(polygons, reference, of_b, up, 4 * couple->tolerance);
  tp_vec3 slope = tp_scale(reference->normal, 1 / tp_dot(reference->normal, up));
  for (const clip_point *point = clipped->points; point < clipped->points + clipped->count; point++) {
    float height = tp_dot(tp_sub(point->position, reference->points[0]), slope);
    add_point(build, tp_add_scaled(point->position, normal, of_b ? couple->a.skin : -height),
              height - couple->a.skin - couple->b.skin, point->feature);
  }
}

// Capsules and the sides of cylinders that lie along each other touch at both ends of their overlap.
static void add_segment_points(builder *build, const tp_face *face_a, const tp_face *face_b) {
  const tp_convex *a = &build->couple->a, *b = &build->couple->b;
  if (fabsf(tp_dot(a->axes.y, b->axes.y)) < 0.98f) return;
  tp_vec3 normal = build->manifold->normal;
  polygon polygons[2];
  start_polygon(face_b, true, &polygons[0]);
  const polygon *clipped = clip_to_face(polygons, face_a, false, normal, 4 * build->couple->tolerance);
  for (const clip_point *point = clipped->points; point < clipped->points + clipped->count; point++) {
    tp_vec3 on_a = tp_segment_nearest(face_a->points[0], face_a->points[1], point->position);
    tp_vec3 between = tp_sub(point->position, on_a);
    float height = tp_dot(between, normal);
    float curving_away = (tp_dot(between, between) - height * height) / (2 * (a->radius + b->radius));
    add_point(build, tp_add_scaled(on_a, normal, a->skin), height + curving_away - a->skin - b->skin, point->feature);
  }
}

static void add_face_points(builder *build, const tp_axis *axis) {
  tp_face face_a, face_b;
  tp_convex_face(&build->couple->a, axis->normal, axis->corner_a, &face_a);
  tp_convex_face(&build->couple->b, tp_neg(axis->normal), axis->corner_b, &face_b);
  if (face_a.count == 2 && face_b.count == 2) {
    add_segment_points(build, &face_a, &face_b);
    return;
  }
  float alignment_a = face_a.count > 2 ? tp_dot(face_a.normal, axis->normal) : 0;
  float alignment_b = face_b.count > 2 ? -tp_dot(face_b.normal, axis->normal) : 0;
  bool of_b = alignment_b + 1e-5f > alignment_a;
  float alignment = of_b ? alignment_b : alignment_a;
  if (alignment < 0.3f) return;
  if (alignment > 0.99998f) build->manifold->normal = of_b ? tp_neg(face_b.normal) : face_a.normal;
  add_polygon_points(build, of_b ? &face_b : &face_a, of_b, of_b ? &face_a : &face_b);
}

static void add_plane_points(builder *build) {
  const tp_convex *a = &build->couple->a;
  tp_vec3 normal = build->manifold->normal;
  float level = tp_dot(build->couple->b.position, normal);
  if (a->kind == TP_CONVEX_HULL) {
    tp_vec3 local = tp_mat3_apply_transposed(a->axes, normal);
    level -= tp_dot(a->position, normal);
    for (uint32_t i = 0; i < a->hull->vertex_count; i++) {
      float separation = level - tp_dot(a->hull->vertices[i], local);
      if (separation <= build->reach) add_point(build, tp_convex_corner(a, i), separation, corner_feature(i, false));
    }
    return;
  }
  tp_face face;
  tp_convex_face(a, normal, TP_NONE, &face);
  for (uint32_t i = 0; i < face.count; i++) {
    tp_vec3 point = tp_add_scaled(face.points[i], normal, a->skin);
    add_point(build, point, level - tp_dot(point, normal), corner_feature(face.corners[i], false));
  }
}

void tp_manifold_build(const tp_couple *couple, const tp_axis *axis, tp_manifold *manifold) {
  builder build = {couple, manifold, couple->margin + tp_couple_closing(couple, axis->normal),
                   axis->separation - couple->tolerance, FLT_MAX};
  manifold->normal = axis->normal;
  manifold->count = 0;
  bool single = axis->has_point && (couple->a.kind == TP_CONVEX_SPHERE || couple->b.kind == TP_CONVEX_SPHERE);
  if (!single && couple->b.kind == TP_CONVEX_PLANE)
    add_plane_points(&build);
  else if (!single)
    add_face_points(&build, axis);
  if (axis->has_point && build.deepest > axis->separation + couple->tolerance)
    add_point(&build, axis->point, axis->separation, 0);
  if (manifold->count > TP_PATCH_POINTS) tp_manifold_reduce(manifold, couple->tolerance);
}

void tp_manifold_build_on(const tp_couple *couple, const tp_face *face, tp_vec3 normal, tp_manifold *manifold) {
  builder build = {couple, manifold, couple->margin + tp_couple_closing(couple, normal), -FLT_MAX, FLT_MAX};
  tp_face under;
  tp_convex_face(&couple->b, tp_neg(normal), TP_NONE, &under);
  manifold->normal = normal;
  manifold->count = 0;
  add_polygon_points(&build, &under, true, face);
  if (manifold->count > TP_PATCH_POINTS) tp_manifold_reduce(manifold, couple->tolerance);
}
