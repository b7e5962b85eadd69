// Chooses the few points of a manifold that the solver gets.
#include "solver/collision/manifold.h"

// A later point must be this much better to win, so that rounding does not choose among equals.
#define HYSTERESIS 1.02f

// The outermost of the points that are about as deep as any.
static uint32_t first_point(const tp_manifold *manifold, float tolerance) {
  float deepest = FLT_MAX, farthest = -FLT_MAX;
  for (uint32_t i = 0; i < manifold->count; i++) deepest = tp_min(deepest, manifold->points[i].separation);
  const tp_vec3 skew = {0.8273f, 0.4391f, 0.3504f};
  uint32_t best = 0;
  for (uint32_t i = 0; i < manifold->count; i++) {
    float along = tp_dot(manifold->points[i].anchor_a, skew);
    if (manifold->points[i].separation > deepest + tolerance || along <= farthest) continue;
    farthest = along;
    best = i;
  }
  return best;
}

static uint32_t highest(const float *scores, uint32_t count, float threshold) {
  uint32_t best = TP_NONE;
  for (uint32_t i = 0; i < count; i++) {
    if (scores[i] <= threshold) continue;
    threshold = scores[i] * HYSTERESIS;
    best = i;
  }
  return best;
}

// Gives the count. The offsets are from the first point, which is already chosen.
static uint32_t choose(const tp_vec3 *offsets, uint32_t count, tp_vec3 normal, float tolerance, uint32_t *chosen) {
  float scores[TP_MANIFOLD_CAPACITY];
  for (uint32_t i = 0; i < count; i++) scores[i] = tp_dot(offsets[i], offsets[i]);
  chosen[1] = highest(scores, count, tolerance * tolerance);
  if (chosen[1] == TP_NONE) return 1;
  tp_vec3 second = offsets[chosen[1]], left = tp_cross(normal, second);
  float least_area = tolerance * tp_length(second);
  for (uint32_t i = 0; i < count; i++) scores[i] = fabsf(tp_dot(offsets[i], left));
  chosen[2] = highest(scores, count, least_area);
  if (chosen[2] == TP_NONE) return 2;
  tp_vec3 third = offsets[chosen[2]], up = tp_dot(third, left) > 0 ? normal : tp_neg(normal);
  tp_vec3 out_first = tp_cross(second, up), out_second = tp_cross(tp_sub(third, second), up);
  tp_vec3 out_third = tp_cross(up, third);
  for (uint32_t i = 0; i < count; i++)
    scores[i] = tp_max(tp_max(tp_dot(offsets[i], out_first), tp_dot(offsets[i], out_third)),
                       tp_dot(tp_sub(offsets[i], second), out_second));
  chosen[3] = highest(scores, count, least_area);
  return chosen[3] == TP_NONE ? 3 : 4;
}

void tp_manifold_reduce(tp_manifold *manifold, float tolerance) {
  uint32_t count = manifold->count;
  if (count < 2) return;
  uint32_t chosen[TP_PATCH_POINTS] = {first_point(manifold, 0.5f * tolerance)};
  tp_vec3 offsets[TP_MANIFOLD_CAPACITY];
  for (uint32_t i = 0; i < count; i++) {
    tp_vec3 offset = tp_sub(manifold->points[i].anchor_a, manifold->points[chosen[0]].anchor_a);
    offsets[i] = tp_add_scaled(offset, manifold->normal, -tp_dot(offset, manifold->normal));
  }
  uint32_t kept = 0, chosen_count = choose(offsets, count, manifold->normal, 4 * tolerance, chosen);
  for (uint32_t i = 0; i < chosen_count; i++) kept |= 1u << chosen[i];
  manifold->count = 0;
  for (uint32_t i = 0; i < count; i++)
    if (kept >> i & 1) manifold->points[manifold->count++] = manifold->points[i];
}
