#include "solver/rigid/joints/net/geometric_stiffness.h"

// A force at the end of an arm is a spring against turning that arm, and the substeps take that spring explicitly. It
// is safe if the inertia is twice its stiffness times the substep squared (Tournier and others 2015; Andrews and
// others 2017). The least inertia, of a hundredth of the arm, keeps the rows' matrix within single precision.
void tp_joint_batch_weigh(const tp_joint_batch *batch, float substep_seconds, tp_geometric_stiffness *needs) {
  for (uint32_t lane = 0; lane < batch->count; lane++) {
    float pull = 2 * batch->tension[lane] * substep_seconds * substep_seconds;
    float length = batch->is_rope ? batch->rows[0].value[lane] : 0;
    for (int side = 0; side < 2; side++) {
      if (!(batch->movable[side] >> lane & 1)) continue;
      tp_geometric_stiffness *need = &needs[batch->slots[side][lane]];
      need->inertia += pull * batch->reaches[side][lane];
      need->arm = tp_max(need->arm, batch->reaches[side][lane]);
      if (length > 1e-3f) need->mass += 2 * pull / length;
    }
  }
}

void tp_geometric_stiffness_apply(tp_geometric_stiffness need, tp_motion *motion, uint32_t slot) {
  tp_solver_body *solver_body = &motion->solver_bodies.items[slot];
  tp_twist *acceleration = &motion->accelerations[slot];

  tp_vec3 inverse_mass = solver_body->inverse_mass;
  float inverse_effective_mass = tp_max(inverse_mass.x, tp_max(inverse_mass.y, inverse_mass.z));
  if (need.mass * inverse_effective_mass > 1) {
    solver_body->inverse_mass = tp_scale(inverse_mass, 1 / (need.mass * inverse_effective_mass));
    acceleration->linear = tp_scale(acceleration->linear, 1 / (need.mass * inverse_effective_mass));
    tp_vec3 velocity = tp_scale(motion->velocities[slot].linear, 1 / (need.mass * inverse_effective_mass));
    motion->velocities[slot].linear = motion->unconstrained[slot].linear = velocity;
  }
  float inertia =
      tp_max(need.inertia, inverse_effective_mass > 0 ? 1e-4f * need.arm * need.arm / inverse_effective_mass : 0);
  tp_mat3 share;
  if (!tp_motion_raise_inertia(motion, slot, inertia, &share)) return;
  // Added inertia brings energy with it unless the spin falls in proportion. That matters only where it is large beside
  // the body's inertia about its joints.
  tp_vec3 spin = motion->velocities[slot].angular;
  spin = tp_lerp(spin, tp_mat3_apply(share, spin),
                 tp_min(2 * need.inertia * inverse_effective_mass / (need.arm * need.arm), 1));
  motion->velocities[slot].angular = motion->unconstrained[slot].angular = spin;
}
