// A contact sees only the own mass m of a body that joints hold, so each sweep takes just the share m / M of its speed
// from a load of the mass M. Conjugate directions mend that (Silcowitz-Hansen, Niebe and Erleben, 2010). With the
// change g of a sweep:  β = |g|² / |g_before|²,  λ += β p,  p ← β p + g;  and p starts anew if β > 1.
#include "solver/rigid/contacts/convergence.h"

#include "solver/core/tolerances/rigid.h"

enum { MOST_SWEEPS = 96, SWEEPS_AT_MOST_SUBSTEPS = 6 };

// Contacts that hardly give damp nothing, so what the sweeps leave would keep a leaning stack trembling.
static const float BALANCED_SHARE = TP_CONVERGED_SHARE / 5;

// A jam never converges, so the work of a step is bounded.
static int most_sweeps(const tp_step_context *step) {
  float substeps = step->step_seconds / step->stiffness_seconds;
  return (int)tp_min(SWEEPS_AT_MOST_SUBSTEPS * (float)step->most_substeps / substeps, MOST_SWEEPS);
}

// The sweeps that it takes go as the root of the stiffness.
float tp_convergence_least_yield(const tp_step_context *step) {
  int most = most_sweeps(step);
  return most == MOST_SWEEPS || step->loads_joint ? 0 : tp_min(2 / (float)(most * most), 1);
}

void tp_convergence_free(tp_convergence_search *convergence) {
  TP_RELEASE(convergence->rows);
  TP_RELEASE(convergence->squares);
}

bool tp_convergence_begin(tp_convergence_search *convergence, const tp_contact_solver *contacts) {
  const tp_convergence_kernels *kernels = TP_PICK_WIDE_KERNEL(contacts->simd, tp_convergence_kernels);
  return TP_RESERVE(convergence->rows, (size_t)contacts->batches.count * kernels->batch_rows) &&
         TP_RESERVE(convergence->squares, contacts->step->contact_count);
}

// The sum is of integers, so that it does not depend on the contacts' order.
static double sum_of(const float *squares, uint32_t count) {
  const double whole = 0x1p40;
  float most = FLT_MIN;
  uint64_t sum = 0;
  for (uint32_t i = 0; i < count; i++) most = tp_max(squares[i], most);
  for (uint32_t i = 0; i < count; i++)
    sum += squares[i] > 0 && most < FLT_MAX ? (uint64_t)(squares[i] / most * whole) : 0;
  return (double)sum / whole * most;
}

void tp_converge(tp_convergence_search *convergence, tp_contact_solver *contacts, tp_contact_stage first,
                 tp_contact_stage later, tp_impact_hook joints) {
  const tp_convergence_kernels *kernels = TP_PICK_WIDE_KERNEL(contacts->simd, tp_convergence_kernels);
  const tp_step_context *step = contacts->step;
  int most = most_sweeps(step);
  float share = step->is_balanced ? BALANCED_SHARE : TP_CONVERGED_SHARE;
  double last_square = 0;
  kernels->restart(convergence, contacts);
  tp_contact_solver_run(contacts, first);
  for (int sweep = 0; sweep < most; sweep++) {
    tp_sweep_residual residual = kernels->measure(convergence, contacts);
    if (!(residual.change * step->converged_mass > share * residual.impulse)) return;
    if (sweep == 0) {
      kernels->restart(convergence, contacts);
    } else {
      double square = sum_of(convergence->squares.items, step->contact_count);
      kernels->extrapolate(convergence, contacts, square < last_square ? (float)(square / last_square) : 0);
      last_square = square;
    }
    joints.solve(joints.context);
    tp_contact_solver_run(contacts, later);
  }
}
