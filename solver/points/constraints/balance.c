#include "solver/points/constraints/balance.h"

#include "solver/linear/symmetric.h"

#include <string.h>

static bool find_pivot(tp_balance *balance, const tp_point_set *set) {
  tp_dvec3 sum = {0};
  double mass = 0;
  bool held = false;
  for (uint32_t i = 0; i < set->count; i++) {
    if (set->rows[i].inverse_mass > 0) {
      sum = tp_dadd_scaled(sum, tp_widen(set->previous[i].at), set->masses[i]);
      mass += set->masses[i];
    } else if (!(set->flags[i] & TP_POINT_ABSENT)) {
      if (held || !balance->hangs) return false;
      held = true;
      balance->pivot = set->previous[i].at;
    }
  }
  if (!held && mass > 0) balance->pivot = tp_narrow(tp_dscale(sum, 1 / mass));
  return mass > 0;
}

void tp_balance_open(tp_balance *balance, const tp_point_set *set, uint32_t round) {
  if (round == 0) {
    balance->acts = find_pivot(balance, set);
    balance->torque = (tp_dvec3){0};
  }
  if (balance->acts) memcpy(balance->before.items, set->rows, set->count * sizeof *set->rows);
}

// θ = I⁻¹ Σ m r × Δx, and then x −= θ × r, with the arms r of the start of the substep.
static void turn_back(const tp_balance *balance, tp_point_set *set) {
  tp_symmetric inertia = {0};
  tp_dvec3 turn;
  for (uint32_t i = 0; i < set->count; i++)
    if (set->rows[i].inverse_mass > 0)
      tp_symmetric_add_inertia(&inertia, tp_widen(tp_sub(set->previous[i].at, balance->pivot)), set->masses[i]);
  if (!tp_symmetric_solve(inertia, balance->torque, &turn)) return;
  for (uint32_t i = 0; i < set->count; i++) {
    tp_dvec3 arm = tp_widen(tp_sub(set->previous[i].at, balance->pivot));
    if (set->rows[i].inverse_mass > 0) set->rows[i].at = tp_sub(set->rows[i].at, tp_narrow(tp_dcross(turn, arm)));
  }
}

void tp_balance_close(tp_balance *balance, tp_point_set *set, uint32_t round) {
  if (!balance->acts) return;
  tp_dvec3 torque = balance->torque;
  for (uint32_t i = 0; i < set->count; i++) {
    tp_vec3 moment =
        tp_cross(tp_sub(set->previous[i].at, balance->pivot), tp_sub(set->rows[i].at, balance->before.items[i].at));
    torque = tp_dadd_scaled(torque, tp_widen(moment), set->masses[i]);
  }
  balance->torque = torque;
  if (round == TP_POINT_PASSES - 1) turn_back(balance, set);
}
