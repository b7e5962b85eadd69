// The clock by which work is charged to feeds and to scenes.
#pragma once

#include <time.h>

// The processor time that the calling thread has had, in seconds.
static inline double tp_processor_time(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}
