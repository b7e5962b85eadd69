#include "solver/points/feature.h"

static float share_along(tp_vec3 from, tp_vec3 to, tp_vec3 point) {
  tp_vec3 along = tp_sub(to, from);
  return tp_clamp(tp_dot(tp_sub(point, from), along) / tp_max(tp_dot(along, along), FLT_MIN), 0, 1);
}

static bool weigh_inside(const tp_vec3 corners[3], tp_vec3 point, float weights[3]) {
  tp_vec3 u = tp_sub(corners[1], corners[0]), v = tp_sub(corners[2], corners[0]), to = tp_sub(point, corners[0]);
  tp_vec3 normal = tp_cross(u, v);
  float area = tp_dot(normal, normal);
  if (!(area > 1e-30f)) return false;
  weights[1] = tp_dot(tp_cross(to, v), normal) / area;
  weights[2] = tp_dot(tp_cross(u, to), normal) / area;
  weights[0] = 1 - weights[1] - weights[2];
  return weights[0] >= 0 && weights[1] >= 0 && weights[2] >= 0;
}

void tp_nearest_weights(const tp_vec3 corners[3], uint32_t count, tp_vec3 point, float weights[3]) {
  if (count == 3 && weigh_inside(corners, point, weights)) return;
  weights[0] = 1;
  weights[1] = weights[2] = 0;
  float least = FLT_MAX;
  for (uint32_t from = 0; from < (count == 3 ? 3 : count - 1); from++) {
    uint32_t to = (from + 1) % 3;
    float share = share_along(corners[from], corners[to], point);
    tp_vec3 gap = tp_sub(tp_lerp(corners[from], corners[to], share), point);
    if (!(tp_dot(gap, gap) < least)) continue;
    least = tp_dot(gap, gap);
    weights[from] = 1 - share;
    weights[to] = share;
    weights[3 - from - to] = 0;
  }
}
