#include "solver/points/gather.h"

#include <string.h>

// A set's arrays have a spare item, so a fourth number may be read.
static void copy_velocities(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  const tp_vec3 *velocities = ((const tp_point_set *)context)->velocities;
  tp_point_row *rows = ((const tp_point_set *)context)->previous;
  for (uint32_t i = begin; i < end; i++) memcpy(&rows[i], &velocities[i], sizeof *rows);
}

void tp_lay_out_velocities(tp_point_set *set, const tp_step_context *step) {
  tp_parallel_for(step->tasks, copy_velocities, set, set->count, TP_POINTS_PER_TASK);
}
