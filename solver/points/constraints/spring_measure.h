// The values of a batch of springs, and their gradients. It is for the kernels.
#pragma once

#include "solver/points/constraints/springs.h"

#define EACH_POINT(i) _Pragma("GCC unroll 4") for (int i = 0; i < (int)kind + 2; i++)

// A field of a batch's item; in a wide kernel, also of the next one's.
#ifdef TP_LANES_AVX512
#define FIELD(item, field) tp_join_halves((item)[0].field, (item)[1].field)
#define SET_FIELD(item, field, value) split(value, &(item)[0].field, &(item)[1].field)
TP_INLINE_ALWAYS void split(tp_lanes lanes, tp_batch_numbers *low, tp_batch_numbers *high) {
  *low = _mm512_castps512_ps256(lanes);
  *high = _mm512_extractf32x8_ps(lanes, 1);
}
#else
#define FIELD(item, field) ((item)->field)
#define SET_FIELD(item, field, value) ((item)->field = (value))
#endif

static const float pi = (float)TP_PI;

typedef struct measured {
  const tp_batch_points *points;
  tp_lanes3 at[4], gradients[4], axis;
  tp_lanes inverse_masses[4], value, inverse_mass;
} measured;

// With the polynomial of Abramowitz and Stegun 4.4.49.
TP_INLINE_ALWAYS tp_lanes angle_of(tp_lanes y, tp_lanes x) {
  tp_lanes up = tp_lanes_abs(y), out = tp_lanes_abs(x);
  tp_lanes t = tp_lanes_min(up, out) * tp_invert(tp_lanes_max(up, out)), s = t * t;
  tp_lanes angle = t * (0.9998660f + s * (-0.3302995f + s * (0.1801410f + s * (-0.0851330f + s * 0.0208351f))));
  angle = tp_select(tp_less(out, up), pi / 2 - angle, angle);
  angle = tp_select(tp_less(x, tp_splat(0)), pi - angle, angle);
  return tp_select(tp_less(y, tp_splat(0)), -angle, angle);
}

TP_INLINE_ALWAYS tp_lanes3 negated(tp_lanes3 a) { return (tp_lanes3){-a.x, -a.y, -a.z}; }

// C = |x₁ − x₀|,   ∇₁C = −∇₀C = (x₁ − x₀) / C.
TP_INLINE_ALWAYS void measure_length(measured *m) {
  tp_lanes3 along = tp_sub3(m->at[1], m->at[0]);
  m->value = tp_length3(along);
  m->gradients[1] = tp_scale3(along, tp_invert(m->value));
  m->gradients[0] = negated(m->gradients[1]);
}

// Edges much shorter than a micrometre have no direction worth holding.
TP_INLINE_ALWAYS tp_lanes inverse_square(tp_lanes3 a) { return 1.0f / (tp_dot3(a, a) + 1e-14f); }

TP_INLINE_ALWAYS void bend_gradients(const measured *m, tp_lanes3 axis, tp_lanes3 gradients[3]) {
  tp_lanes3 in = tp_sub3(m->at[1], m->at[0]), out = tp_sub3(m->at[2], m->at[1]);
  gradients[0] = tp_scale3(tp_cross3(axis, in), inverse_square(in));
  gradients[2] = tp_scale3(tp_cross3(axis, out), inverse_square(out));
  gradients[1] = negated(tp_add3(gradients[0], gradients[2]));
}

// With a = x₁ − x₀, b = x₂ − x₁ and the axis n along a × b:
//   C = atan2(|a × b|, a·b),   ∇₀C = n × a / a·a,   ∇₂C = n × b / b·b,   ∇₁C = −∇₀C − ∇₂C.
TP_INLINE_ALWAYS void measure_bend(measured *m) {
  tp_lanes3 in = tp_sub3(m->at[1], m->at[0]), out = tp_sub3(m->at[2], m->at[1]), cross = tp_cross3(in, out);
  tp_lanes size = tp_length3(cross), cosine = tp_dot3(in, out);
  m->value = angle_of(size, cosine);
  tp_mask straight = tp_less(size, 1e-6f * tp_lanes_abs(cosine));
  if (tp_any(straight)) {
    // Any axis will do. This one bends a level edge up or down.
    cross = tp_select3(straight, (tp_lanes3){1e-3f * in.y - in.z, -1e-3f * in.x, in.x}, cross);
    size = tp_length3(cross);
  }
  m->axis = tp_scale3(cross, tp_invert(size));
  bend_gradients(m, m->axis, m->gradients);
}

