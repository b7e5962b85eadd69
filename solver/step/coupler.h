// Lets the bodies that a solver of whole steps acts on take several passes. All of them then keep in step, and the
// solver goes on seeing one pass: the bodies as they stood at its start, and how far they have come since.
#pragma once

#include "solver/core/arena.h"
#include "solver/step/hooks.h"

// Start it zeroed. It holds nothing between steps.
typedef struct tp_coupler {
  tp_step_context step; // as the solver sees it, which may keep it until the step ends
  tp_motion motion;
  tp_indices seated; // the bodies that have rows there
  tp_indices slots;  // for each body of the world, its row there
  TP_ARRAY(struct tp_coupled_body) bodies;
  tp_arena solids; // copies of those that may be made anew within the step
  tp_substep_hooks solver;
  const tp_step_context *pass; // under way, or NULL
  tp_motion *pass_motion;
  uint32_t pass_substeps; // that have begun
  uint32_t substeps_left; // of the solver's. A pass may take shorter ones.
} tp_coupler;

void tp_coupler_free(tp_coupler *coupler);

// Gives hooks for a pass, which stand for the solver's own. `whole` is for the step, with the fewest substeps of any
// pass.
tp_substep_hooks tp_coupler_wrap(tp_coupler *coupler, const tp_substep_hooks *solver, const tp_step_context *whole);

// Runs what is left of the solver's step, as when its bodies have all been lost.
void tp_coupler_end(tp_coupler *coupler);
