// The pressure within a closed skin, as one constraint on its volume.
#pragma once

#include "solver/points/set.h"

typedef struct tp_gas {
  double value, conservation, damping; // Pa, Pa and a share of critical
  double rest_volume;                  // negative if the triangles face inward
  double longest_shove; // how far `value` may move a point in a substep; farther, it would crumple the skin
  double acting;        // in this substep: as much of `value` as that allows
  double start_volume, inverse_mass; // at its start
  double push;                       // within a substep
  TP_ARRAY(tp_vec3) gradients;       // room for each point
} tp_gas;

// Also fills the gradients, unless they are NULL.
double tp_skin_volume(const tp_point_skin *skin, const tp_point_row *rows, tp_vec3 *gradients);

// At the start of a substep; it damps here.
void tp_pressure_aim(tp_gas *pressure, tp_point_set *set, const tp_step_context *step);
void tp_pressure_project(tp_gas *pressure, tp_point_set *set, const tp_step_context *step);

// For the accurate solver: all are by the volume, and times the square of the substep.
typedef struct tp_gas_slope {
  double energy, push, stiffness;
} tp_gas_slope;

// At the rows; it also fills the gradients. The stiffness stops at `hardest` times the mass that it moves.
tp_gas_slope tp_pressure_linearise(tp_gas *pressure, const tp_point_set *set, const tp_step_context *step,
                                   double hardest);
