// Seen along a triangle's edge, all that is near the triangle lies in one quadrant: low enough over its plane, and
// inside the edge. The body misses if a line through the quadrant's corner has all its corners on the other side.
#include "solver/collision/outline.h"

#include "solver/core/assert.h"

void tp_convex_outline_init(tp_convex_outline *outline, const tp_convex *convex, tp_vec3 origin) {
  bool is_round = convex->kind <= TP_CONVEX_CYLINDER;
  uint32_t count = convex->kind == TP_CONVEX_CYLINDER ? 2 : tp_convex_corner_count(convex);
  outline->count = count = count <= 4 * TP_CONVEX_OUTLINE_GROUPS ? count : 0;
  outline->skin = is_round ? convex->radius : 0;
  outline->middle = tp_add(tp_convex_middle(convex), origin);
  tp_mat3 axes = convex->axes;
  for (uint32_t first = 0; first < count; first += 4) {
    tp_four3 local;
    if (convex->kind == TP_CONVEX_HULL) {
      tp_vec3 middle = convex->hull->centroid;
      local = tp_four_load(&convex->hull->vertices[first + 4 < count ? first : count - 4]);
      local = (tp_four3){local.x - middle.x, local.y - middle.y, local.z - middle.z};
    } else {
      tp_vec3 half = is_round ? (tp_vec3){0, convex->half_length, 0} : convex->half_size;
      local = (tp_four3){(tp_four){-1, -1, 1, 1} * half.x, (tp_four){-1, 1, -1, 1} * half.y,
                         tp_four_of(first ? half.z : -half.z)};
    }
    outline->groups[first / 4] = (tp_four3){tp_four_along(local, (tp_vec3){axes.x.x, axes.y.x, axes.z.x}),
                                            tp_four_along(local, (tp_vec3){axes.x.y, axes.y.y, axes.z.y}),
                                            tp_four_along(local, (tp_vec3){axes.x.z, axes.y.z, axes.z.z})};
  }
}

// For each corner, 1 over its height above the quadrant, and 1 over its depth in it; 0 for the one that does not apply.
typedef struct levels {
  tp_four over[TP_CONVEX_OUTLINE_GROUPS], under[TP_CONVEX_OUTLINE_GROUPS];
  tp_four barred[TP_CONVEX_OUTLINE_GROUPS]; // huge for a corner that is not in it
} levels;

// Gives the depth of the deepest corner.
static inline float find_levels(const tp_convex_outline *outline, tp_vec3 up, float level, levels *out) {
  tp_four lowest = tp_four_of(FLT_MAX), zero = tp_four_of(0);
  for (uint32_t i = 0; 4 * i < outline->count; i++) {
    tp_four heights = tp_four_along(outline->groups[i], up) - level;
    tp_four inverses = 1 / (tp_four_max(heights, -heights) + 1e-12f);
    out->over[i] = tp_four_pick(heights > 0, inverses, zero);
    out->under[i] = tp_four_pick(heights > 0, zero, inverses);
    out->barred[i] = tp_four_pick(heights > 0, tp_four_of(FLT_MAX), zero);
    lowest = tp_four_min(lowest, heights);
  }
  return -tp_four_least(lowest);
}

static inline bool misses(const tp_convex_outline *outline, const tp_surface *surface, uint32_t triangle,
                          tp_vec3 motion, float margin) {
  const tp_triangle *source = &surface->triangles[triangle];
  const tp_vec3 *vertices = surface->vertices;
  tp_rim rim = tp_rim_from(vertices[source->vertices[0]], vertices[source->vertices[1]], vertices[source->vertices[2]],
                           outline->middle);
  float offset = tp_dot(tp_four_lane(rim.starts, 0), source->normal), skin = outline->skin + margin;
  tp_vec3 up = tp_scale(source->normal, copysignf(1, -offset));
  levels corners;
  float depth = tp_min(find_levels(outline, up, skin - fabsf(offset) + tp_max(0, tp_dot(motion, up)), &corners), skin);
  if (depth < 0) return true;
  float width = sqrtf(depth * (2 * skin - depth)); // of the skin, where it dips under the plane
  tp_four3 outwards = tp_rim_outwards(&rim, source->normal);
  tp_four low_slopes = tp_four_of(FLT_MAX), high_slopes = tp_four_of(0);
  tp_four offsets = tp_four_dot(rim.starts, outwards) + tp_four_max(tp_four_along(outwards, motion), high_slopes) +
                    width * tp_four_sqrt(tp_four_dot(outwards, outwards));
  for (uint32_t i = 0; 4 * i < outline->count; i++) {
#pragma GCC unroll 4
    for (int j = 0; j < 4; j++) {
      if (j == 2 && outline->count <= 2) break;
      tp_four outside = tp_four_along(outwards, tp_four_lane(outline->groups[i], j)) - offsets;
      high_slopes = tp_four_min(high_slopes, outside * corners.over[i][j]);
      low_slopes = tp_four_min(low_slopes, outside * corners.under[i][j] + corners.barred[i][j]);
    }
  }
  return tp_four_least(-low_slopes - high_slopes) < 0;
}

uint32_t tp_convex_outline_sift(const tp_convex_outline *outline, const tp_surface *surface, tp_vec3 motion,
                                float margin, uint32_t *triangles, uint32_t count) {
  if (outline->count == 0) return count;
  for (uint32_t i = 0; i < count; i++)
    for (int j = 0; j < 3; j++) __builtin_prefetch(&surface->vertices[surface->triangles[triangles[i]].vertices[j]]);
  uint32_t kept = 0;
  for (uint32_t i = 0; i < count; i++) {
    triangles[kept] = triangles[i];
    kept += !misses(outline, surface, triangles[i], motion, margin);
  }
  return kept;
}

tp_box tp_convex_outline_bounds(const tp_convex_outline *outline) {
  TP_ASSERT(outline->count > 0);
  tp_four3 low = outline->groups[0], high = low;
  for (uint32_t i = 1; 4 * i < outline->count; i++) {
    tp_four3 group = outline->groups[i];
    low = (tp_four3){tp_four_min(low.x, group.x), tp_four_min(low.y, group.y), tp_four_min(low.z, group.z)};
    high = (tp_four3){tp_four_max(high.x, group.x), tp_four_max(high.y, group.y), tp_four_max(high.z, group.z)};
  }
  tp_vec3 below = {tp_four_least(low.x), tp_four_least(low.y), tp_four_least(low.z)};
  tp_vec3 above = {tp_four_least(-high.x), tp_four_least(-high.y), tp_four_least(-high.z)};
  return tp_box_expand((tp_box){tp_add(outline->middle, below), tp_sub(outline->middle, above)}, outline->skin);
}
