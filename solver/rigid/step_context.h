// What the phases of one step share.
#pragma once

#include "solver/core/simd.h"
#include "solver/core/task_group.h"
#include "solver/rigid/world.h"

typedef struct tp_step_context {
  tp_world *world;
  tp_task_group *tasks;
  tp_simd simd;
  float seconds, substep_seconds;
  uint32_t substeps;
  tp_vec3 gravity;
  double extent;
  bool allow_sleep;
} tp_step_context;

// A list for each worker to fill, on cache lines of its own. `failed` says that memory ran out.
#define TP_WORKER_LISTS(type) \
  struct { \
    alignas(64) type *items; \
    uint32_t count, capacity; \
    bool failed; \
  }

#define TP_WORKER_PUSH(list, ...) ((list).failed |= !TP_PUSH(list, __VA_ARGS__))
