#include "solver/step/stepper.h"

enum { SLOTS_PER_TASK = 1024, ALWAYS_KEPT = 1024 };

void tp_stepper_free(tp_stepper *stepper) {
  tp_broad_phase_free(&stepper->broad_phase);
  tp_narrow_phase_free(&stepper->narrow_phase);
  tp_motion_free(&stepper->motion);
  tp_contact_solver_free(&stepper->contacts);
}

size_t tp_stepper_bytes(const tp_stepper *stepper) {
  size_t bytes = TP_BYTES(stepper->motion.rows) + TP_BYTES(stepper->motion.solver_bodies) +
                 TP_BYTES(stepper->motion.pressures) + TP_BYTES(stepper->contacts.rows) +
                 TP_BYTES(stepper->contacts.sorted) + TP_BYTES(stepper->narrow_phase.ranked);
  for (int i = 0; i < TP_MAX_WORKERS; i++)
    bytes += TP_BYTES(stepper->broad_phase.found[i]) + TP_BYTES(stepper->narrow_phase.notes[i]) +
             TP_BYTES(stepper->narrow_phase.begun[i]);
  return bytes;
}

void tp_stepper_trim(tp_stepper *stepper, const tp_world *world) {
  if (world->awake.count > stepper->most_awake) stepper->most_awake = world->awake.count;
  if (stepper->most_awake <= ALWAYS_KEPT || world->awake.count > stepper->most_awake / 8) return;
  tp_stepper_free(stepper);
  stepper->most_awake = 0;
}

bool tp_stepper_prepare(tp_stepper *stepper, const tp_step_context *step, const tp_substep_hooks *hooks,
                        uint32_t hook_count) {
  for (const tp_substep_hooks *substep_hooks = hooks; substep_hooks < hooks + hook_count; substep_hooks++)
    if (substep_hooks->begin && !substep_hooks->begin(substep_hooks->context, step, &stepper->motion)) return false;
  return tp_contact_solver_begin(&stepper->contacts, step, &stepper->motion);
}

#define CALL_HOOKS(function) \
  for (uint32_t i = 0; i < hook_count; i++) \
    if (hooks[i].function) hooks[i].function(hooks[i].context)

void tp_stepper_solve(tp_stepper *stepper, const tp_step_context *step, const tp_substep_hooks *hooks,
                      uint32_t hook_count) {
  const tp_motion_kernels *kernels = TP_PICK_KERNEL(step->simd, tp_motion_kernels);
  tp_motion_job job = {&stepper->motion, step->substep_seconds};
  uint32_t bodies = stepper->motion.count - 1;
  for (uint32_t substep = 0; substep < step->substeps; substep++) {
    tp_parallel_for(step->tasks, kernels->accelerate, &job, bodies, SLOTS_PER_TASK);
    if (substep == 0) {
      CALL_HOOKS(warm_start);
      tp_contact_solver_run(&stepper->contacts, TP_CONTACTS_WARM_START);
    }
    CALL_HOOKS(push);
    tp_contact_solver_run(&stepper->contacts, TP_CONTACTS_PUSH);
    tp_parallel_for(step->tasks, kernels->advance, &job, bodies, SLOTS_PER_TASK);
    CALL_HOOKS(relax);
    tp_contact_solver_run(&stepper->contacts, TP_CONTACTS_RELAX);
    if (step->world->metered) tp_contact_solver_end(&stepper->contacts);
    CALL_HOOKS(end_substep);
  }
  tp_contact_solver_run(&stepper->contacts, TP_CONTACTS_BOUNCE);
  tp_contact_solver_end(&stepper->contacts);
  CALL_HOOKS(end);
}
