// Solves the bodies and contacts of one pass or impact. It changes their motion rows, and not yet the bodies.
#pragma once

#include "solver/rigid/contacts/convergence.h"
#include "solver/step/hooks.h"

// Start it zeroed.
typedef struct tp_pass_solver {
  tp_contact_solver contacts;
  tp_impact_solver impacts;
  tp_convergence_search convergence;
  tp_indices holders;         // see held_loads.h
  tp_contact_records records; // of the last pass or impact
} tp_pass_solver;

void tp_pass_solver_free(tp_pass_solver *solver);

// `coupled` takes in the solvers that work in whole steps. False, with nothing moved, when memory runs out.
bool tp_solve_pass(tp_pass_solver *solver, const tp_step_context *step, tp_motion *motion, const tp_step_hooks *hooks,
                   bool coupled);

// Solves a pass's contacts alone, only to see what it would split or wedge. It leaves the rows spoilt. False as above.
bool tp_rehearse_pass(tp_pass_solver *solver, const tp_step_context *step, tp_motion *motion,
                      const tp_step_hooks *hooks, bool may_release);

typedef enum tp_impact_outcome {
  TP_IMPACT_SOLVED,
  TP_IMPACT_RELEASES, // what is in the world's `impacts` or `splits`. It is to be solved again with that free.
  TP_IMPACT_FAILED,
} tp_impact_outcome;

tp_impact_outcome tp_solve_instant(tp_pass_solver *solver, const tp_step_context *step, tp_motion *motion,
                                   const tp_step_hooks *hooks, bool may_release);
