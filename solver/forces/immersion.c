// A solid's volume under a level is the sum of the signed columns between that level and its faces. Columns need no lid
// where the level or a side cuts the solid, so faces are clipped each on their own.
#include "solver/forces/immersion.h"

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

static inline tp_vec3 crossing(tp_vec3 under, tp_vec3 over) {
  return tp_lerp(under, over, under.y / (under.y - over.y));
}

// The usual case, of a hull that only the top cuts. The points' heights are from that.
static tp_immersion floating_hull(const tp_hull *hull, const tp_vec3 *points, float level) {
  tp_immersion sums = {0};
  for (uint32_t face = 0; face < hull->face_count; face++) {
    const uint8_t *corners = &hull->corners[hull->face_starts[face]],
                  *end = &hull->corners[hull->face_starts[face + 1]];
    for (const uint8_t *corner = corners + 2; corner < end; corner++) {
      const tp_vec3 *fan[] = {&points[*corners], &points[corner[-1]], &points[*corner], &points[*corners],
                              &points[corner[-1]]};
      int wet = (fan[0]->y < 0) | (fan[1]->y < 0) << 1 | (fan[2]->y < 0) << 2;
      if (wet == 0) continue;
      static const uint8_t odd_corners[8] = {0, 0, 1, 2, 2, 1, 0, 0};
      tp_vec3 odd = *fan[odd_corners[wet]], next = *fan[odd_corners[wet] + 1], last = *fan[odd_corners[wet] + 2];
      if (wet == 7 || odd.y >= 0) add_column(&sums, odd, next, last);
      if (wet == 7) continue;
      // The tip at the odd corner is what is wet, or else it is dry and is taken away again.
      tp_vec3 first = crossing(odd, next), second = crossing(odd, last);
      add_column(&sums, odd, odd.y < 0 ? first : second, odd.y < 0 ? second : first);
    }
  }
  return finish_sums(sums, level);
}

static tp_immersion immerse_hull(const tp_hull *hull, tp_transform pose, tp_box box) {
  tp_vec3 points[TP_HULL_MAX_VERTICES];
  tp_mat3 axes = tp_mat3_from_quat(pose.rotation);
  tp_box bounds = TP_BOX_EMPTY;
  for (uint32_t i = 0; i < hull->vertex_count; i++) {
    points[i] = tp_add(tp_mat3_apply(axes, hull->vertices[i]), pose.position);
    bounds = tp_box_include(bounds, points[i]);
  }
  tp_immersion sum = {0};
  if (!tp_box_overlaps(bounds, box)) return sum;
  box.max.y = bounds.max.y = tp_min(box.max.y, bounds.max.y);
  if (tp_box_contains(box, bounds)) {
    for (uint32_t i = 0; i < hull->vertex_count; i++) points[i].y -= box.max.y;
    return floating_hull(hull, points, box.max.y);
  }
  for (uint32_t face = 0; face < hull->face_count; face++) {
    tp_vec3 corners[TP_HULL_MAX_FACE_CORNERS];
    uint32_t count = 0;
    for (uint32_t i = hull->face_starts[face]; i < hull->face_starts[face + 1]; i++)
      corners[count++] = points[hull->corners[i]];
    tp_immersion_add(&sum, tp_immerse_polygon(corners, count, box));
  }
  return sum;
}

tp_immersion tp_immerse_part(const tp_part *part, tp_transform pose, tp_box box) {
  if (part->kind == TP_PART_HULL) return immerse_hull(part->hull, pose, box);
  return part->kind < TP_PART_HULL ? tp_immerse_round(part, pose, box) : (tp_immersion){0};
}
