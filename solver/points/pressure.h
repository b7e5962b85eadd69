// The pressure within a closed skin, as one constraint on its volume.
#pragma once

#include "solver/points/set.h"

typedef struct tp_gas {
  double value, conservation, damping; // Pa, Pa and a share of critical
  double rest_volume;                  // negative if the triangles face inward
  double longest_shove;        // how far `value` may move a point in a substep; farther, it would crumple the skin
  double push;                 // within a substep
  TP_ARRAY(tp_vec3) gradients; // room for each point
} tp_gas;

// Also fills the gradients, unless they are NULL.
double tp_skin_volume(const tp_point_skin *skin, const tp_point_row *rows, tp_vec3 *gradients);

// At the start of a substep.
void tp_pressure_damp(tp_gas *pressure, tp_point_set *set, const tp_pass *pass);
void tp_pressure_project(tp_gas *pressure, tp_point_set *set, const tp_pass *pass);
