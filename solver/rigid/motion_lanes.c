// Semi-implicit Euler over a substep h, with the acceleration a and the drag k:
//   v ← v + (a - k v) h φ + M⁻¹ Jᵀ λ, where the last term is the substep before's, as a warm start;   x ← x + v h.
// φ = (1 + x/2) / (1 + x + x²/2) stands for (1 - e⁻ˣ) / x, at x = k h. So any drag is stable, and ends at v = a / k.
// A body's row is one vector, so this needs no transposing.
#include "solver/core/lanes.h"
#include "solver/rigid/motion.h"

static void accelerate(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  const tp_motion_job *job = context;
  tp_lanes *velocities = (tp_lanes *)job->motion->velocities, *unconstrained = (tp_lanes *)job->motion->unconstrained;
  const tp_lanes *accelerations = (const tp_lanes *)job->motion->accelerations,
                 *drags = (const tp_lanes *)job->motion->drags;
  float seconds = job->seconds;
  for (uint32_t slot = begin + 1; slot <= end; slot++) {
    tp_lanes warm_start = velocities[slot] - unconstrained[slot];
    tp_lanes x = drags[slot] * seconds, half = 1.0f + 0.5f * x;
    unconstrained[slot] = velocities[slot] +
                          (accelerations[slot] - drags[slot] * velocities[slot]) * (seconds * half / (1.0f + x * half));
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
