// Four floats at once, in one SSE2 or NEON register. Every operation is exactly rounded.
#pragma once

#include "solver/core/vector.h"

#include <stdint.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

typedef float tp_four __attribute__((vector_size(16)));
typedef int32_t tp_four_flags __attribute__((vector_size(16)));

typedef struct tp_four3 {
  tp_four x, y, z;
} tp_four3;

static inline tp_four tp_four_of(float a) { return (tp_four){a, a, a, a}; }

static inline tp_four tp_four_pick(tp_four_flags flags, tp_four yes, tp_four no) {
  return (tp_four)((flags & (tp_four_flags)yes) | (~flags & (tp_four_flags)no));
}

#ifdef __SSE2__
static inline tp_four tp_four_min(tp_four a, tp_four b) { return _mm_min_ps(a, b); }
static inline tp_four tp_four_max(tp_four a, tp_four b) { return _mm_max_ps(a, b); }
static inline tp_four tp_four_sqrt(tp_four a) { return _mm_sqrt_ps(a); }
#else
static inline tp_four tp_four_min(tp_four a, tp_four b) { return tp_four_pick(a < b, a, b); }
static inline tp_four tp_four_max(tp_four a, tp_four b) { return tp_four_pick(a > b, a, b); }
#ifdef __aarch64__
static inline tp_four tp_four_sqrt(tp_four a) { return vsqrtq_f32(a); }
#else
static inline tp_four tp_four_sqrt(tp_four a) { return (tp_four){sqrtf(a[0]), sqrtf(a[1]), sqrtf(a[2]), sqrtf(a[3])}; }
#endif
#endif

// A bit for each lane, the first lowest.
static inline uint32_t tp_four_bits(tp_four_flags flags) {
#ifdef __SSE2__
  return (uint32_t)_mm_movemask_ps((__m128)flags);
#else
  tp_four_flags bits = flags & (tp_four_flags){1, 2, 4, 8};
  return (uint32_t)(bits[0] | bits[1] | bits[2] | bits[3]);
#endif
}

static inline tp_four tp_four_clamp(tp_four a, float low, float high) {
  return tp_four_min(tp_four_max(a, tp_four_of(low)), tp_four_of(high));
}

static inline float tp_four_least(tp_four a) {
  a = tp_four_min(a, (tp_four){a[1], a[0], a[3], a[2]});
  return tp_four_min(a, (tp_four){a[2], a[3], a[0], a[1]})[0];
}

static inline tp_four tp_four_dot(tp_four3 a, tp_four3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static inline tp_four tp_four_along(tp_four3 a, tp_vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static inline tp_vec3 tp_four_lane(tp_four3 a, int lane) { return (tp_vec3){a.x[lane], a.y[lane], a.z[lane]}; }

// A vector in the first three lanes.
static inline tp_four tp_four_from(tp_vec3 a) { return (tp_four){a.x, a.y, a.z, 0}; }
static inline tp_vec3 tp_four_vector(tp_four a) { return (tp_vec3){a[0], a[1], a[2]}; }

static inline tp_four3 tp_four_apply(const tp_mat3 *m, tp_four3 a) {
  return (tp_four3){tp_four_along(a, (tp_vec3){m->x.x, m->y.x, m->z.x}),
                    tp_four_along(a, (tp_vec3){m->x.y, m->y.y, m->z.y}),
                    tp_four_along(a, (tp_vec3){m->x.z, m->y.z, m->z.z})};
}

// Widens a box in each lane to that lane's point.
static inline void tp_four_include(tp_four3 *low, tp_four3 *high, tp_four3 points) {
  *low = (tp_four3){tp_four_min(low->x, points.x), tp_four_min(low->y, points.y), tp_four_min(low->z, points.z)};
  *high = (tp_four3){tp_four_max(high->x, points.x), tp_four_max(high->y, points.y), tp_four_max(high->z, points.z)};
}

// The union of those boxes.
static inline tp_box tp_four_box(tp_four3 low, tp_four3 high) {
  return (tp_box){{tp_four_least(low.x), tp_four_least(low.y), tp_four_least(low.z)},
                  {-tp_four_least(-high.x), -tp_four_least(-high.y), -tp_four_least(-high.z)}};
}

// As tp_box_overlaps, without a branch. The first four floats of a box begin with its least corner, and the last four
// end with its greatest.
static inline bool tp_boxes_meet(const tp_box *a, const tp_box *b) {
  tp_four lows[2], highs[2];
  for (int i = 0; i < 2; i++) {
    const char *box = (const char *)(i ? b : a);
    tp_four last;
    memcpy(&lows[i], box, sizeof last);
    memcpy(&last, box + sizeof(tp_box) - sizeof last, sizeof last);
    highs[i] = (tp_four){last[1], last[2], last[3], last[3]};
  }
  return (tp_four_bits((lows[0] <= highs[1]) & (lows[1] <= highs[0])) & 7) == 7;
}
