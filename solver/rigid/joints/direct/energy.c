#include "solver/rigid/joints/direct/energy.h"

#include "solver/core/tolerances/joints.h"
#include "solver/rigid/joints/direct/nodes.h"

static double kinetic_energy(const tp_direct_system *system) {
  double square = 0;
  TP_EACH_BODY(system, node) square += tp_node_mass_square(node, &node->velocity);
  return square / 2;
}

static bool is_passive(const tp_direct_system *system, const tp_step_context *step) {
  TP_EACH_ROW(system, row) {
    if (row->source->form.law == TP_LAW_SPRING || row->source->speed != 0 || row->winding != 0) return false;
  }
  TP_EACH_NODE(system, node) {
    if (node >= system->nodes + system->body_count) {
      if (node->slot) return false;
      continue;
    }
    const tp_body *body = tp_world_body(step->world, node->body);
    tp_vec3 turning = system->motion->accelerations[node->slot].angular;
    if (body->coupled || body->afloat || node->locked == TP_ALL_LOCKED || tp_dot(turning, turning) > 0) return false;
  }
  return true;
}

// With longer substeps, or at the dead centre of a loop, the energy swings about its true value, and to cut off the
// rises would damp the motion.
void tp_direct_note_energy(tp_direct_system *system, const tp_step_context *step) {
  bool is_fine = system->seconds * sqrt(system->strain_rate) < TP_JOINT_GUARDED_ANGLE && system->substep_rate > 0;
  bool hangs = system->node_count > system->body_count && !system->has_loop;
  system->keeps_energy = is_fine && hangs && system->is_untouched && is_passive(system, step);
  if (system->keeps_energy) system->first_energy = kinetic_energy(system);
}

void tp_direct_keep_energy(tp_direct_system *system) {
  if (!system->keeps_energy || tp_nodes_read_velocities(system)) return;
  double most = system->first_energy, energy = kinetic_energy(system);
  TP_EACH_BODY(system, node) {
    tp_dvec3 acceleration = tp_widen(system->motion->accelerations[node->slot].linear);
    most += node->mass * tp_ddot(acceleration, tp_dsub(node->pose.position, node->start.position));
  }
  most = tp_dmax(most, 0) + TP_JOINT_GAIN_SHARE * (energy + system->mass * system->acceleration * system->size);
  if (!(energy > most)) return;
  TP_EACH_BODY(system, node) node->velocity = tp_dtwist_add_scaled((tp_dtwist){0}, node->velocity, sqrt(most / energy));
  tp_nodes_write_velocities(system);
}
