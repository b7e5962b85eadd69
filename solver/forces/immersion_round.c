// A round part is cut into discs along its axis. Each disc's share is exact, and they are summed by Gauss's rule
// between the heights at which a side of the box starts or stops cutting them.
#include "solver/forces/immersion.h"

#include "solver/core/trigonometry.h"

enum { MAX_SIDES = 6, MAX_CORNERS = 4 + MAX_SIDES + 1, MAX_BREAKS = 4 + 6 * MAX_SIDES, GAUSS_POINTS = 6 };

// In the part's frame, and in units of its radius.
typedef struct cut_part {
  float half_length;
  bool has_domes;
  tp_plane sides[MAX_SIDES]; // those that cut it
  uint32_t side_count;
} cut_part;

// Adds the signed triangle from the disc's middle to an edge inside it, or the sector toward an edge outside it.
static void add_wedge(tp_immersion *sum, tp_vec3 from, tp_vec3 to, float radius, bool inside) {
  float twice_area = from.x * to.z - from.z * to.x;
  if (inside) {
    tp_immersion_add(sum, (tp_immersion){twice_area / 2, tp_scale(tp_add(from, to), twice_area / 6)});
    return;
  }
  tp_vec3 chord = tp_scale(tp_sub(tp_normalize(to), tp_normalize(from)), radius * radius * radius / 3);
  float angle = (float)tp_atan2(twice_area, tp_dot(from, to));
  tp_immersion_add(sum, (tp_immersion){angle * radius * radius / 2, {chord.z, 0, -chord.x}});
}

static void add_edge(tp_immersion *sum, tp_vec3 from, tp_vec3 to, float radius) {
  tp_vec3 along = tp_sub(to, from);
  float squared = tp_max(tp_dot(along, along), 1e-20f), middle = -tp_dot(from, along) / squared;
  tp_vec3 nearest = tp_add_scaled(from, along, middle);
  float half = sqrtf(tp_max(radius * radius - tp_dot(nearest, nearest), 0) / squared);
  float enter = tp_clamp(middle - half, 0, 1), leave = tp_clamp(middle + half, 0, 1);
  if (enter == leave) {
    add_wedge(sum, from, to, radius, false);
    return;
  }
  if (enter > 0) add_wedge(sum, from, tp_lerp(from, to, enter), radius, false);
  add_wedge(sum, tp_lerp(from, to, enter), tp_lerp(from, to, leave), radius, true);
  if (leave < 1) add_wedge(sum, tp_lerp(from, to, leave), to, radius, false);
}

// The area and moment of the disc at a height.
static tp_immersion slice(const cut_part *part, float height) {
  float dome = tp_max(fabsf(height) - part->half_length, 0), radius = sqrtf(tp_max(1 - dome * dome, 0));
  tp_vec3 polygons[2][MAX_CORNERS] = {{{-2, 0, -2}, {2, 0, -2}, {2, 0, 2}, {-2, 0, 2}}};
  uint32_t count = 4, cuts = 0;
  for (const tp_plane *side = part->sides; side < part->sides + part->side_count; side++) {
    float offset = side->offset - side->normal.y * height;
    float reach = radius * sqrtf(side->normal.x * side->normal.x + side->normal.z * side->normal.z);
    if (offset <= -reach) return (tp_immersion){0};
    if (offset >= reach) continue;
    count = tp_clip_polygon(polygons[cuts % 2], count, side->normal, offset, polygons[(cuts + 1) % 2]);
    cuts++;
  }
  tp_immersion sum = {.volume = cuts ? 0 : (float)TP_PI * radius * radius};
  for (uint32_t i = 0, last = count - 1; cuts && i < count; last = i++)
    add_edge(&sum, polygons[cuts % 2][last], polygons[cuts % 2][i], radius);
  sum.moment.y = sum.volume * height;
  return sum;
}

typedef struct breaks {
  float heights[MAX_BREAKS]; // rising
  uint32_t count;
} breaks;

static void add_break(breaks *all, float height, float low, float high) {
  if (!(height >= low && height <= high)) return;
  uint32_t at = all->count++;
  for (; at > 0 && all->heights[at - 1] > height; at--) all->heights[at] = all->heights[at - 1];
  all->heights[at] = height;
}

