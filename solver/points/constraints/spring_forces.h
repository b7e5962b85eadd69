// The impulses of a batch of springs that has been measured. It is for the kernels.
#pragma once

#include "solver/core/tolerances/points.h"
#include "solver/points/constraints/spring_measure.h"

TP_INLINE_ALWAYS tp_lanes beyond(tp_lanes value, tp_lanes noise) {
  return value - tp_lanes_clamp(value, -noise, noise);
}

// A spring, a damper, and a second spring that relaxes (Zener's standard solid), as an impulse over the division:
//   p = h (k (e + share · (e − ē)) + c Ċ),   ē ← e + (ē − e) / (1 + h / τ),   for the error e = C − rest.
TP_INLINE_ALWAYS tp_lanes impulse_of(const tp_spring_job *job, tp_spring_gain *gain, tp_lanes error, tp_lanes rate) {
  tp_lanes recent = (error - FIELD(gain, strain)) * job->retention;
  recent = tp_keep(tp_less(tp_splat(1e-15f), tp_lanes_abs(recent)), recent);
  SET_FIELD(gain, strain, error - recent);
  return FIELD(gain, stiffness) * (error + job->share * recent) + FIELD(gain, damper) * rate;
}

typedef struct spanned {
  tp_lanes3 along;
  tp_lanes length, inverse_length, growth; // the last is the length times its rate
} spanned;

TP_INLINE_ALWAYS spanned span_along(tp_lanes3 along, tp_lanes3 passing) {
  tp_lanes length = tp_length3(along);
  return (spanned){along, length, 1.0f / (length + 1e-18f), tp_dot3(along, passing)};
}

// The sum for the two ends of each spring. Each kernel has its own way to them.
TP_INLINE_ALWAYS tp_lanes inverse_mass_of_ends(const tp_spring_job *job, uint32_t batch);

TP_INLINE_ALWAYS tp_lanes brake(const tp_spring_job *job, uint32_t batch, tp_lanes too_fast) {
  return FIELD(&job->springs->batches.items[batch], spare) * too_fast * tp_invert(inverse_mass_of_ends(job, batch));
}

// Times `along`, it is the impulse on the first point.
TP_INLINE_ALWAYS tp_lanes length_impulse(const tp_spring_job *job, uint32_t batch, tp_spring_gain *gain, spanned span) {
  if (job->yields) give_way(job->springs, batch, TP_SPRING_LENGTH, span.length);
  tp_lanes rate = span.growth * span.inverse_length;
  tp_lanes impulse = impulse_of(job, gain, beyond(span.length - FIELD(gain, rest), tp_splat(job->rounding)), rate);
  tp_lanes too_fast =
      rate + tp_lanes_max(span.length - TP_SHORTEST_SPRING * FIELD(gain, rest), tp_splat(0)) * (0.25f / job->seconds);
  tp_mask crushed = tp_less(too_fast, tp_splat(0));
  if (__builtin_expect(tp_any(crushed), 0))
    impulse += tp_keep(crushed & tp_positive(FIELD(gain, stiffness)), brake(job, batch, too_fast));
  return impulse * span.inverse_length;
}

// A critically damped spring, on the way from the line through two of the points to a third. `along` tells where on the
// line that way starts.
typedef struct prop {
  int tip, from, to;
  tp_lanes along, least, most_damping;
} prop;

