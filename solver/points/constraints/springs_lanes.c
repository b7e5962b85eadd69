// On x86 gcc interleaves independent work only when asked. The pragma resets the other two options.
#if defined(__x86_64__) && !defined(__clang__)
#pragma GCC optimize("schedule-insns", "sched-pressure", "fp-contract=off", "no-math-errno")
#endif

#include "solver/core/tolerances/points.h"
#include "solver/points/constraints/spring_forces.h"
#include "solver/points/constraints/spring_tasks.h"

TP_INLINE_ALWAYS tp_lanes inverse_mass_of_ends(const tp_spring_job *job, uint32_t batch) {
  const tp_batch_points *points = &job->springs->layout->points[batch];
  tp_lanes inverse_masses[2];
  for (int i = 0; i < 2; i++) tp_gather_rows(job->rows, points->of[i], &inverse_masses[i]);
  return inverse_masses[0] + inverse_masses[1];
}

TP_INLINE_ALWAYS spanned span_of(const tp_spring_job *job, const tp_batch_points *points) {
  return span_along(tp_gather_difference(job->rows, points->of[0], points->of[1]),
                    tp_gather_difference(job->velocities, points->of[0], points->of[1]));
}

TP_INLINE_ALWAYS void pull_length(const tp_spring_job *job, uint32_t batch, const tp_batch_points *points,
                                  tp_spring_gain *gain, spanned span) {
  tp_lane_vectors pull = tp_split_lanes(tp_scale3(span.along, length_impulse(job, batch, gain, span)));
  tp_add_to_rows(job->impulses, points->of[0], &pull, 1);
  tp_add_to_rows(job->impulses, points->of[1], &pull, -1);
}

// Each batch is measured before the last one pulls, so that its root and its division are not waited for.
static void pull_LENGTH(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  const tp_spring_job job = *(const tp_spring_job *)context;
  const tp_batch_points *points = job.springs->layout->points;
  tp_spring_gain *gains = job.springs->gains.items;
  uint32_t batch = job.first + begin, last = job.first + end - 1;
  spanned span = span_of(&job, &points[batch]);
  for (; batch < last; batch++) {
    spanned next = span_of(&job, &points[batch + 1]);
    pull_length(&job, batch, &points[batch], &gains[batch], span);
    span = next;
  }
  pull_length(&job, batch, &points[batch], &gains[batch], span);
}

TP_INLINE_ALWAYS void pull(const tp_spring_job *job, uint32_t batch, tp_spring_kind kind, measured *m) {
  tp_lanes3 velocities[4], impulses[4];
  EACH_POINT(i) velocities[i] = tp_gather_rows(job->velocities, m->points->of[i], NULL);
  angular_impulses(job, batch, kind, m, velocities, impulses);
  EACH_POINT(i) {
    tp_lane_vectors split = tp_split_lanes(impulses[i]);
    tp_add_to_rows(job->impulses, m->points->of[i], &split, 1);
  }
}

TP_INLINE_ALWAYS void learn(const tp_spring_job *job, uint32_t batch, tp_spring_kind kind, measured *m) {
  job->springs->batches.items[batch].measured = m->value;
  if (kind == TP_SPRING_LENGTH) return;
  EACH_POINT(i) job->springs->shapes.items[batch].slopes[i] = tp_length3(m->gradients[i]);
}

TP_INLINE_ALWAYS void check(const tp_spring_job *job, uint32_t batch, tp_spring_kind kind, measured *m) {
  const tp_spring_gain *gain = &job->springs->gains.items[batch];
  tp_lanes wanted = job->springs->batches.items[batch].stiffness * job->seconds;
  tp_lanes lacking = (wanted - gain->stiffness) * tp_invert(wanted);
  tp_lanes allowed = tp_splat(job->springs->coarse_angle);
  if (kind == TP_SPRING_LENGTH) allowed = TP_COARSE_STRAIN * gain->rest;
  if (tp_any(tp_less(tp_splat(0.05f), lacking) & tp_positive(gain->stiffness) &
             tp_less(allowed, lacking * tp_lanes_abs(difference(kind, m->value, gain->rest)))))
    atomic_store_explicit(&job->springs->coarse, true, memory_order_relaxed);
}

TASK(pull, BEND)
TASK(pull, HINGE)
DEFINE_TASKS(learn)
DEFINE_TASKS(check)

const tp_spring_kernel TP_KERNEL(tp_springs_pull) = LIST_TASKS(pull), TP_KERNEL(tp_springs_learn) = LIST_TASKS(learn),
                       TP_KERNEL(tp_springs_check) = LIST_TASKS(check);
