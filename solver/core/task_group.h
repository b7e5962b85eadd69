// The parallel-for of a step. Results must not depend on which worker takes which range.
#pragma once

#include "solver/core/workers.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { TP_MAX_WORKERS = 32 };

// Does items `begin` up to `end`. No two ranges run on one `worker` at a time.
typedef void tp_task(void *context, uint32_t begin, uint32_t end, uint32_t worker);

typedef struct tp_task_group {
  // Each worker starts on a share of its own, which keeps its data in its cache, and then takes from the others.
  struct {
    alignas(64) atomic_uint_least64_t chunks; // the next in the high half, the end in the low
  } shares[TP_MAX_WORKERS];
  alignas(64) atomic_uint finished;
  alignas(64) atomic_uint joined;
  atomic_bool dismissed;
  const tp_workers *workers;
  uint32_t width;
  bool recruited;
  alignas(64) tp_task *task;
  void *context;
  uint32_t count, grain;
} tp_task_group;

void tp_task_group_begin(tp_task_group *tasks, const tp_workers *workers); // workers may be NULL
void tp_task_group_end(tp_task_group *tasks);

// Asks for the workers, unless that was done. Until then the caller does all the work itself.
void tp_task_group_recruit(tp_task_group *tasks);

// Runs the task over `count` items in ranges of about `grain`, and returns when all are done.
void tp_parallel_for(tp_task_group *tasks, tp_task *task, void *context, uint32_t count, uint32_t grain);
