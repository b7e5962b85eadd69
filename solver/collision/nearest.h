// Closed forms for the distance from a point to a shape, in the shape's frame.
#pragma once

#include "solver/core/vector.h"

// Negative inside. The normal points outward at the nearest point of the surface.
static inline float tp_box_distance(tp_vec3 half_size, tp_vec3 point, tp_vec3 *normal) {
  tp_vec3 outside = tp_sub(point, tp_lowest(tp_highest(point, tp_neg(half_size)), half_size));
  float distance = tp_length(outside);
  if (distance > 1e-12f) {
    *normal = tp_scale(outside, 1 / distance);
    return distance;
  }
  tp_vec3 gap = tp_sub(tp_abs(point), half_size);
  int axis = gap.y >= tp_max(gap.x, gap.z) ? 1 : gap.x >= gap.z ? 0 : 2;
  float side = tp_component(point, axis) < 0 ? -1 : 1;
  *normal = (tp_vec3){axis == 0 ? side : 0, axis == 1 ? side : 0, axis == 2 ? side : 0};
  return tp_component(gap, axis);
}

// Likewise. A cylinder is a box in the plane through its axis and the point.
static inline float tp_cylinder_distance(float radius, float half_length, tp_vec3 point, tp_vec3 *normal) {
  float out = sqrtf(point.x * point.x + point.z * point.z);
  float distance = tp_box_distance((tp_vec3){radius, half_length, FLT_MAX}, (tp_vec3){out, point.y, 0}, normal);
  if (out > 1e-12f) *normal = (tp_vec3){normal->x * point.x / out, normal->y, normal->x * point.z / out};
  return distance;
}

static inline tp_vec3 tp_segment_nearest(tp_vec3 from, tp_vec3 to, tp_vec3 point) {
  tp_vec3 along = tp_sub(to, from);
  float share = tp_dot(tp_sub(point, from), along) / tp_max(tp_dot(along, along), FLT_MIN);
  return tp_add_scaled(from, along, tp_clamp(share, 0, 1));
}

// Whether the point lies straight over or under a triangle that runs anticlockwise about the normal.
static inline bool tp_triangle_covers(const tp_vec3 corners[3], tp_vec3 normal, tp_vec3 point) {
  for (int i = 0, last = 2; i < 3; last = i++)
    if (tp_dot(tp_cross(tp_sub(corners[i], corners[last]), tp_sub(point, corners[last])), normal) < 0) return false;
  return true;
}

// The nearest point on a triangle's edges.
static inline tp_vec3 tp_triangle_rim_nearest(const tp_vec3 corners[3], tp_vec3 point) {
  tp_vec3 best = corners[0];
  float least = FLT_MAX;
  for (int i = 0, last = 2; i < 3; last = i++) {
    tp_vec3 nearest = tp_segment_nearest(corners[last], corners[i], point), between = tp_sub(nearest, point);
    if (tp_dot(between, between) >= least) continue;
    least = tp_dot(between, between);
    best = nearest;
  }
  return best;
}
