// Pivoting, as in Gärtner (1999): keep the few points that the sphere rests on, and add the farthest until none is
// outside.
#include "solver/geometry/sphere.h"

#include <string.h>

enum { MAX_SUPPORT = 4, MAX_ROUNDS = 200 };

static uint32_t farthest(const tp_dvec3 *points, uint32_t count, tp_dvec3 center, double *distance) {
  uint32_t found = 0;
  double most = 0;
  for (uint32_t i = 0; i < count; i++) {
    tp_dvec3 offset = tp_dsub(points[i], center);
    if (tp_ddot(offset, offset) > most) most = tp_ddot(offset, offset), found = i;
  }
  *distance = sqrt(most);
  return found;
}

// The point in the span of the points that is equally far from all. Each one moves it across the span of those before.
static tp_dvec3 circumcenter(const tp_dvec3 *points, uint32_t count) {
  tp_dvec3 center = {0}, axes[MAX_SUPPORT];
  for (uint32_t i = 1; i < count; i++) {
    tp_dvec3 arm = tp_dsub(points[i], points[0]), across = arm;
    for (uint32_t j = 1; j < i; j++) across = tp_dadd_scaled(across, axes[j], -tp_ddot(across, axes[j]));
    axes[i] = tp_dnormalize(across);
    if (tp_dlength(across) > 1e-12 * tp_dlength(arm))
      center = tp_dadd_scaled(center, axes[i], (tp_ddot(arm, arm) / 2 - tp_ddot(arm, center)) / tp_dlength(across));
  }
  return tp_dadd(center, points[0]);
}

// Tries the last point with each subset of the others, and keeps the subset whose sphere holds all and is smallest.
static tp_sphere rest_on_fewest(tp_dvec3 *support, uint32_t *count) {
  tp_sphere best = {.radius = INFINITY};
  tp_dvec3 all[MAX_SUPPORT + 1];
  uint32_t others = *count - 1;
  memcpy(all, support, *count * sizeof *all);
  for (uint32_t subset = 0; subset < 1u << others; subset++) {
    tp_dvec3 chosen[MAX_SUPPORT + 1] = {all[others]};
    uint32_t size = 1;
    for (uint32_t i = 0; i < others; i++)
      if (subset >> i & 1) chosen[size++] = all[i];
    if (size > MAX_SUPPORT) continue;
    tp_sphere sphere = {.center = circumcenter(chosen, size)};
    farthest(all, others + 1, sphere.center, &sphere.radius);
    if (!(sphere.radius < best.radius)) continue;
    best = sphere, *count = size;
    memcpy(support, chosen, size * sizeof *chosen);
  }
  return best;
}

tp_sphere tp_smallest_sphere(const tp_dvec3 *points, uint32_t count) {
  tp_dvec3 support[MAX_SUPPORT + 1] = {points[0]};
  tp_sphere sphere = {points[0], 0};
  for (uint32_t size = 1, round = 0;; round++) {
    double distance;
    support[size++] = points[farthest(points, count, sphere.center, &distance)];
    if (distance <= sphere.radius * (1 + 1e-9) || round == MAX_ROUNDS) return (tp_sphere){sphere.center, distance};
    sphere = rest_on_fewest(support, &size);
  }
}
