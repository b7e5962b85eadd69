#include "solver/step/stepper.h"

enum { SLOTS_PER_TASK = 1024, ALWAYS_KEPT = 1024 };

void tp_stepper_free(tp_stepper *stepper) {
  tp_pairing_free(&stepper->pairing);
  tp_touching_free(&stepper->touching);
  tp_motion_free(&stepper->motion);
  tp_contact_solver_free(&stepper->contacts);
}

size_t tp_stepper_bytes(const tp_stepper *stepper) {
  size_t bytes = TP_BYTES(stepper->motion.rows) + TP_BYTES(stepper->motion.responses) +
                 TP_BYTES(stepper->motion.pressures) + TP_BYTES(stepper->contacts.rows) +
                 TP_BYTES(stepper->contacts.sorted) + TP_BYTES(stepper->touching.ranked);
  for (int i = 0; i < TP_MAX_WORKERS; i++)
    bytes += TP_BYTES(stepper->pairing.found[i]) + TP_BYTES(stepper->touching.notes[i]) +
             TP_BYTES(stepper->touching.begun[i]);
  return bytes;
}

void tp_stepper_trim(tp_stepper *stepper, const tp_world *world) {
  if (world->awake.count > stepper->most_awake) stepper->most_awake = world->awake.count;
  if (stepper->most_awake <= ALWAYS_KEPT || world->awake.count > stepper->most_awake / 8) return;
  tp_stepper_free(stepper);
  stepper->most_awake = 0;
}

bool tp_stepper_prepare(tp_stepper *stepper, const tp_pass *pass, const tp_partner *partners, uint32_t partner_count) {
  for (const tp_partner *partner = partners; partner < partners + partner_count; partner++)
    if (partner->begin && !partner->begin(partner->context, pass, &stepper->motion)) return false;
  return tp_contact_solver_begin(&stepper->contacts, pass, &stepper->motion);
}

#define CALL_PARTNERS(function) \
  for (uint32_t i = 0; i < partner_count; i++) \
    if (partners[i].function) partners[i].function(partners[i].context)

void tp_stepper_solve(tp_stepper *stepper, const tp_pass *pass, const tp_partner *partners, uint32_t partner_count) {
  const tp_motion_kernels *kernels = TP_PICK_KERNEL(pass->simd, tp_motion_kernels);
  tp_motion_job job = {&stepper->motion, pass->substep_seconds};
  uint32_t bodies = stepper->motion.count - 1;
  for (uint32_t substep = 0; substep < pass->substeps; substep++) {
    tp_crew_for(pass->crew, kernels->accelerate, &job, bodies, SLOTS_PER_TASK);
    if (substep == 0) {
      CALL_PARTNERS(warm_start);
      tp_contact_solver_run(&stepper->contacts, TP_CONTACTS_WARM_START);
    }
    CALL_PARTNERS(push);
    tp_contact_solver_run(&stepper->contacts, TP_CONTACTS_PUSH);
    tp_crew_for(pass->crew, kernels->advance, &job, bodies, SLOTS_PER_TASK);
    CALL_PARTNERS(relax);
    tp_contact_solver_run(&stepper->contacts, TP_CONTACTS_RELAX);
    if (pass->world->metered) tp_contact_solver_end(&stepper->contacts);
    CALL_PARTNERS(end_substep);
  }
  tp_contact_solver_run(&stepper->contacts, TP_CONTACTS_BOUNCE);
  tp_contact_solver_end(&stepper->contacts);
  CALL_PARTNERS(end);
}
