#include "solver/points/constraints/rigid_motion.h"

#include "solver/linear/symmetric.h"

#define EACH_LISTED(i) for (uint32_t at_ = 0, i; at_ < count && (i = points ? points[at_] : at_, true); at_++)

static double free_mass(const tp_point_set *set, const uint32_t *points, uint32_t count) {
  double mass = 0;
  EACH_LISTED(i) mass += set->rows[i].inverse_mass > 0 ? set->masses[i] : 0;
  return mass;
}

static double weight_of(const tp_point_set *set, uint32_t point, double whole) {
  if (set->rows[point].inverse_mass > 0) return set->masses[point];
  return set->flags[point] & TP_POINT_ABSENT ? 0 : whole;
}

// v ← v + share (v̄ + ω × r − v), with ω = I⁻¹ Σ m r × v.
void tp_damp_deformation(tp_point_set *set, const uint32_t *points, uint32_t count, float share) {
  double whole = free_mass(set, points, count), total = 0;
  if (!(whole > 0)) return;
  tp_dvec3 center = {0}, drift = {0}, momentum = {0}, spin;
  tp_symmetric inertia = {0};
  EACH_LISTED(i) {
    double weight = weight_of(set, i, whole);
    tp_dvec3 at = tp_widen(set->rows[i].at), heavy = tp_dscale(tp_widen(set->velocities[i]), weight);
    total += weight;
    center = tp_dadd_scaled(center, at, weight);
    drift = tp_dadd(drift, heavy);
  }
  center = tp_dscale(center, 1 / total);
  drift = tp_dscale(drift, 1 / total);
  EACH_LISTED(i) {
    double weight = weight_of(set, i, whole);
    tp_dvec3 arm = tp_dsub(tp_widen(set->rows[i].at), center);
    momentum = tp_dadd_scaled(momentum, tp_dcross(arm, tp_dsub(tp_widen(set->velocities[i]), drift)), weight);
    tp_symmetric_add_inertia(&inertia, arm, weight);
  }
  if (!tp_symmetric_solve(inertia, momentum, &spin)) return;
  EACH_LISTED(i) {
    tp_dvec3 rigid = tp_dadd(drift, tp_dcross(spin, tp_dsub(tp_widen(set->rows[i].at), center)));
    if (set->rows[i].inverse_mass > 0) set->velocities[i] = tp_lerp(set->velocities[i], tp_narrow(rigid), share);
  }
}

// θ = I⁻¹ Σ m r × (x − x̃), and then x −= θ × r, with the arms r of the start of the step.
void tp_cancel_torque(tp_point_set *set, const tp_vec3 *predicted) {
  double whole = free_mass(set, NULL, set->count);
  tp_dvec3 center = {0}, torque = {0}, turn;
  tp_symmetric inertia = {0};
  for (uint32_t i = 0; i < set->count; i++) {
    if (set->flags[i] & TP_POINT_ABSENT) continue;
    if (!(set->rows[i].inverse_mass > 0)) return;
    center = tp_dadd_scaled(center, tp_widen(set->previous[i].at), set->masses[i] / whole);
  }
  for (uint32_t i = 0; i < set->count; i++) {
    tp_dvec3 arm = tp_dsub(tp_widen(set->previous[i].at), center);
    double mass = weight_of(set, i, whole);
    torque = tp_dadd_scaled(torque, tp_dcross(arm, tp_widen(tp_sub(set->rows[i].at, predicted[i]))), mass);
    tp_symmetric_add_inertia(&inertia, arm, mass);
  }
  if (!tp_symmetric_solve(inertia, torque, &turn)) return;
  for (uint32_t i = 0; i < set->count; i++) {
    tp_dvec3 arm = tp_dsub(tp_widen(set->previous[i].at), center);
    if (set->rows[i].inverse_mass > 0) set->rows[i].at = tp_sub(set->rows[i].at, tp_narrow(tp_dcross(turn, arm)));
  }
}
