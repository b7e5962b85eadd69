#include "solver/geometry/curve.h"

#include "solver/core/trigonometry.h"

#include <string.h>

static tp_dquat as_rotation(const double *values) {
  return tp_dquat_normalize((tp_dquat){values[0], values[1], values[2], values[3]});
}

static size_t key_before(const tp_curve *curve, double time) {
  size_t low = 0, high = curve->count - 1;
  while (low < high) {
    size_t middle = (low + high + 1) / 2;
    if (curve->times[middle] <= time)
      low = middle;
    else
      high = middle - 1;
  }
  return low;
}

// The cubic is Hermite's: v = v₀ + (v₁ − v₀) t² (3 − 2t) + Δ t (1 − t) ((1 − t) s₀ − t s₁) (glTF 2.0, appendix C).
void tp_curve_sample(const tp_curve *curve, double time, double *value) {
  if (!curve->count) return;
  const double *times = curve->times;
  bool cubic = curve->interpolation == TP_CURVE_CUBIC;
  size_t key = key_before(curve, time), width = curve->width, stride = width * (cubic ? 3 : 1);
  const double *from = curve->values + key * stride + (cubic ? width : 0);
  memcpy(value, from, width * sizeof *value);
  if (curve->interpolation == TP_CURVE_STEP || time <= times[key] || key + 1 == curve->count) return;
  const double *to = from + stride;
  double span = times[key + 1] - times[key], t = (time - times[key]) / span;
  if (!cubic && width == 4) {
    tp_dquat between = tp_dquat_slerp(as_rotation(from), as_rotation(to), t);
    memcpy(value, &between, sizeof between);
    return;
  }
  for (size_t i = 0; i < width; i++) {
    value[i] += (to[i] - from[i]) * (cubic ? t * t * (3 - 2 * t) : t);
    if (cubic) value[i] += span * t * (1 - t) * ((1 - t) * (from + width)[i] - t * (to - width)[i]);
  }
}
