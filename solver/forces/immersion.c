// A solid's volume under a level is the sum of the signed columns between that level and its faces. Columns need no lid
// where the level or a side cuts the solid, so faces are clipped each on their own.
#include "solver/forces/immersion.h"

#include "solver/collision/four.h"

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

// Six times the volumes of tetrahedra with their tip at the origin, and 24 times their moments.
typedef struct cones {
  tp_four volumes;
  tp_four3 moments;
} cones;

static inline tp_four3 mixed(tp_four3 a, tp_four share_a, tp_four3 b, tp_four share_b) {
  return (tp_four3){a.x * share_a + b.x * share_b, a.y * share_a + b.y * share_b, a.z * share_a + b.z * share_b};
}

// Adds the parts of four triangles that are under y = 0. Where one corner is on its own side of that, the tip that it
// makes with the crossings of its edges is all that is wet; or it is dry, and is taken from the whole.
static inline void add_cones(cones *sums, const tp_four3 corners[3]) {
  const tp_four zero = tp_four_of(0), one = tp_four_of(1);
  tp_four3 a = corners[0], b = corners[1], c = corners[2];
  tp_four_flags wet[3] = {a.y < 0, b.y < 0, c.y < 0}, mostly = (wet[0] & wet[1]) | (wet[2] & (wet[0] | wet[1]));
  tp_four volumes = a.x * (b.y * c.z - b.z * c.y) + a.y * (b.z * c.x - b.x * c.z) + a.z * (b.x * c.y - b.y * c.x);
  tp_four whole = tp_four_pick(mostly, volumes, zero), signed_volumes = tp_four_pick(mostly, -volumes, volumes);
  tp_four shares[3], weights[3] = {whole, whole, whole};
#pragma GCC unroll 3
  for (int i = 0; i < 3; i++)
    shares[i] = corners[i].y / tp_four_pick(wet[i] ^ wet[(i + 1) % 3], corners[i].y - corners[(i + 1) % 3].y, one);
  sums->volumes += whole;
#pragma GCC unroll 3
  for (int i = 0; i < 3; i++) {
    tp_four ahead = shares[i], behind = 1 - shares[(i + 2) % 3];
    tp_four tip = tp_four_pick(wet[i] ^ mostly, signed_volumes * ahead * behind, zero);
    sums->volumes += tip;
    weights[i] += tip * (3 - ahead - behind);
    weights[(i + 1) % 3] += tip * ahead;
    weights[(i + 2) % 3] += tip * behind;
  }
  sums->moments = mixed(mixed(a, weights[0], b, weights[1]), one, mixed(c, weights[2], sums->moments, one), one);
}

static float total(tp_four a) { return (a[0] + a[1]) + (a[2] + a[3]); }

static const uint8_t *cut_into_fans(const tp_hull *hull, uint8_t (*room)[3]) {
  for (uint32_t face = 0, count = 0; face < hull->face_count; face++) {
    for (uint32_t first = hull->face_starts[face], i = first + 2; i < hull->face_starts[face + 1]; i++, count++) {
      room[count][0] = hull->corners[first];
      room[count][1] = hull->corners[i - 1];
      room[count][2] = hull->corners[i];
    }
  }
  return room[0];
}

// The usual case, of a hull that only the top cuts. The points are from `origin`, which lies in the top.
static tp_immersion floating_hull(const tp_hull *hull, const tp_four *points, tp_vec3 origin) {
  uint8_t room[2 * TP_HULL_MAX_VERTICES][3];
  const uint8_t *fans = hull->corners;
  uint32_t count = hull->face_starts[hull->face_count] - 2 * hull->face_count;
  if (count > hull->face_count) fans = cut_into_fans(hull, room);
  cones sums = {0};
  for (uint32_t i = 0; i < count; i += 4) {
    // Spare lanes get a triangle with no area.
    static const uint8_t nothing[3];
    const uint8_t *a = &fans[(size_t)3 * i], *b = i + 1 < count ? a + 3 : nothing;
    const uint8_t *c = i + 2 < count ? a + 6 : nothing, *d = i + 3 < count ? a + 9 : nothing;
    tp_four3 corners[3];
#pragma GCC unroll 3
    for (int j = 0; j < 3; j++) corners[j] = tp_four_transposed(points[a[j]], points[b[j]], points[c[j]], points[d[j]]);
    add_cones(&sums, corners);
  }
  float volume = total(sums.volumes) / 6;
  tp_vec3 moment = {total(sums.moments.x), total(sums.moments.y), total(sums.moments.z)};
  return (tp_immersion){volume, tp_add_scaled(tp_scale(moment, 1.0f / 24), origin, volume)};
}

static tp_immersion immerse_hull(const tp_hull *hull, tp_transform pose, tp_box box) {
  tp_four points[TP_HULL_MAX_VERTICES], low = tp_four_of(FLT_MAX), high = -low;
  tp_mat3 axes = tp_mat3_from_quat(pose.rotation);
  tp_four x = tp_four_from(axes.x), y = tp_four_from(axes.y), z = tp_four_from(axes.z),
          position = tp_four_from(pose.position);
  for (uint32_t i = 0; i < hull->vertex_count; i++) {
    points[i] = x * hull->vertices[i].x + y * hull->vertices[i].y + z * hull->vertices[i].z + position;
    low = tp_four_min(low, points[i]);
    high = tp_four_max(high, points[i]);
  }
  tp_box bounds = {tp_four_vector(low), tp_four_vector(high)};
  tp_immersion sum = {0};
  if (!tp_box_overlaps(bounds, box)) return sum;
  box.max.y = bounds.max.y = tp_min(box.max.y, bounds.max.y);
  if (tp_box_contains(box, bounds)) {
    tp_vec3 origin = {(low[0] + high[0]) / 2, box.max.y, (low[2] + high[2]) / 2};
    for (uint32_t i = 0; i < hull->vertex_count; i++) points[i] -= tp_four_from(origin);
    return floating_hull(hull, points, origin);
  }
  for (uint32_t face = 0; face < hull->face_count; face++) {
    tp_vec3 corners[TP_HULL_MAX_FACE_CORNERS];
    uint32_t count = 0;
    for (uint32_t i = hull->face_starts[face]; i < hull->face_starts[face + 1]; i++)
      corners[count++] = tp_four_vector(points[hull->corners[i]]);
    tp_immersion_add(&sum, tp_immerse_polygon(corners, count, box));
  }
  return sum;
}

tp_immersion tp_immerse_part(const tp_part *part, tp_transform pose, tp_box box) {
  if (part->kind == TP_PART_HULL) return immerse_hull(part->hull, pose, box);
  return part->kind < TP_PART_HULL ? tp_immerse_round(part, pose, box) : (tp_immersion){0};
}
