#include "solver/rigid/contacts/solver.h"

#include "solver/core/tolerances/rigid.h"
#include "solver/rigid/contacts/batches.h"

// With fewer contacts than the second, most of sixteen lanes would be empty.
enum { BATCHES_PER_TASK = 12, LEAST_WIDE_CONTACTS = 200 };

void tp_contact_solver_free(tp_contact_solver *solver) {
  TP_RELEASE(solver->sorted);
  TP_RELEASE(solver->overflow);
  TP_RELEASE(solver->batches);
  TP_RELEASE(solver->next_batches);
  TP_RELEASE(solver->rows);
}

bool tp_contact_solver_begin(tp_contact_solver *solver, const tp_step_context *step, tp_motion *motion) {
  solver->simd = step->simd == TP_SIMD_AVX512 && step->contact_count < LEAST_WIDE_CONTACTS ? TP_SIMD_AVX2 : step->simd;
  const tp_contact_kernels *kernels = TP_PICK_WIDE_KERNEL(solver->simd, tp_contact_kernels);
  solver->step = step;
  solver->motion = motion;
  solver->softness =
      tp_softness_of(TP_CONTACT_HERTZ_SHARE / step->stiffness_seconds, TP_CONTACT_DAMPING_RATIO, step->substep_seconds);
  solver->slowest_impact = (step->is_crowd ? TP_CROWD_IMPACT_SUBSTEPS : TP_IMPACT_SUBSTEPS) * tp_length(step->gravity) *
                           step->stiffness_seconds;
  solver->evening = step->converged_mass > 0 && step->loads_joint ? TP_EVENING_SHARE : 0;
  solver->color_count = solver->batches.count = solver->rows.count = 0;
  atomic_store_explicit(&solver->bounces, false, memory_order_relaxed);
  if (!step->contact_count) return true;
  if (!tp_make_contact_batches(solver, kernels)) return false;
  tp_parallel_for(step->tasks, kernels->prepare, &(tp_contact_job){solver, 0}, solver->batches.count, BATCHES_PER_TASK);
  return true;
}

void tp_contact_solver_run(tp_contact_solver *solver, tp_contact_stage stage) {
  if (stage == TP_CONTACTS_BOUNCE && !atomic_load_explicit(&solver->bounces, memory_order_relaxed)) return;
  tp_task *task = TP_PICK_WIDE_KERNEL(solver->simd, tp_contact_stages)->tasks[stage];
  for (uint32_t i = 0; i < solver->color_count; i++) {
    uint32_t count = solver->colors[i].count;
    tp_parallel_for(solver->step->tasks, task, &(tp_contact_job){solver, solver->colors[i].first}, count,
                    solver->colors[i].serial ? count : BATCHES_PER_TASK);
  }
}

void tp_contact_solver_end(tp_contact_solver *solver) {
  tp_task *store = TP_PICK_WIDE_KERNEL(solver->simd, tp_contact_kernels)->store;
  tp_parallel_for(solver->step->tasks, store, &(tp_contact_job){solver, 0}, solver->batches.count,
                  2 * BATCHES_PER_TASK);
}
