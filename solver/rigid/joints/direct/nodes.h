// The bodies of a direct system. They turn, and their inertia with them, in every substep, where other bodies take
// their turn at the end of the pass.
#pragma once

#include "solver/rigid/joints/direct/system.h"

enum { TP_ALL_LOCKED = 63 };

// Takes the bodies' poses, as the nodes' next ones, and their masses and velocities.
void tp_nodes_take_bodies(tp_direct_system *system, const tp_world *world);
// Then finds their slots in the system's motion, and takes the velocities from there.
void tp_nodes_enter_pass(tp_direct_system *system, const tp_step_context *step);
// Gives the motion the turns that bring the bodies to the nodes' rotations.
void tp_nodes_leave_pass(const tp_direct_system *system, tp_world *world);

// Outside a pass: moves the bodies as the nodes have moved.
void tp_nodes_move_bodies(const tp_direct_system *system, tp_world *world);

// At the present poses.
void tp_nodes_find_inertia(tp_direct_system *system);

// Returns whether anything else has changed one since they were written.
bool tp_nodes_read_velocities(tp_direct_system *system);
void tp_nodes_write_velocities(const tp_direct_system *system);
void tp_nodes_write_shifts(const tp_direct_system *system);

// The next poses and spins, after a substep of free motion.
void tp_nodes_coast(tp_direct_system *system);
// The next pose, at that offset and turn from the present one.
void tp_node_displace(tp_joint_node *node, tp_dtwist shift, double share);

// I⁻¹ L, for a node with no locked axis.
tp_dvec3 tp_node_spin_for(const tp_joint_node *node, tp_dvec3 momentum);
// vᵀ M v
double tp_node_mass_square(const tp_joint_node *node, const tp_dtwist *twist);

static inline tp_dvec3 tp_dwithout_axes(tp_dvec3 a, unsigned axes) {
  return (tp_dvec3){axes & 1 ? 0 : a.x, axes & 2 ? 0 : a.y, axes & 4 ? 0 : a.z};
}