static void add_side_breaks(breaks *all, const cut_part *part, tp_plane side) {
  float half = part->half_length, across = sqrtf(side.normal.x * side.normal.x + side.normal.z * side.normal.z);
  for (int end = -1; end <= 1; end += 2) {
    float sign = (float)end, offset = side.offset - side.normal.y * sign * half;
    if (side.normal.y != 0) add_break(all, (side.offset + sign * across) / side.normal.y, -half, half);
    if (!part->has_domes || fabsf(offset) >= 1) continue;
    float middle = sign * half + offset * side.normal.y, spread = across * sqrtf(1 - offset * offset);
    float low = end < 0 ? -half - 1 : half;
    add_break(all, middle - spread, low, low + 1);
    add_break(all, middle + spread, low, low + 1);
  }
}

static tp_immersion integrate(const cut_part *part) {
  static const float places[GAUSS_POINTS] = {0.03376524f, 0.16939531f, 0.38069041f,
                                             0.61930959f, 0.83060469f, 0.96623476f};
  static const float weights[GAUSS_POINTS] = {0.08566225f, 0.18038079f, 0.23395697f,
                                              0.23395697f, 0.18038079f, 0.08566225f};
  float half = part->half_length, top = part->has_domes ? half + 1 : half;
  breaks all = {{-top, -half, half, top}, 4};
  for (uint32_t i = 0; i < part->side_count; i++) add_side_breaks(&all, part, part->sides[i]);
  // Where two sides meet within the part there are kinks between the breaks.
  int pieces = part->side_count > 1 ? 3 : 1;
  tp_immersion sum = {0};
  for (uint32_t i = 1; i < all.count; i++) {
    float length = (all.heights[i] - all.heights[i - 1]) / (float)pieces;
    for (int piece = 0; piece < pieces && length > 0; piece++) {
      for (int j = 0; j < GAUSS_POINTS; j++) {
        tp_immersion disc = slice(part, all.heights[i - 1] + ((float)piece + places[j]) * length);
        tp_immersion_add(&sum,
                         (tp_immersion){disc.volume * weights[j] * length, tp_scale(disc.moment, weights[j] * length)});
      }
    }
  }
  return sum;
}

static tp_immersion immerse_unit(const cut_part *part) {
  const float pi = (float)TP_PI;
  if (part->side_count == 0)
    return (tp_immersion){.volume = pi * (2 * part->half_length + (part->has_domes ? 4.0f / 3 : 0))};
  if (part->side_count > 1 || part->half_length > 0) return integrate(part);
  float offset = part->sides->offset, depth = 1 + offset, waterline = 1 - offset * offset;
  return (tp_immersion){pi * depth * depth * (3 - depth) / 3,
                        tp_scale(part->sides->normal, -pi * waterline * waterline / 4)};
}

tp_immersion tp_immerse_round(const tp_part *part, tp_transform pose, tp_box box) {
  float radius = part->radius;
  cut_part cut = {.half_length = part->kind == TP_PART_SPHERE ? 0 : part->half_length / radius,
                  .has_domes = part->kind != TP_PART_CYLINDER};
  tp_mat3 rows = tp_mat3_from_quat(tp_quat_inverse(pose.rotation));
  for (int axis = 0; axis < 3; axis++) {
    tp_vec3 normal = axis == 0 ? rows.x : axis == 1 ? rows.y : rows.z;
    float reach =
        fabsf(normal.y) * cut.half_length + (cut.has_domes ? 1 : sqrtf(normal.x * normal.x + normal.z * normal.z));
    float above = tp_component(tp_sub(box.max, pose.position), axis) / radius;
    float below = tp_component(tp_sub(pose.position, box.min), axis) / radius;
    if (tp_min(above, below) <= -reach) return (tp_immersion){0};
    if (above < reach) cut.sides[cut.side_count++] = (tp_plane){normal, above};
    if (below < reach) cut.sides[cut.side_count++] = (tp_plane){tp_neg(normal), below};
  }
  tp_immersion unit = immerse_unit(&cut);
  float cube = radius * radius * radius;
  tp_vec3 moment = tp_scale(tp_mat3_apply_transposed(rows, unit.moment), cube * radius);
  return (tp_immersion){unit.volume * cube, tp_add_scaled(moment, pose.position, unit.volume * cube)};
}
