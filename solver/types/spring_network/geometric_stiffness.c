// A loaded spring is stiff in other directions than its own: tension is a stiffness across it, for one. Where the
// substep cannot follow that stiffness it would make energy, so there it is made implicit (Andrews, Teichmann and Kry
// 2017).
#include "solver/types/spring_network/spring_network.h"

#include <string.h>

// In a body's mass over the square of the substep. Far below it a stiffness is left alone, and so damps nothing.
static const double onset = 0.05;

static void add_dampers(tp_rows *rows, const uint32_t slots[2], bool spins, double stiffness) {
  const tp_solver_body *solver_bodies = rows->motion->solver_bodies.items;
  tp_vec3 inverse_mass = spins ? solver_bodies[slots[1]].diagonal
                               : tp_add(solver_bodies[slots[0]].inverse_mass, solver_bodies[slots[1]].inverse_mass);
  double gain = stiffness * rows->seconds,
         hardness = gain * tp_max(inverse_mass.x, tp_max(inverse_mass.y, inverse_mass.z));
  for (int i = 0; i < 3 && hardness > onset / 8; i++) {
    tp_vec3 axis = {i == 0, i == 1, i == 2};
    if (!spins) tp_rows_term(rows, (tp_row_term){.slot = slots[0], .linear = tp_neg(axis)});
    tp_rows_term(rows, (tp_row_term){slots[1], tp_scale(axis, !spins), tp_scale(axis, spins)});
    tp_row *row = tp_rows_close(rows);
    if (row) tp_row_set(row, (tp_gain){gain * hardness / (hardness + onset), 0}, 0);
  }
}

bool tp_spring_network_add_geometric_stiffness(const tp_spring_network *network, tp_rows *rows) {
  uint32_t before = rows->rows.count, spring_ends = network->springs.count;
  const tp_clone *clones = network->clones.items;
  rows->failed |= !TP_RESERVE(rows->geometric_stiffnesses, (size_t)spring_ends + network->clones.count);
  if (rows->failed) return false;
  float *geometric_stiffnesses = rows->geometric_stiffnesses.items;
  memset(geometric_stiffnesses, 0, ((size_t)spring_ends + network->clones.count) * sizeof *geometric_stiffnesses);
  for (uint32_t i = 0; i < rows->curves.count; i++) {
    const tp_row_curve *curve = &rows->curves.items[i];
    geometric_stiffnesses[curve->motion] = (float)tp_dmin(
        geometric_stiffnesses[curve->motion] + fabs(rows->rows.items[curve->row].impulse) * curve->curvature, 1e30);
  }
  for (uint32_t i = 0; i < spring_ends; i++) {
    const uint32_t *ends = tp_spring_network_model_of(network)->spring_ends[i].ends;
    add_dampers(rows, (uint32_t[]){clones[ends[0]].slot, clones[ends[1]].slot}, false, geometric_stiffnesses[i]);
  }
  for (uint32_t i = 0; i < network->clones.count; i++)
    add_dampers(rows, (uint32_t[]){0, clones[i].slot}, true, geometric_stiffnesses[spring_ends + i]);
  return rows->rows.count > before;
}

// A contact does not know of the springs that keep a clone from turning. It would spin a small clone through radians in
// a substep, and the springs would then throw the whole body about. So a clone takes on the inertia that those springs
// have over a substep, up to that of a ring with a twentieth of the spring network's spacing for its radius.
void tp_spring_network_raise_inertia(const tp_spring_network *network, tp_rows *rows, const tp_world *world) {
  rows->failed |= !TP_RESERVE(rows->geometric_stiffnesses, network->clones.count);
  if (rows->failed) return;
  float *stiffnesses = rows->geometric_stiffnesses.items, radius = network->reach / 10;
  memset(stiffnesses, 0, network->clones.count * sizeof *stiffnesses);
  for (uint32_t i = 0; i < network->springs.count; i++)
    for (int end = 0; end < 2 && !network->springs.items[i].broken; end++)
      stiffnesses[tp_spring_network_model_of(network)->spring_ends[i].ends[end]] +=
          network->springs.items[i].turn.stiffness;
  for (uint32_t i = 0; i < network->clones.count; i++) {
    uint32_t id = network->body_group.elements.items[i].body;
    float inertia =
        tp_min(stiffnesses[i] * rows->seconds * rows->seconds, tp_world_body(world, id)->mass * radius * radius);
    tp_mat3 share;
    tp_motion_raise_inertia(rows->motion, world->slots.items[id], inertia, &share);
  }
}
