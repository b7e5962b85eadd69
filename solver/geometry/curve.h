// A value over time, with glTF's three ways from key to key.
#pragma once

#include <stdint.h>

typedef enum tp_interpolation { TP_CURVE_LINEAR, TP_CURVE_STEP, TP_CURVE_CUBIC } tp_interpolation;

typedef struct tp_curve {
  const double *times;  // none falls
  const double *values; // `width` for each key; if cubic, three times that: the slope in, the value and the slope out
  uint32_t count;       // of keys; 0 if there is no curve
  uint32_t width;       // 4 for a quaternion
  tp_interpolation interpolation;
} tp_curve;

static inline uint64_t tp_curve_value_count(const tp_curve *curve) {
  return (uint64_t)curve->count * curve->width * (curve->interpolation == TP_CURVE_CUBIC ? 3 : 1);
}

// Holds the first and last values outside the keys. Without keys it leaves `value` as it is.
void tp_curve_sample(const tp_curve *curve, double time, double *value);