// C is the signed angle between the normals N₂ = e × (x₂ − x₀) and N₃ = (x₃ − x₀) × e, where e = x₁ − x₀ (Bridson,
// Marino and Fedkiw, "Simulation of clothing with folds and wrinkles", 2003). For the tips i = 2 and 3:
//   ∇ᵢC = −|e| Nᵢ / Nᵢ·Nᵢ,   ∇₁C = −Σ ∇ᵢC (xᵢ − x₀)·e / e·e,   ∇₀C = −∇₁C − ∇₂C − ∇₃C.
TP_INLINE_ALWAYS void measure_hinge(measured *m) {
  tp_lanes3 edge = tp_sub3(m->at[1], m->at[0]), left = tp_sub3(m->at[2], m->at[0]), right = tp_sub3(m->at[3], m->at[0]);
  tp_lanes3 left_normal = tp_cross3(edge, left), right_normal = tp_cross3(right, edge);
  tp_lanes length = tp_length3(edge), per_square = inverse_square(edge);
  m->value = angle_of(-tp_dot3(left_normal, right) * length, tp_dot3(left_normal, right_normal));
  m->gradients[2] = tp_scale3(left_normal, -length / (tp_dot3(left_normal, left_normal) + 1e-26f));
  m->gradients[3] = tp_scale3(right_normal, -length / (tp_dot3(right_normal, right_normal) + 1e-26f));
  m->gradients[1] = tp_sub_scaled3(tp_scale3(m->gradients[2], -tp_dot3(left, edge) * per_square), m->gradients[3],
                                   tp_dot3(right, edge) * per_square);
  m->gradients[0] = negated(tp_add3(m->gradients[1], tp_add3(m->gradients[2], m->gradients[3])));
}

TP_INLINE_ALWAYS tp_lanes inverse_mass_of(tp_spring_kind kind, const measured *m) {
  tp_lanes sum = tp_splat(0);
  EACH_POINT(i) sum += m->inverse_masses[i] * tp_dot3(m->gradients[i], m->gradients[i]);
  return sum;
}

// Given `at` and `inverse_masses`.
TP_INLINE_ALWAYS void measure_places(tp_spring_kind kind, measured *m) {
  if (kind == TP_SPRING_LENGTH) {
    measure_length(m);
    m->inverse_mass = m->inverse_masses[0] + m->inverse_masses[1];
    return;
  }
  if (kind == TP_SPRING_BEND)
    measure_bend(m);
  else
    measure_hinge(m);
  m->inverse_mass = inverse_mass_of(kind, m);
}

// A hinge's angle goes round.
TP_INLINE_ALWAYS tp_lanes difference(tp_spring_kind kind, tp_lanes a, tp_lanes b) {
  tp_lanes gap = a - b;
  if (kind != TP_SPRING_HINGE) return gap;
  return gap - tp_keep(tp_less(tp_splat(pi), gap), tp_splat(2 * pi)) +
         tp_keep(tp_less(gap, tp_splat(-pi)), tp_splat(2 * pi));
}

// How far the rest value must follow to keep a spring within its elastic limit.
TP_INLINE_ALWAYS tp_lanes excess(tp_spring_kind kind, tp_lanes value, tp_lanes rest, tp_lanes give) {
  if (kind == TP_SPRING_LENGTH)
    return tp_lanes_clamp(rest, value / (1.0f + give), value / tp_lanes_max(1.0f - give, tp_splat(1e-20f))) - rest;
  tp_lanes turn = difference(kind, value, rest);
  return turn - tp_lanes_clamp(turn, -give, give);
}

// The square of the error that the rounding of the rows may cause. Answering it would set a body at rest adrift.
TP_INLINE_ALWAYS tp_lanes noise_of(tp_spring_kind kind, const measured *m, float rounding) {
  tp_lanes noise = tp_splat(rounding * rounding);
  if (kind != TP_SPRING_LENGTH)
    noise *= tp_dot3(m->gradients[kind], m->gradients[kind]) + tp_dot3(m->gradients[kind + 1], m->gradients[kind + 1]);
  return noise;
}

// Springs tear and yield here.
TP_INLINE_ALWAYS void give_way(tp_springs *springs, uint32_t batch, tp_spring_kind kind, tp_lanes value) {
  tp_spring_batch *spring = &springs->batches.items[batch];
  tp_spring_gain *gain = &springs->gains.items[batch];
  tp_mask tears = tp_less(FIELD(spring, tear), value) & tp_positive(FIELD(spring, stiffness));
  if (tp_any(tears)) {
    SET_FIELD(spring, broken, tp_select(tears, tp_splat(1), FIELD(spring, broken)));
    SET_FIELD(spring, stiffness, tp_keep(~tears, FIELD(spring, stiffness)));
    SET_FIELD(gain, stiffness, tp_keep(~tears, FIELD(gain, stiffness)));
    SET_FIELD(gain, damper, tp_keep(~tears, FIELD(gain, damper)));
    atomic_store_explicit(&springs->tore, true, memory_order_relaxed);
  }
  tp_mask yields = tp_positive(FIELD(spring, stiffness)) & tp_less(FIELD(spring, give), tp_splat(1e20f));
  if (!tp_any(yields)) return;
  tp_lanes yielded = tp_keep(yields, excess(kind, value, FIELD(gain, rest), FIELD(spring, give)));
  // Points that have blown up leave no dent.
  SET_FIELD(spring, plastic, FIELD(spring, plastic) + tp_keep(tp_less(yielded * yielded, tp_splat(INFINITY)), yielded));
  SET_FIELD(gain, rest, FIELD(spring, natural) + FIELD(spring, plastic) + FIELD(spring, lag));
}

#define LIST_TASKS(task) \
  { \
    { task##_LENGTH, task##_BEND, task##_HINGE } \
  }
