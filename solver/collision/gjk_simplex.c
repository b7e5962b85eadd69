#include "solver/collision/gjk_simplex.h"

#include "solver/core/assert.h"

#include <string.h>

typedef struct nearest {
  tp_dvec3 vector;
  double squared;
  double weights[4];
} nearest;

static void try_segment(const tp_dvec3 *points, int from, int to, nearest *best) {
  tp_dvec3 along = tp_dsub(points[to], points[from]);
  double share = -tp_ddot(points[from], along), length_squared = tp_ddot(along, along);
  share = share <= 0 ? 0 : share >= length_squared ? 1 : share / length_squared;
  tp_dvec3 vector = tp_dadd_scaled(points[from], along, share);
  double squared = tp_ddot(vector, vector);
  if (squared >= best->squared) return;
  *best = (nearest){vector, squared, {0}};
  best->weights[from] = 1 - share;
  best->weights[to] = share;
}

static void try_triangle(const tp_dvec3 *points, int i, int j, int k, nearest *best) {
  tp_dvec3 first = tp_dsub(points[j], points[i]), second = tp_dsub(points[k], points[i]);
  tp_dvec3 normal = tp_dcross(first, second), turned = tp_dcross(normal, points[i]);
  double area = tp_ddot(normal, normal), weight_j = -tp_ddot(turned, second), weight_k = tp_ddot(turned, first);
  double weight_i = area - weight_j - weight_k;
  bool flat = area <= 1e-20 * tp_ddot(first, first) * tp_ddot(second, second);
  if (flat || weight_i <= 0 || weight_j <= 0 || weight_k <= 0) {
    if (flat || weight_i <= 0) try_segment(points, j, k, best);
    if (flat || weight_j <= 0) try_segment(points, i, k, best);
    if (flat || weight_k <= 0) try_segment(points, i, j, best);
    return;
  }
  double inverse = 1 / area;
  tp_dvec3 vector = tp_dscale(normal, tp_ddot(normal, points[i]) * inverse);
  double squared = tp_ddot(vector, vector);
  if (squared >= best->squared) return;
  *best = (nearest){vector, squared, {0}};
  best->weights[i] = weight_i * inverse;
  best->weights[j] = weight_j * inverse;
  best->weights[k] = weight_k * inverse;
}

// The last point was found beyond the first three, so only its faces can be nearest. False if the target is inside.
static bool try_tetrahedron(const tp_dvec3 *points, nearest *best) {
  double volumes[3];
  for (int i = 0; i < 3; i++) volumes[i] = tp_ddot(tp_dcross(points[i], points[(i + 1) % 3]), points[3]);
  double whole = volumes[0] + volumes[1] + volumes[2] - tp_ddot(tp_dcross(points[0], points[1]), points[2]);
  bool outside = false;
  for (int i = 0; i < 3; i++) {
    if (volumes[i] * whole > 0) continue;
    try_triangle(points, i, (i + 1) % 3, 3, best);
    outside = true;
  }
  return outside;
}

tp_dvec3 tp_simplex_reduce(tp_simplex *simplex, tp_dvec3 target) {
  TP_ASSERT(simplex->count <= 4);
  tp_dvec3 points[4] = {{0, 0, 0}};
  uint32_t count = simplex->count;
  for (uint32_t i = 0; i < count; i++) points[i] = tp_dsub(simplex->points[i].difference, target);
  nearest best = {points[0], DBL_MAX, {1}};
  if (count == 2) try_segment(points, 0, 1, &best);
  if (count == 3) try_triangle(points, 0, 1, 2, &best);
  if (count == 4 && !try_tetrahedron(points, &best)) {
    simplex->count = 3;
    return (tp_dvec3){0, 0, 0};
  }
  if (count == 3 && best.weights[0] * best.weights[1] * best.weights[2] > 0) {
    memcpy(simplex->weights, best.weights, sizeof simplex->weights);
    return best.vector;
  }
  uint32_t kept = 0;
  for (uint32_t i = 0; i < count && kept < 3; i++) {
    simplex->weights[kept] = best.weights[i];
    simplex->points[kept] = simplex->points[i];
    kept += best.weights[i] != 0;
  }
  simplex->count = kept;
  return best.vector;
}
