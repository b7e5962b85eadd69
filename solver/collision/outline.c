// Seen along a triangle's edge, all that is near the triangle lies in one quadrant: low enough over its plane, and
// inside the edge. The body misses if a line through the quadrant's corner has all its corners on the other side.
#include "solver/collision/outline.h"

typedef int32_t four_flags __attribute__((vector_size(16)));

static tp_four pick(four_flags flags, tp_four yes, tp_four no) {
  return (tp_four)((flags & (four_flags)yes) | (~flags & (four_flags)no));
}

static float least(tp_four values) { return tp_min(tp_min(values[0], values[1]), tp_min(values[2], values[3])); }

static tp_four project(const tp_outline *outline, uint32_t group, tp_vec3 direction, float offset) {
  return outline->x[group] * direction.x + outline->y[group] * direction.y + outline->z[group] * direction.z - offset;
}

void tp_outline_init(tp_outline *outline, const tp_convex *convex, tp_vec3 origin) {
  tp_convex core = *convex;
  if (core.kind == TP_CONVEX_CYLINDER) core.kind = TP_CONVEX_CAPSULE;
  uint32_t count = tp_convex_corner_count(&core);
  tp_vec3 middle = tp_convex_middle(&core), corner = middle;
  outline->group_count = count <= 4 * TP_OUTLINE_GROUPS ? (count + 3) / 4 : 0;
  outline->skin = core.kind <= TP_CONVEX_CAPSULE ? core.radius : 0;
  outline->middle = tp_add(middle, origin);
  for (uint32_t i = 0; i < 4 * outline->group_count; i++) {
    if (i < count) corner = tp_sub(tp_convex_corner(&core, i), middle);
    outline->x[i / 4][i % 4] = corner.x;
    outline->y[i / 4][i % 4] = corner.y;
    outline->z[i / 4][i % 4] = corner.z;
  }
}

// Heights and the distances outside the edge are measured from the quadrant's corner.
static bool misses_quadrant(const tp_outline *outline, const tp_four *heights, tp_vec3 outward, float offset) {
  tp_four low_slopes = {FLT_MAX, FLT_MAX, FLT_MAX, FLT_MAX}, high_slopes = {0, 0, 0, 0};
  for (uint32_t i = 0; i < outline->group_count; i++) {
    tp_four sizes = pick(heights[i] > 0, heights[i], -heights[i]) + 1e-12f;
    tp_four slopes = project(outline, i, outward, offset) / sizes;
    low_slopes = pick((heights[i] <= 0) & (slopes < low_slopes), slopes, low_slopes);
    high_slopes = pick((heights[i] > 0) & (slopes < high_slopes), slopes, high_slopes);
  }
  return least(low_slopes) + least(high_slopes) > 0;
}

bool tp_outline_misses(const tp_outline *outline, const tp_surface *surface, uint32_t triangle, tp_vec3 motion,
                       float margin) {
  if (outline->group_count == 0) return false;
  const tp_triangle *source = &surface->triangles[triangle];
  tp_vec3 corners[3];
  for (int i = 0; i < 3; i++) corners[i] = tp_sub(surface->vertices[source->vertices[i]], outline->middle);
  tp_vec3 up = tp_dot(corners[0], source->normal) < 0 ? source->normal : tp_neg(source->normal);
  float skin = outline->skin + margin, level = tp_dot(corners[0], up) + tp_max(0, tp_dot(motion, up)) + skin;
  tp_four heights[TP_OUTLINE_GROUPS], lowest = {FLT_MAX, FLT_MAX, FLT_MAX, FLT_MAX};
  for (uint32_t i = 0; i < outline->group_count; i++) {
    heights[i] = project(outline, i, up, level);
    lowest = pick(heights[i] < lowest, heights[i], lowest);
  }
  float depth = tp_min(-least(lowest), skin);
  if (depth < 0) return true;
  float width = sqrtf(depth * (2 * skin - depth)); // of the skin, where it dips under the plane
  for (int i = 0, last = 2; i < 3; last = i++) {
    tp_vec3 outward = tp_cross(tp_sub(corners[i], corners[last]), source->normal);
    float offset = tp_dot(corners[i], outward) + tp_max(0, tp_dot(motion, outward)) + width * tp_length(outward);
    if (misses_quadrant(outline, heights, outward, offset)) return true;
  }
  return false;
}
