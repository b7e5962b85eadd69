// How a host lends threads to a step. The solver starts none itself.
#pragma once

#include <stdint.h>

typedef struct tp_workers {
  uint32_t count; // the most threads that may work on one step, the caller's included
  void *pool;
  // Asks up to count - 1 idle threads to call help(task group), and returns at once. They may come late or never: the
  // caller does whatever work they leave. Only steps with enough work recruit, and at most once. `help` spins between
  // jobs, and returns when the step ends.
  void (*recruit)(void *pool, void (*help)(void *tasks), void *tasks);
  // Withdraws the request, and returns once no thread is in, or will enter, help(task group).
  void (*dismiss)(void *pool, void *tasks);
} tp_workers;
