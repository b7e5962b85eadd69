// Chooses the plane that best cuts a concave solid into parts that are nearer to convex.
#pragma once

#include "solver/geometry/concavity.h"

typedef struct tp_cut_choice {
  tp_halfspace side;
  double noise; // for tp_polyhedron_cut
  bool found;   // not if every plane would leave a sliver
} tp_cut_choice;

// `hull` is room for the work. False when memory runs out.
bool tp_choose_cut(const tp_polyhedron *solid, const tp_mass *mass, const tp_concavity *concavity, double tolerance,
                   tp_rough_hull *hull, tp_cut_choice *choice);
