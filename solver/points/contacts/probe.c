#include "solver/points/contacts/probe.h"

#include "solver/collision/gjk.h"

static void make_triangle(tp_convex *convex, const tp_vec3 corners[3]) {
  tp_vec3 u = tp_sub(corners[1], corners[0]), v = tp_sub(corners[2], corners[0]);
  tp_vec3 normal = tp_normalize(tp_cross(u, v));
  *convex = (tp_convex){.kind = TP_CONVEX_TRIANGLE,
                        .position = corners[0],
                        .axes.y = tp_dot(normal, normal) > 0.5f ? normal : (tp_vec3){0, 1, 0},
                        .outer_radius = sqrtf(tp_max(tp_dot(u, u), tp_dot(v, v))),
                        .corners = {{0, 0, 0}, u, v}};
}

// A point or an edge, without thickness.
static void make_rod(tp_convex *convex, const tp_vec3 corners[3], uint32_t count, float radius) {
  tp_vec3 along = tp_sub(corners[count - 1], corners[0]);
  float half = tp_length(along) / 2;
  tp_vec3 y = half > 1e-12f ? tp_scale(along, 0.5f / half) : (tp_vec3){0, 1, 0}, x = tp_perpendicular(y);
  *convex = (tp_convex){.kind = count == 1 ? TP_CONVEX_SPHERE : TP_CONVEX_CAPSULE,
                        .position = tp_add_scaled(corners[0], along, 0.5f),
                        .axes = {x, y, tp_cross(x, y)},
                        .skin = radius,
                        .inner_radius = radius,
                        .outer_radius = radius + half,
                        .radius = radius,
                        .half_length = half};
}

void tp_probe_place(tp_convex *piece, const tp_part *part, uint32_t triangle, tp_transform frame) {
  tp_transform pose = tp_transform_mul(frame, part->pose);
  if (part->kind != TP_PART_SURFACE) {
    tp_convex_from_part(piece, part, pose);
    return;
  }
  tp_vec3 corners[3];
  for (int i = 0; i < 3; i++)
    corners[i] = tp_transform_point(pose, part->surface->vertices[part->surface->triangles[triangle].vertices[i]]);
  make_triangle(piece, corners);
}

static tp_gap gap_between(tp_vec3 from, tp_vec3 to, tp_vec3 otherwise) {
  tp_vec3 between = tp_sub(to, from);
  float distance = tp_length(between);
  return (tp_gap){distance > 1e-9f ? tp_scale(between, 1 / distance) : otherwise, from, {1, 0, 0}, distance};
}

static tp_gap probe_plane(const tp_convex *plane, tp_vec3 point) {
  float height = tp_dot(tp_sub(point, plane->position), plane->axes.y);
  return (tp_gap){plane->axes.y, tp_add_scaled(point, plane->axes.y, -height), {1, 0, 0}, height};
}

static tp_gap probe_triangle(const tp_convex *triangle, tp_vec3 point) {
  float weights[3];
  tp_nearest_weights(triangle->corners, 3, tp_sub(point, triangle->position), weights);
  tp_vec3 nearest = tp_add_scaled(tp_scale(triangle->corners[1], weights[1]), triangle->corners[2], weights[2]);
  tp_gap gap = gap_between(tp_add(triangle->position, nearest), point, triangle->axes.y);
  if (weights[0] > 0 && weights[1] > 0 && weights[2] > 0)
    gap.normal = tp_dot(gap.normal, triangle->axes.y) < 0 ? tp_neg(triangle->axes.y) : triangle->axes.y;
  return gap;
}

static tp_gap probe_sphere(const tp_convex *sphere, const tp_vec3 corners[3], uint32_t count) {
  float weights[3] = {1, 0, 0};
  if (count > 1) tp_nearest_weights(corners, count, sphere->position, weights);
  tp_vec3 nearest =
      tp_mat3_apply((tp_mat3){corners[0], corners[1], corners[2]}, (tp_vec3){weights[0], weights[1], weights[2]});
  tp_gap gap = gap_between(sphere->position, nearest, (tp_vec3){0, 1, 0});
  return (tp_gap){gap.normal,
                  tp_add_scaled(gap.point, gap.normal, sphere->radius),
                  {weights[0], weights[1], weights[2]},
                  gap.separation - sphere->radius};
}

