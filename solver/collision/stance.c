#include "solver/collision/stance.h"

#include "solver/core/tolerances/collision.h"

// How far the points reach from their middle along `out`, times its length.
static float reach_along(const tp_convex_manifold *manifold, tp_vec3 middle, tp_vec3 out) {
  float reach = 0;
  for (uint32_t i = 0; i < manifold->count; i++)
    reach = tp_max(reach, tp_dot(tp_sub(manifold->points[i].anchor_a, middle), out));
  return reach;
}

static bool lies_far_out(const tp_convex_manifold *manifold, tp_vec3 middle, tp_vec3 out, float share) {
  return tp_dot(out, out) > share * reach_along(manifold, middle, out);
}

// The ends of a wide chord beyond the load, on which the body rocks as steadily as a box; then two points far back.
static bool points_around(const tp_convex_manifold *manifold, tp_vec3 middle, tp_vec3 out, uint32_t best[4]) {
  tp_vec3 left = tp_cross(manifold->normal, out);
  float load = tp_dot(out, out), chord = load + TP_CHORD_SHARE * (reach_along(manifold, middle, out) - load);
  float scores[4] = {0};
  for (uint32_t i = 0; i < manifold->count; i++) {
    tp_vec3 place = tp_sub(manifold->points[i].anchor_a, middle);
    float ahead = tp_dot(place, out), aside = tp_dot(place, left);
    uint32_t corner = 2 * (ahead < 0) + (aside < 0);
    float score = ahead < 0 ? fabsf(aside) - TP_REAR_POINT_SLOPE * ahead : ahead < chord ? ahead : chord + fabsf(aside);
    if (!(score > scores[corner])) continue;
    scores[corner] = score;
    best[corner] = i;
  }
  return scores[0] > 0 && scores[1] > 0 && scores[2] > 0 && scores[3] > 0;
}

// A load that points at one end of its chord needs that corner's other neighbour too, which leaves one point behind.
static void steady_corner(const tp_convex_manifold *manifold, tp_vec3 middle, tp_vec3 out, uint32_t best[4]) {
  tp_vec3 left = tp_cross(manifold->normal, out);
  float one = tp_dot(tp_sub(manifold->points[best[0]].anchor_a, middle), left),
        other = tp_dot(tp_sub(manifold->points[best[1]].anchor_a, middle), left);
  float wide = one > -other ? one : other, most = 0, least = 0;
  if (tp_min(one, -other) > TP_LOPSIDED_CHORD_SHARE * fabsf(wide)) return;
  for (uint32_t i = 0; i < manifold->count; i++) {
    tp_vec3 place = tp_sub(manifold->points[i].anchor_a, middle);
    float ahead = tp_dot(place, out);
    if (ahead > most && -tp_dot(place, left) / wide > TP_LOPSIDED_CHORD_SHARE) {
      most = ahead;
      best[2] = i;
    }
  }
  for (uint32_t i = 0; most > 0 && i < manifold->count; i++) {
    float ahead = tp_dot(tp_sub(manifold->points[i].anchor_a, middle), out);
    best[3] = ahead < least ? i : best[3];
    least = tp_min(least, ahead);
  }
}

uint64_t tp_stance_choose(const tp_convex_manifold *manifold, const tp_stance_source *source, float tolerance) {
  const tp_manifold_point *points = manifold->points;
  tp_vec3 middle = {0}, normal = manifold->normal;
  float deepest = FLT_MAX;
  for (uint32_t i = 0; i < manifold->count; i++) {
    middle = tp_add(middle, points[i].anchor_a);
    deepest = tp_min(deepest, points[i].separation);
  }
  uint32_t flat = 0, lowest = 0;
  while (lowest + 1 < manifold->count && points[lowest].separation > deepest) lowest++;
  for (uint32_t i = 0; i < manifold->count; i++)
    flat += points[i].separation - deepest <= TP_TELLING_GAP_TOLERANCES * tolerance;
  if (flat <= TP_MANIFOLD_POINTS) return 0;
  middle = tp_scale(middle, 1 / (float)manifold->count);
  tp_stance stance;
  if (!source->find(source->context, normal, middle, &stance)) return 0;
  tp_vec3 weight = tp_cross(tp_cross(normal, tp_sub(stance.weight, middle)), normal),
          out = tp_cross(tp_cross(normal, tp_sub(stance.pressure, middle)), normal);
  // The pressure swings about the line of the weight, and points that followed it would pump that swing up.
  bool is_far = lies_far_out(manifold, middle, out, TP_FAR_PRESSURE_SHARE);
  if (lies_far_out(manifold, middle, weight, TP_FAR_WEIGHT_SHARE) && (!is_far || tp_dot(weight, out) > 0))
    out = weight;
  else if (!is_far)
    return 0;
  uint32_t best[4] = {0};
  if (!points_around(manifold, middle, out, best)) return 0;
  float one = points[best[0]].separation - deepest, other = points[best[1]].separation - deepest;
  // A face that has swung aside comes back onto its chord, which must be there to meet it.
  if (tp_min(one, other) > tolerance / 2 || tp_max(one, other) > tolerance)
    best[2 + (points[best[3]].separation < points[best[2]].separation)] = lowest;
  else
    steady_corner(manifold, middle, out, best);
  uint64_t chosen = 0;
  for (int i = 0; i < 4; i++) chosen |= UINT64_C(1) << best[i];
  return chosen;
}
