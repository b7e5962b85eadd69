// The springs' pull on a set's columns, a run at a time. It is a wide kernel.

// On x86 gcc interleaves independent work only when asked. The pragma resets the other two options.
#if defined(__x86_64__) && !defined(__clang__)
#pragma GCC optimize("schedule-insns", "sched-pressure", "fp-contract=off", "no-math-errno")
#endif

#include "solver/points/columns/access.h"
#include "solver/points/constraints/spring_forces.h"

// A stride is the batches that go at once.
enum { BATCHES = TP_LANES / TP_BATCH_SPRINGS, MOST_STRIDES = TP_LONGEST_RUN / BATCHES };

TP_INLINE_ALWAYS tp_lanes inverse_mass_of_ends(const tp_spring_job *job, uint32_t batch) {
  size_t along = (size_t)(batch - job->first) * TP_BATCH_SPRINGS;
  return tp_load_column(job->columns.inverse_masses, job->run->points[0] + along) +
         tp_load_column(job->columns.inverse_masses, job->run->points[1] + along);
}

// Impulses are added for one point of the springs at a time, since a load that overlaps a recent store in part must
// wait for it.
TP_INLINE_ALWAYS void add_to_columns(const tp_spring_job *job, size_t first, const tp_lanes3 *impulses, uint32_t count,
                                     int sign) {
  for (uint32_t i = 0; i < count; i++, first += TP_LANES) {
    tp_lanes3 sum = tp_load_columns(job->columns.impulses, first);
    tp_store_columns(job->columns.impulses, first, sign > 0 ? tp_add3(sum, impulses[i]) : tp_sub3(sum, impulses[i]));
  }
}

TP_INLINE_ALWAYS tp_lanes3 difference_in(float *const columns[3], size_t from, size_t to) {
  return tp_sub3(tp_load_columns(columns, to), tp_load_columns(columns, from));
}

TP_INLINE_ALWAYS spanned span_of(const tp_spring_job *job, size_t stride) {
  size_t from = job->run->points[0] + stride * TP_LANES, to = job->run->points[1] + stride * TP_LANES;
  return span_along(difference_in(job->columns.at, from, to), difference_in(job->columns.velocities, from, to));
}

// Each stride is measured before the last one pulls, so that its root and its division are not waited for.
TP_INLINE_ALWAYS void pull_lengths(const tp_spring_job *job, uint32_t count) {
  tp_spring_gain *gains = job->springs->gains.items + job->first;
  tp_lanes3 impulses[MOST_STRIDES];
  spanned span = span_of(job, 0);
  for (size_t i = 0; i < count; i++) {
    spanned next = i + 1 < count ? span_of(job, i + 1) : span;
    impulses[i] =
        tp_scale3(span.along, length_impulse(job, job->first + (uint32_t)i * BATCHES, gains + i * BATCHES, span));
    span = next;
  }
  add_to_columns(job, job->run->points[0], impulses, count, 1);
  add_to_columns(job, job->run->points[1], impulses, count, -1);
}

TP_INLINE_ALWAYS void pull_angles(const tp_spring_job *job, tp_spring_kind kind, uint32_t count) {
  const tp_spring_run run = *job->run;
  measured all[MOST_STRIDES];
  tp_lanes3 sums[4][MOST_STRIDES];
  for (size_t stride = 0; stride < count; stride++) {
    EACH_POINT(i) {
      all[stride].at[i] = tp_load_columns(job->columns.at, run.points[i] + stride * TP_LANES);
      all[stride].inverse_masses[i] = tp_load_column(job->columns.inverse_masses, run.points[i] + stride * TP_LANES);
    }
    measure_places(kind, &all[stride]);
  }
  for (size_t stride = 0; stride < count; stride++) {
    tp_lanes3 velocities[4], impulses[4];
    EACH_POINT(i) velocities[i] = tp_load_columns(job->columns.velocities, run.points[i] + stride * TP_LANES);
    angular_impulses(job, run.first + (uint32_t)stride * BATCHES, kind, &all[stride], velocities, impulses);
    EACH_POINT(i) sums[i][stride] = impulses[i];
  }
  EACH_POINT(i) add_to_columns(job, run.points[i], sums[i], count, 1);
}

#define RUN_TASK(kind) \
  static void pull_run_##kind(void *context, uint32_t begin, uint32_t end, uint32_t worker) { \
    (void)worker; \
    tp_spring_job job = *(const tp_spring_job *)context; \
    const tp_spring_run run = *job.run; \
    job.run = &run; \
    if (TP_SPRING_##kind == TP_SPRING_LENGTH) \
      pull_lengths(&job, (end - begin) / BATCHES); \
    else \
      pull_angles(&job, TP_SPRING_##kind, (end - begin) / BATCHES); \
  }

RUN_TASK(LENGTH)
RUN_TASK(BEND)
RUN_TASK(HINGE)

const tp_spring_kernel TP_KERNEL(tp_springs_pull_run) = LIST_TASKS(pull_run);