// The nearest place to the axis on a triangle that is seen along it; false if the axis passes through. One that lies
// along the axis is seen as a line, whose plane says nothing. So only its edges are asked.
static bool weigh_outline(const tp_vec3 flat[3], tp_vec3 axis, float weights[3]) {
  float least = FLT_MAX;
  int turns = 0;
  for (int from = 0; from < 3; from++) {
    int to = (from + 1) % 3;
    tp_vec3 edge = tp_sub(flat[to], flat[from]);
    float share = tp_clamp(-tp_dot(flat[from], edge) / tp_max(tp_dot(edge, edge), FLT_MIN), 0, 1);
    tp_vec3 nearest = tp_add_scaled(flat[from], edge, share);
    turns += tp_dot(tp_cross(flat[from], edge), axis) > 0 ? 1 : -1;
    if (!(tp_dot(nearest, nearest) < least)) continue;
    least = tp_dot(nearest, nearest);
    weights[from] = 1 - share;
    weights[to] = share;
    weights[3 - from - to] = 0;
  }
  return least < FLT_MAX && turns != 3 && turns != -3;
}

// A short way for a triangle beside a cylinder or a capsule. False unless it is nearest to the round side.
static bool probe_side(const tp_convex *rod, const tp_vec3 corners[3], tp_gap *gap) {
  tp_vec3 flat[3], axis = rod->axes.y;
  for (int i = 0; i < 3; i++) {
    tp_vec3 arm = tp_sub(corners[i], rod->position);
    flat[i] = tp_add_scaled(arm, axis, -tp_dot(arm, axis));
  }
  if (!weigh_outline(flat, axis, gap->weights)) return false;
  tp_vec3 away = tp_weighted_sum(flat, gap->weights);
  float along = tp_dot(tp_sub(tp_weighted_sum(corners, gap->weights), rod->position), axis), distance = tp_length(away);
  if (!(distance > 0.9f * rod->radius && fabsf(along) < rod->half_length - tp_max(rod->radius - distance, 0)))
    return false;
  gap->normal = tp_scale(away, 1 / distance);
  gap->point = tp_add_scaled(tp_add_scaled(rod->position, axis, along), gap->normal, rod->radius);
  gap->separation = distance - rod->radius;
  return true;
}

static tp_gap probe_any(const tp_convex *piece, const tp_vec3 corners[3], uint32_t count, float radius, float margin) {
  tp_convex_pair pair;
  pair.a = *piece;
  if (count == 3)
    make_triangle(&pair.b, corners);
  else
    make_rod(&pair.b, corners, count, radius);
  tp_convex_pair_start(&pair, (tp_vec3){0}, margin + radius);
  tp_axis axis = piece->kind == TP_CONVEX_TRIANGLE ? tp_gjk_axis(&pair) : tp_convex_pair_axis(&pair);
  tp_gap gap = {axis.normal, axis.point, {1, 0, 0}, axis.separation + pair.b.skin};
  tp_nearest_weights(corners, count, tp_add_scaled(axis.point, axis.normal, gap.separation), gap.weights);
  return gap;
}

tp_gap tp_probe(const tp_convex *piece, const tp_point_row *rows, tp_feature feature, tp_vec3 shift, float radius,
                float margin) {
  tp_vec3 corners[3];
  for (int i = 0; i < 3; i++) corners[i] = tp_add(rows[feature.corners[i]].at, shift);
  tp_gap gap;
  bool rod = piece->kind == TP_CONVEX_CYLINDER || piece->kind == TP_CONVEX_CAPSULE;
  if (piece->kind == TP_CONVEX_PLANE)
    gap = probe_plane(piece, corners[0]);
  else if (piece->kind == TP_CONVEX_SPHERE)
    gap = probe_sphere(piece, corners, feature.count);
  else if (piece->kind == TP_CONVEX_TRIANGLE && feature.count == 1)
    gap = probe_triangle(piece, corners[0]);
  else if (!(rod && feature.count == 3 && probe_side(piece, corners, &gap)))
    gap = probe_any(piece, corners, feature.count, radius, margin);
  gap.separation -= radius;
  return gap;
}
