#include "solver/points/energy.h"

// For rounding: a share of the energy, and joules for each kilogram.
static const double spare_share = 1e-3, spare_energy = 1e-4;

typedef struct account {
  double mass, kinetic, work;
} account;

static account add_up(const tp_point_set *set) {
  account sum = {0};
  for (uint32_t i = 0; i < set->count; i++) {
    if (set->flags[i]) continue;
    sum.mass += set->masses[i];
    sum.kinetic += 0.5 * set->masses[i] * tp_dot(set->velocities[i], set->velocities[i]);
    sum.work += (double)set->masses[i] * tp_dot(set->accelerations[i], set->travels[i]);
  }
  return sum;
}

void tp_energy_begin(tp_point_set *set) {
  if (set->energy_allowed < 0) set->energy_allowed = add_up(set).kinetic;
}

void tp_energy_finish(tp_point_set *set) {
  if (!(set->energy_allowed < DBL_MAX)) return;
  account sum = add_up(set);
  double allowed = set->energy_allowed * (1 + spare_share) + sum.mass * spare_energy, share = 1;
  if (sum.kinetic - sum.work > allowed) {
    share = 2 * allowed / (sqrt(sum.work * sum.work + 4 * sum.kinetic * allowed) - sum.work);
    share = share < 1 ? share * (1 - spare_share) : 0;
    for (uint32_t i = 0; i < set->count; i++) {
      if (set->flags[i]) continue;
      set->positions[i] = tp_dadd_scaled(set->positions[i], tp_widen(set->travels[i]), share - 1);
      set->velocities[i] = tp_scale(set->velocities[i], (float)share);
    }
    set->bounded = false;
    tp_point_set_bound(set);
  }
  set->energy_allowed = tp_dmax(0, set->energy_allowed + share * sum.work);
}
