// Seen along a triangle's edge, all that is near the triangle lies in one quadrant: low enough over its plane, and
// inside the edge. The body misses if a line through the quadrant's corner has all its corners on the other side.
#include "solver/collision/outline.h"
#include "solver/core/lanes.h"

#include <stddef.h>

typedef struct triangle_lanes {
  tp_lanes3 corners[3], normal;
} triangle_lanes;

TP_INLINE_ALWAYS tp_lanes along(tp_lanes3 a, tp_vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

// The last stands in for those that are missing. Each vector is followed by at least a float's bytes.
TP_INLINE_ALWAYS triangle_lanes gather(const tp_surface *surface, const uint32_t *indices, uint32_t count,
                                       tp_vec3 origin) {
  tp_four rows[TP_LANES][4];
  const float *starts[TP_LANES];
#pragma GCC unroll 8
  for (uint32_t lane = 0; lane < TP_LANES; lane++) {
    const tp_triangle *triangle = &surface->triangles[indices[lane < count ? lane : count - 1]];
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) memcpy(&rows[lane][i], &surface->vertices[triangle->vertices[i]], sizeof(tp_four));
    memcpy(&rows[lane][3], (const char *)triangle + offsetof(tp_triangle, normal), sizeof(tp_four));
    starts[lane] = (const float *)rows[lane];
  }
  triangle_lanes all;
  tp_lanes3 from = {tp_splat(origin.x), tp_splat(origin.y), tp_splat(origin.z)};
#pragma GCC unroll 3
  for (int i = 0; i < 3; i++) all.corners[i] = tp_sub3(tp_gather3(starts, 4 * i, NULL), from);
  all.normal = tp_gather3(starts, 12, NULL);
  return all;
}

TP_INLINE_ALWAYS tp_vec3 corner_of(const tp_convex_outline *outline, uint32_t i) {
  return tp_four_lane(outline->groups[i / 4], (int)(i % 4));
}

TP_INLINE_ALWAYS tp_mask misses(const tp_convex_outline *outline, const triangle_lanes *triangles, tp_vec3 motion,
                                float margin) {
  tp_lanes offset = tp_dot3(triangles->corners[0], triangles->normal), zero = tp_splat(0);
  tp_lanes3 up = tp_scale3(triangles->normal, tp_select(tp_less(offset, zero), tp_splat(1), tp_splat(-1)));
  float skin = outline->skin + margin;
  tp_lanes level = skin - tp_lanes_abs(offset) + tp_lanes_max(along(up, motion), zero);
  tp_lanes heights[4 * TP_CONVEX_OUTLINE_GROUPS], lowest = tp_splat(FLT_MAX);
  uint32_t count = outline->count <= 2 ? outline->count : (outline->count + 3) / 4 * 4;
  for (uint32_t i = 0; i < count; i++) {
    heights[i] = along(up, corner_of(outline, i)) - level;
    lowest = tp_lanes_min(lowest, heights[i]);
  }
  tp_mask clear = tp_positive(lowest);
  if (!tp_any(~clear)) return clear;
  tp_lanes depth = tp_lanes_clamp(-lowest, zero, tp_splat(skin));
  tp_lanes width = tp_lanes_sqrt(depth * (2 * skin - depth)); // of the skin, where it dips under the plane
  tp_lanes3 outwards[3];
  tp_lanes offsets[3], low_slopes[3], high_slopes[3];
#pragma GCC unroll 3
  for (int edge = 0; edge < 3; edge++) {
    tp_lanes3 start = triangles->corners[edge];
    outwards[edge] = tp_cross3(tp_sub3(triangles->corners[(edge + 1) % 3], start), triangles->normal);
    offsets[edge] = tp_dot3(start, outwards[edge]) + tp_lanes_max(along(outwards[edge], motion), zero) +
                    width * tp_length3(outwards[edge]);
    low_slopes[edge] = tp_splat(FLT_MAX);
    high_slopes[edge] = zero;
  }
  for (uint32_t i = 0; i < count; i++) {
    tp_mask is_high = tp_positive(heights[i]);
    tp_lanes inverse = 1.0f / (tp_lanes_abs(heights[i]) + 1e-12f), barred = tp_keep(is_high, tp_splat(FLT_MAX));
    tp_lanes over = tp_keep(is_high, inverse), under = tp_keep(~is_high, inverse);
#pragma GCC unroll 3
    for (int edge = 0; edge < 3; edge++) {
      tp_lanes outside = along(outwards[edge], corner_of(outline, i)) - offsets[edge];
      high_slopes[edge] = tp_lanes_min(high_slopes[edge], outside * over);
      low_slopes[edge] = tp_lanes_min(low_slopes[edge], outside * under + barred);
    }
  }
#pragma GCC unroll 3
  for (int edge = 0; edge < 3; edge++) clear |= tp_positive(low_slopes[edge] + high_slopes[edge]);
  return clear;
}

uint32_t TP_KERNEL(tp_outline_sift)(const tp_convex_outline *outline, const tp_surface *surface, tp_vec3 motion,
                                    float margin, uint32_t *triangles, uint32_t count) {
  uint32_t kept = 0;
  for (uint32_t first = 0; first < count; first += TP_LANES) {
    uint32_t left = count - first;
    triangle_lanes batch = gather(surface, triangles + first, left, outline->middle);
    uint32_t near = tp_bits(~misses(outline, &batch, motion, margin));
    for (near &= left < TP_LANES ? (1u << left) - 1 : ~0u; near; near &= near - 1)
      triangles[kept++] = triangles[first + (uint32_t)__builtin_ctz(near)];
  }
  return kept;
}