TP_INLINE_ALWAYS void push_prop(const tp_spring_job *job, const measured *m, const tp_lanes3 *velocities, prop at,
                                tp_lanes share, tp_lanes3 *impulses) {
  tp_lanes3 arm =
      tp_sub_scaled3(tp_sub3(m->at[at.tip], m->at[at.from]), tp_sub3(m->at[at.to], m->at[at.from]), at.along);
  tp_lanes3 passing = tp_sub_scaled3(tp_sub3(velocities[at.tip], velocities[at.from]),
                                     tp_sub3(velocities[at.to], velocities[at.from]), at.along);
  tp_lanes length = tp_length3(arm), back = 1.0f - at.along;
  tp_lanes3 out = tp_scale3(arm, tp_invert(length));
  tp_lanes inverse_mass = m->inverse_masses[at.tip] + back * back * m->inverse_masses[at.from] +
                          at.along * at.along * m->inverse_masses[at.to];
  tp_lanes gain = share * (at.least - length) * (1 / job->seconds) -
                  tp_lanes_min(2.0f * tp_lanes_sqrt(share), at.most_damping) * tp_dot3(out, passing);
  tp_lanes3 push =
      tp_scale3(out, tp_keep(tp_less(length, at.least) & tp_positive(gain), gain * tp_invert(inverse_mass)));
  impulses[at.tip] = tp_add3(impulses[at.tip], push);
  impulses[at.from] = tp_sub_scaled3(impulses[at.from], push, back);
  impulses[at.to] = tp_sub_scaled3(impulses[at.to], push, at.along);
}

// An arm's length is the inverse of the slope at its tip.
TP_INLINE_ALWAYS void push_props(const tp_spring_job *job, uint32_t batch, tp_spring_kind kind, const measured *m,
                                 const tp_lanes3 *velocities, tp_lanes3 *impulses) {
  const tp_spring_shape *shape = &job->springs->shapes.items[batch];
  tp_mask acts = tp_positive(FIELD(&job->springs->gains.items[batch], stiffness));
#pragma GCC unroll 2
  for (int side = 0; side < 2; side++) {
    int tip = kind == TP_SPRING_BEND ? 2 * side : 2 + side;
    tp_lanes steepest = FIELD(shape, slopes[tip]) * (1 / TP_SHORTEST_ARM);
    if (!tp_any(acts & tp_less(steepest * steepest, tp_dot3(m->gradients[tip], m->gradients[tip])))) continue;
    prop at = {tip, 1, 1, tp_splat(0), tp_invert(steepest), FIELD(&job->springs->batches.items[batch], spare)};
    if (kind == TP_SPRING_HINGE) {
      tp_lanes3 edge = tp_sub3(m->at[1], m->at[0]);
      at.from = 0;
      at.along = tp_dot3(tp_sub3(m->at[tip], m->at[0]), edge) * inverse_square(edge);
    }
    tp_mask short_arm = acts & tp_less(steepest * steepest, tp_dot3(m->gradients[tip], m->gradients[tip]));
    push_prop(job, m, velocities, at, tp_keep(short_arm, FIELD(shape, prop_share)), impulses);
  }
}

// Short arms and wide errors make it stiffer than its gains were found for, so it eases off as far as it must.
TP_INLINE_ALWAYS void angular_impulses(const tp_spring_job *job, uint32_t batch, tp_spring_kind kind, const measured *m,
                                       const tp_lanes3 *velocities, tp_lanes3 *impulses) {
  tp_spring_gain *gain = &job->springs->gains.items[batch];
  if (job->yields) give_way(job->springs, batch, kind, m->value);
  tp_lanes rate = tp_splat(0);
  EACH_POINT(i) rate += tp_dot3(m->gradients[i], velocities[i]);
  tp_lanes error =
      beyond(difference(kind, m->value, FIELD(gain, rest)), tp_lanes_sqrt(noise_of(kind, m, job->rounding)));
  tp_lanes load = (FIELD(gain, stiffness) * job->seconds * (1.0f + tp_lanes_abs(error)) + 2.0f * FIELD(gain, damper)) *
                  m->inverse_mass;
  tp_lanes most = FIELD(&job->springs->shapes.items[batch], most_load), share = most / tp_lanes_max(load, most);
  tp_lanes impulse = tp_keep(tp_positive(load), -share * impulse_of(job, gain, error, rate));
  EACH_POINT(i) impulses[i] = tp_scale3(m->gradients[i], impulse);
  push_props(job, batch, kind, m, velocities, impulses);
}
