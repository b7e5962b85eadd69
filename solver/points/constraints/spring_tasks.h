// How kernels gather a batch of springs, and run over many.
#pragma once

#include "solver/points/constraints/spring_measure.h"
#include "solver/points/gather.h"

TP_INLINE_ALWAYS void measure(const tp_spring_job *job, uint32_t batch, tp_spring_kind kind, measured *m) {
  m->points = &job->springs->layout->points[batch];
  EACH_POINT(i) m->at[i] = tp_gather_rows(job->rows, m->points->of[i], &m->inverse_masses[i]);
  measure_places(kind, m);
}

// Two batches go side by side, since one alone mostly waits for its roots and divisions.
#define TASK(task, kind) \
  static void task##_##kind(void *context, uint32_t begin, uint32_t end, uint32_t worker) { \
    (void)worker; \
    const tp_spring_job job = *(const tp_spring_job *)context; \
    measured first, second; \
    uint32_t batch = job.first + begin; \
    for (; batch + 1 < job.first + end; batch += 2) { \
      measure(&job, batch, TP_SPRING_##kind, &first); \
      measure(&job, batch + 1, TP_SPRING_##kind, &second); \
      task(&job, batch, TP_SPRING_##kind, &first); \
      task(&job, batch + 1, TP_SPRING_##kind, &second); \
    } \
    if (batch == job.first + end) return; \
    measure(&job, batch, TP_SPRING_##kind, &first); \
    task(&job, batch, TP_SPRING_##kind, &first); \
  }
#define DEFINE_TASKS(task) TASK(task, LENGTH) TASK(task, BEND) TASK(task, HINGE)
