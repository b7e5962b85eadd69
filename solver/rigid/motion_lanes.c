// A body's row is one vector, so integration needs no transposing.
#include "solver/core/lanes.h"
#include "solver/rigid/motion.h"

static void accelerate(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  const tp_motion_job *job = context;
  tp_lanes *velocities = (tp_lanes *)job->motion->velocities, *unconstrained = (tp_lanes *)job->motion->unconstrained;
  const tp_lanes *accelerations = (const tp_lanes *)job->motion->accelerations,
                 *retained = (const tp_lanes *)job->motion->retained;
  float seconds = job->seconds;
  for (uint32_t slot = begin + 1; slot <= end; slot++) {
    tp_lanes warm_start = velocities[slot] - unconstrained[slot];
    unconstrained[slot] = (velocities[slot] + accelerations[slot] * seconds) * retained[slot];
    velocities[slot] = unconstrained[slot] + warm_start;
  }
}

static void advance(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  const tp_motion_job *job = context;
  const tp_lanes *velocities = (const tp_lanes *)job->motion->velocities;
  tp_lanes *shifts = (tp_lanes *)job->motion->shifts;
  float seconds = job->seconds;
  for (uint32_t slot = begin + 1; slot <= end; slot++) shifts[slot] += velocities[slot] * seconds;
}

const tp_motion_kernels TP_KERNEL(tp_motion_kernels) = {accelerate, advance};
