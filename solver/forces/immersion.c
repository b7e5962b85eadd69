// A solid's volume under a level is the sum of the signed columns between that level and its faces. Columns need no lid
// where the level or a side cuts the solid, so faces are clipped each on their own.
#include "solver/forces/immersion.h"

#include "solver/core/four.h"

enum { MAX_CORNERS = TP_HULL_MAX_FACE_CORNERS + 8 };

uint32_t tp_clip_polygon(const tp_vec3 *corners, uint32_t count, tp_vec3 normal, float offset, tp_vec3 *kept) {
  uint32_t size = 0;
  for (uint32_t i = 0, last = count - 1; i < count; last = i++) {
    float from = tp_dot(corners[last], normal) - offset, to = tp_dot(corners[i], normal) - offset;
    if ((from > 0) != (to > 0) && size <= count) kept[size++] = tp_lerp(corners[last], corners[i], from / (from - to));
    if (to <= 0 && size <= count) kept[size++] = corners[i];
  }
  return size;
}

// The sums are 6 times the volume, and 24 times the moments; 48 times along y.
static inline void add_column(tp_immersion *sums, tp_vec3 a, tp_vec3 b, tp_vec3 c) {
  float area = (b.z - a.z) * (c.x - a.x) - (b.x - a.x) * (c.z - a.z), depth = a.y + b.y + c.y;
  tp_vec3 products = tp_add_scaled(tp_add_scaled(tp_scale(a, a.y + depth), b, b.y + depth), c, c.y + depth);
  sums->volume += area * depth;
  sums->moment = tp_add_scaled(sums->moment, products, area);
}

static tp_immersion finish_sums(tp_immersion sums, float level) {
  float volume = sums.volume / 6;
  return (tp_immersion){volume, {sums.moment.x / 24, sums.moment.y / 48 + level * volume, sums.moment.z / 24}};
}

static tp_immersion under_level(const tp_vec3 *corners, uint32_t count, float level) {
  tp_vec3 kept[MAX_CORNERS];
  tp_immersion sums = {0};
  count = tp_clip_polygon(corners, count, (tp_vec3){0, 1, 0}, level, kept);
  for (uint32_t i = 0; i < count; i++) kept[i].y -= level;
  for (uint32_t i = 2; i < count; i++) add_column(&sums, kept[0], kept[i - 1], kept[i]);
  return finish_sums(sums, level);
}

tp_immersion tp_immerse_polygon(const tp_vec3 *corners, uint32_t count, tp_box box) {
  tp_vec3 first[MAX_CORNERS], second[MAX_CORNERS];
  count = tp_clip_polygon(corners, count, (tp_vec3){1, 0, 0}, box.max.x, first);
  count = tp_clip_polygon(first, count, (tp_vec3){-1, 0, 0}, -box.min.x, second);
  count = tp_clip_polygon(second, count, (tp_vec3){0, 0, 1}, box.max.z, first);
  count = tp_clip_polygon(first, count, (tp_vec3){0, 0, -1}, -box.min.z, second);
  tp_immersion top = under_level(second, count, box.max.y), bottom = under_level(second, count, box.min.y);
  return (tp_immersion){top.volume - bottom.volume, tp_sub(top.moment, bottom.moment)};
}

static inline void place_vertices(const tp_hull *hull, tp_quat rotation, tp_vec3 position, tp_four *points) {
  tp_mat3 axes = tp_mat3_from_quat(rotation);
  tp_four x = tp_four_from(axes.x), y = tp_four_from(axes.y), z = tp_four_from(axes.z), shift = tp_four_from(position);
  for (uint32_t i = 0; i < hull->vertex_count; i++)
    points[i] = x * hull->vertices[i].x + y * hull->vertices[i].y + (z * hull->vertices[i].z + shift);
}

static inline __attribute__((always_inline)) tp_immersion immerse_hull(const tp_hull *hull, tp_transform pose,
                                                                       tp_box box, tp_simd simd) {
  tp_four points[TP_HULL_MAX_VERTICES];
  float reach = tp_length(tp_highest(hull->bounds.max, tp_neg(hull->bounds.min)));
  tp_box bounds = tp_box_expand((tp_box){pose.position, pose.position}, reach);
  tp_immersion sum = {0};
  if (!tp_box_overlaps(bounds, box)) return sum;
  box.max.y = bounds.max.y = tp_min(box.max.y, bounds.max.y);
  if (tp_box_contains(box, bounds)) {
    tp_vec3 origin = {pose.position.x, box.max.y, pose.position.z};
    place_vertices(hull, pose.rotation, tp_sub(pose.position, origin), points);
    return TP_PICK_KERNEL(simd, tp_immersion_kernels)->floating_hull(hull, (const float *)points, origin);
  }
  place_vertices(hull, pose.rotation, pose.position, points);
  for (uint32_t face = 0; face < hull->face_count; face++) {
    tp_vec3 corners[TP_HULL_MAX_FACE_CORNERS];
    uint32_t count = 0;
    for (uint32_t i = hull->face_starts[face]; i < hull->face_starts[face + 1]; i++)
      corners[count++] = tp_four_vector(points[hull->corners[i]]);
    tp_immersion_add(&sum, tp_immerse_polygon(corners, count, box));
  }
  return sum;
}

tp_immersion tp_immerse_part(const tp_part *part, const tp_transform *pose, const tp_box *box, tp_simd simd) {
  if (part->kind == TP_PART_HULL) return immerse_hull(part->hull, *pose, *box, simd);
  return part->kind < TP_PART_HULL ? tp_immerse_round(part, *pose, *box) : (tp_immersion){0};
}
