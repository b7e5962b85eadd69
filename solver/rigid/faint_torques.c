#include "solver/rigid/faint_torques.h"

#include "solver/core/tolerances/rigid.h"
#include "solver/rigid/spin_rounding.h"

void tp_apply_faint_torques(const tp_step_context *step, tp_motion *motion) {
  float faint = TP_FAINT_SHARE / step->substep_seconds;
  for (uint32_t slot = 1; !step->is_crowd && slot <= step->moving_count; slot++) {
    tp_vec3 spin = motion->velocities[slot].angular;
    tp_vec3 gain = tp_sub(motion->accelerations[slot].angular, tp_mul(motion->drags[slot].angular, spin));
    float square = tp_dot(gain, gain);
    if (square == 0 || !(square < faint * faint * tp_dot(spin, spin)) || motion->drags[slot].angular.x > faint)
      continue;
    const tp_body *body = tp_world_body(step->world, step->bodies[slot - 1]);
    if (body->kind != TP_BODY_DYNAMIC) continue;
    spin = tp_round_spin(tp_dadd_scaled(tp_widen(spin), tp_widen(gain), step->seconds), body->rotation);
    motion->velocities[slot].angular = motion->unconstrained[slot].angular = spin;
    motion->accelerations[slot].angular = motion->drags[slot].angular = (tp_vec3){0};
  }
}
