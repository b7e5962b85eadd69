// Closed forms for the distance from a point to a shape, in the shape's frame.
#pragma once

#include "solver/collision/rim.h"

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

// Whether the rim's origin lies straight over or under its triangle.
static inline bool tp_rim_surrounds(const tp_rim *rim, tp_vec3 normal) {
  return tp_four_least(tp_four_dot(rim->starts, tp_rim_outwards(rim, normal))) >= 0;
}

// The shortest way to a rim from a segment through its origin. It starts `*place` along the unit vector `axis`.
static inline tp_vec3 tp_rim_nearest(const tp_rim *rim, tp_vec3 axis, float half_length, float *place) {
  tp_four3 starts = rim->starts, ways = rim->ways;
  tp_four squares = tp_four_dot(ways, ways) + FLT_MIN, behind = tp_four_dot(starts, ways), places = tp_four_of(0);
  tp_four slants = tp_four_along(ways, axis), heights = tp_four_along(starts, axis);
  if (half_length > 0)
    places =
        tp_four_clamp((heights * squares - behind * slants) / tp_four_max(squares - slants * slants, 1e-6f * squares),
                      -half_length, half_length);
  tp_four shares = tp_four_clamp((places * slants - behind) / squares, 0, 1);
  places = tp_four_clamp(heights + shares * slants, -half_length, half_length);
  tp_four3 gaps = {starts.x + ways.x * shares - places * axis.x, starts.y + ways.y * shares - places * axis.y,
                   starts.z + ways.z * shares - places * axis.z};
  tp_four lengths = tp_four_dot(gaps, gaps);
  int best = lengths[2] < tp_min(lengths[0], lengths[1]) ? 2 : lengths[1] < lengths[0];
  *place = places[best];
  return tp_four_lane(gaps, best);
}

// Whether the point lies straight over or under a triangle that runs anticlockwise about the normal.
static inline bool tp_triangle_covers(const tp_vec3 corners[3], tp_vec3 normal, tp_vec3 point) {
  tp_rim rim = tp_rim_from(corners[0], corners[1], corners[2], point);
  return tp_rim_surrounds(&rim, normal);
}

// The nearest point on a triangle's edges.
static inline tp_vec3 tp_triangle_rim_nearest(const tp_vec3 corners[3], tp_vec3 point) {
  tp_rim rim = tp_rim_from(corners[0], corners[1], corners[2], point);
  float place;
  return tp_add(point, tp_rim_nearest(&rim, (tp_vec3){0, 0, 0}, 0, &place));
}
