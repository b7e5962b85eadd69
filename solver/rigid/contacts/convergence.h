// Solves a substep's contacts and joints to the end, where one sweep over each would leave a heavy load ringing.
#pragma once

#include "solver/rigid/contacts/impact_solver.h"
#include "solver/rigid/contacts/solver.h"

// Room that is kept between passes. Start it zeroed.
typedef struct tp_convergence_search {
  TP_ARRAY(tp_twist) rows; // the kernels' own layout
  TP_ARRAY(float) squares; // by contact: Δλᵀ K Δλ for the last sweep's change Δλ
} tp_convergence_search;

void tp_convergence_free(tp_convergence_search *convergence);

// The least share of their usual yield at which contacts still converge in the sweeps that the pass can afford.
float tp_convergence_least_yield(const tp_step_context *step);

// Once the contacts' pass has begun. False when memory runs out.
bool tp_convergence_begin(tp_convergence_search *convergence, const tp_contact_solver *contacts);

// Runs the first stage, and then the hook and the second stage in turn, until that changes nothing.
void tp_converge(tp_convergence_search *convergence, tp_contact_solver *contacts, tp_contact_stage first,
                 tp_contact_stage later, tp_impact_hook joints);

// The greatest among the contacts.
typedef struct tp_sweep_residual {
  float change; // of a relative velocity, beyond what rounding accounts for
  float impulse;
} tp_sweep_residual;

typedef struct tp_convergence_kernels {
  void (*restart)(tp_convergence_search *convergence, const tp_contact_solver *contacts);
  tp_sweep_residual (*measure)(tp_convergence_search *convergence, const tp_contact_solver *contacts);
  void (*extrapolate)(tp_convergence_search *convergence, const tp_contact_solver *contacts, float share);
  uint32_t batch_rows;
} tp_convergence_kernels;

TP_DECLARE_KERNEL(const tp_convergence_kernels, tp_convergence_kernels);
