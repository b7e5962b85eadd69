// Chooses an island's next pass from what it needs, and from the work that the step has left for it.
#pragma once

#include "solver/step/islands.h"

typedef struct tp_pass_choice {
  uint32_t end;      // in ticks; the present one for an impact
  uint32_t substeps; // as for a whole step
  uint32_t level;
  float standing; // see tp_division
  bool timed;     // its hits are solved at their instants
  bool coarse;
} tp_pass_choice;

tp_pass_choice tp_choose_pass(const tp_step_context *step, const tp_island *island, const tp_schedule *schedule);
