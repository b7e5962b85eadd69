#include "solver/step/pass.h"

#include "solver/core/assert.h"
#include "solver/core/cancel.h"
#include "solver/core/tolerances/step.h"
#include "solver/rigid/held_loads.h"
#include "solver/step/touches.h"

enum { SLOTS_PER_TASK = 1024 };

void tp_pass_solver_free(tp_pass_solver *solver) {
  tp_contact_solver_free(&solver->contacts);
  tp_impact_solver_free(&solver->impacts);
  tp_convergence_free(&solver->convergence);
  TP_RELEASE(solver->holders);
  TP_RELEASE(solver->records);
}

// The other solvers that take part.
typedef struct partakers {
  const tp_substep_hooks *all[TP_MOST_SOLVERS];
  uint32_t count;
} partakers;

#define CALL_HOOKS(others, function, ...) \
  for (uint32_t i = 0; i < (others)->count; i++) \
    if ((others)->all[i]->function) (others)->all[i]->function((others)->all[i]->context, ##__VA_ARGS__)

static bool begin_others(partakers *others, const tp_step_context *step, tp_motion *motion, const tp_step_hooks *hooks,
                         bool coupled) {
  for (const tp_substep_hooks *each = hooks->solvers; each < hooks->solvers + hooks->solver_count; each++) {
    if ((each->couple && !coupled) || (!step->substeps && !each->impact && !each->bear)) continue;
    TP_ASSERT(others->count < TP_MOST_SOLVERS);
    others->all[others->count++] = each;
    if (each->begin && !each->begin(each->context, step, motion)) return false;
  }
  return true;
}

static void answer_contacts(void *context) { CALL_HOOKS((const partakers *)context, answer); }

static void push_contacts(tp_pass_solver *solver, const tp_step_context *step, partakers *others) {
  if (step->converged_mass > 0) {
    tp_converge(&solver->convergence, &solver->contacts, TP_CONTACTS_PUSH, TP_CONTACTS_PUSH_AGAIN,
                (tp_impact_hook){answer_contacts, others});
    return;
  }
  tp_contact_solver_run(&solver->contacts, TP_CONTACTS_PUSH);
  for (int sweep = 0; step->teeters && sweep < TP_TEETERING_SWEEPS; sweep++)
    tp_contact_solver_run(&solver->contacts, TP_CONTACTS_PUSH_WITH_FRICTION);
}

static void relax_contacts(tp_pass_solver *solver, const tp_step_context *step, partakers *others) {
  if (step->converged_mass > 0) {
    tp_converge(&solver->convergence, &solver->contacts, TP_CONTACTS_STEADY, TP_CONTACTS_STEADY,
                (tp_impact_hook){answer_contacts, others});
    CALL_HOOKS(others, settle);
  } else if (step->is_top_heavy || step->teeters) {
    tp_contact_solver_run(&solver->contacts, TP_CONTACTS_STEADY);
  }
  tp_contact_solver_run(&solver->contacts, TP_CONTACTS_RELAX);
}

static bool run_substeps(tp_pass_solver *solver, const tp_step_context *step, tp_motion *motion,
                         const tp_step_hooks *hooks, partakers *others) {
  tp_contact_solver *contacts = &solver->contacts;
  solver->records.count = 0;
  if (!tp_contact_solver_begin(contacts, step, motion) || !tp_records_open(&solver->records, contacts)) return false;
  if (step->converged_mass > 0 && !tp_convergence_begin(&solver->convergence, contacts)) return false;
  if (!tp_held_loads_list(&solver->holders, step)) return false;
  hooks->lap(hooks->context, TP_PHASE_PREPARE);
  const tp_motion_kernels *kernels = TP_PICK_KERNEL(step->simd, tp_motion_kernels);
  const tp_record_kernels *recording = TP_PICK_WIDE_KERNEL(contacts->simd, tp_record_kernels);
  tp_motion_job job = {motion, step->substep_seconds};
  for (uint32_t substep = 0; substep < step->substeps && !tp_cancelled(1); substep++) {
    CALL_HOOKS(others, accelerate);
    tp_parallel_for(step->tasks, kernels->accelerate, &job, motion->count - 1, SLOTS_PER_TASK);
    if (substep == 0) {
      CALL_HOOKS(others, warm_start);
      tp_contact_solver_run(contacts, TP_CONTACTS_WARM_START);
    }
    if (solver->holders.count) tp_held_loads_apply(&solver->holders, step, motion);
    CALL_HOOKS(others, push);
    push_contacts(solver, step, others);
    tp_parallel_for(step->tasks, kernels->advance, &job, motion->count - 1, SLOTS_PER_TASK);
    CALL_HOOKS(others, relax);
    relax_contacts(solver, step, others);
    recording->add_substep(&solver->records, contacts);
  }
  tp_contact_solver_run(contacts, TP_CONTACTS_BOUNCE);
  recording->add_bounce(&solver->records, contacts);
  return true;
}

bool tp_solve_pass(tp_pass_solver *solver, const tp_step_context *step, tp_motion *motion, const tp_step_hooks *hooks,
                   bool coupled) {
  partakers others = {0};
  if (!begin_others(&others, step, motion, hooks, coupled) || !run_substeps(solver, step, motion, hooks, &others))
    return false;
  tp_contact_solver_end(&solver->contacts);
  CALL_HOOKS(&others, read, &solver->records);
  CALL_HOOKS(&others, end);
  hooks->lap(hooks->context, TP_PHASE_SOLVE);
  return true;
}

// If the blow splits something, gives the bodies the share of it that was borne. A mean of two motions with the same
// momenta has those too, and no more energy than the greater.
static bool splits(const tp_pass_solver *solver, const tp_step_context *step, const tp_motion *motion,
                   const tp_step_hooks *hooks, bool solved) {
  tp_world *world = step->world;
  uint32_t before = world->splits.count;
  float share = 1;
  for (const tp_substep_hooks *each = hooks->solvers; each < hooks->solvers + hooks->solver_count; each++)
    if (each->bear) share = tp_min(share, each->bear(each->context, step, &solver->records));
  if (world->splits.count == before) return false;
  tp_records_raise_events(&solver->records, step);
  for (uint32_t slot = 1; solved && slot <= step->moving_count; slot++) {
    tp_body *body = tp_world_body(world, step->bodies[slot - 1]);
    if (body->kind != TP_BODY_DYNAMIC) continue;
    const tp_twist *after = &motion->velocities[slot], *acceleration = &motion->accelerations[slot];
    body->velocity = tp_lerp(body->velocity, tp_add_scaled(after->linear, acceleration->linear, -step->seconds), share);
    body->spin = tp_lerp(body->spin, tp_add_scaled(after->angular, acceleration->angular, -step->seconds), share);
  }
  return true;
}

// The other impulses of such a solve are those of a jam that will not be.
static bool wedges(const tp_pass_solver *solver, const tp_step_context *step) {
  bool any = false;
  for (uint32_t i = 0; i < solver->records.count; i++) any |= tp_record_report_wedge(&solver->records.items[i], step);
  return any;
}

bool tp_rehearse_pass(tp_pass_solver *solver, const tp_step_context *step, tp_motion *motion,
                      const tp_step_hooks *hooks, bool may_release) {
  if (!run_substeps(solver, step, motion, hooks, &(partakers){0})) return false;
  if (may_release && wedges(solver, step)) solver->records.count = 0;
  splits(solver, step, motion, hooks, true);
  hooks->lap(hooks->context, TP_PHASE_SOLVE);
  return true;
}

static void sweep_others(void *context) { CALL_HOOKS((const partakers *)context, impact); }

tp_impact_outcome tp_solve_instant(tp_pass_solver *solver, const tp_step_context *step, tp_motion *motion,
                                   const tp_step_hooks *hooks, bool may_release) {
  partakers others = {0};
  solver->records.count = 0;
  if (!begin_others(&others, step, motion, hooks, false)) {
    step->world->out_of_memory = true;
    return TP_IMPACT_FAILED;
  }
  bool solved = tp_solve_impact(&solver->impacts, step, motion,
                                (tp_impact_hook){others.count ? sweep_others : NULL, &others}, &solver->records);
  hooks->lap(hooks->context, TP_PHASE_SOLVE);
  if (may_release && wedges(solver, step)) return TP_IMPACT_RELEASES;
  bool releases = false;
  for (uint32_t i = 0; may_release && i < solver->records.count; i++)
    releases |= tp_record_report_impact(&solver->records.items[i], step);
  if (releases) return TP_IMPACT_RELEASES;
  if (splits(solver, step, motion, hooks, solved)) return TP_IMPACT_RELEASES;
  if (!solved) return TP_IMPACT_FAILED;
  CALL_HOOKS(&others, read, &solver->records);
  CALL_HOOKS(&others, end);
  return TP_IMPACT_SOLVED;
}
