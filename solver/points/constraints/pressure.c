#include "solver/points/constraints/pressure.h"

#include <string.h>

static const double fullest = 8, emptiest = 0.1; // rest volumes, beyond which the set pressure fades

// V = Σ x₀·(x₁ − x₀) × (x₂ − x₀) / 6 over the triangles. On a closed skin ∇V at a point is a third of the area vectors
// of the triangles around it.
double tp_skin_volume(const tp_point_skin *skin, const tp_point_row *rows, tp_vec3 *gradients) {
  double volume = 0;
  for (const uint32_t *at = skin->triangles; at < skin->triangles + 3 * (size_t)skin->triangle_count; at += 3) {
    tp_vec3 first = rows[at[0]].at;
    tp_vec3 area = tp_scale(tp_cross(tp_sub(rows[at[1]].at, first), tp_sub(rows[at[2]].at, first)), 1.0f / 6);
    volume += tp_dot(area, first);
    for (int i = 0; gradients && i < 3; i++) gradients[at[i]] = tp_add(gradients[at[i]], area);
  }
  return volume;
}

// p(V) = value · fading + conservation · (1 − V / V₀). It never rises with the volume.
static double pressure_at(const tp_gas *pressure, double volume) {
  double share = volume / pressure->rest_volume;
  double fading = pressure->acting > 0 ? fullest / tp_dmax(share, fullest) : tp_dmin(share / emptiest, 1);
  return pressure->acting * fading + pressure->conservation * (1 - share);
}

// Also fills the gradients.
static double measure(tp_gas *pressure, const tp_point_set *set, double *inverse_mass) {
  tp_vec3 *gradients = pressure->gradients.items;
  memset(gradients, 0, set->count * sizeof *gradients);
  double volume = tp_skin_volume(&set->skin, set->rows, gradients);
  *inverse_mass = 0;
  for (uint32_t i = 0; i < set->count; i++)
    *inverse_mass += (double)set->rows[i].inverse_mass * tp_dot(gradients[i], gradients[i]);
  return volume;
}

void tp_pressure_aim(tp_gas *pressure, tp_point_set *set, const tp_step_context *step) {
  pressure->push = pressure->acting = 0;
  pressure->start_volume = measure(pressure, set, &pressure->inverse_mass);
  if (!(pressure->inverse_mass > 0)) return;
  const tp_vec3 *gradients = pressure->gradients.items;
  double seconds = step->substep_seconds, inverse_mass = pressure->inverse_mass, mass = 0, rate = 0;
  for (uint32_t i = 0; i < set->count; i++) {
    mass += set->rows[i].inverse_mass > 0 ? set->masses[i] : 0;
    rate += tp_dot(gradients[i], set->velocities[i]);
  }
  double most = pressure->longest_shove / (seconds * seconds * sqrt(inverse_mass / mass));
  pressure->acting = tp_dclamp(pressure->value, -most, most);
  double stiffness = (pressure->conservation + fabs(pressure->acting)) / fabs(pressure->rest_volume);
  double impulse = -tp_dmin(2 * pressure->damping * sqrt(stiffness * inverse_mass) * seconds, 1) * rate / inverse_mass;
  for (uint32_t i = 0; i < set->count; i++)
    set->velocities[i] = tp_add_scaled(set->velocities[i], gradients[i], (float)(impulse * set->rows[i].inverse_mass));
}

// Finds the λ for which λ = h² p(V + w Δλ), where w = Σ |∇V|² / m, and takes Δx = Δλ ∇V / m: an implicit step.
void tp_pressure_project(tp_gas *pressure, tp_point_set *set, const tp_step_context *step) {
  double inverse_mass, volume = measure(pressure, set, &inverse_mass);
  if (!(inverse_mass > 0)) return;
  double square = (double)step->substep_seconds * step->substep_seconds, outward = copysign(1, pressure->rest_volume);
  // The push is that of the pressure which it leaves behind. The explicit one bounds it.
  double near = 0, far = square * pressure_at(pressure, volume) - pressure->push;
  for (int i = 0; i < 100 && fabs(far - near) > 1e-7 * fabs(far); i++) {
    double middle = (near + far) / 2;
    double wanted = square * pressure_at(pressure, volume + outward * inverse_mass * middle) - pressure->push;
    *((wanted - middle) * far > 0 ? &near : &far) = middle;
  }
  pressure->push += near;
  for (uint32_t i = 0; i < set->count; i++)
    set->rows[i].at = tp_add_scaled(set->rows[i].at, pressure->gradients.items[i],
                                    (float)(outward * near * set->rows[i].inverse_mass));
}

// Simpson's rule is exact where the pressure is linear in the volume, and near enough elsewhere.
tp_gas_slope tp_pressure_linearise(tp_gas *pressure, const tp_point_set *set, const tp_step_context *step,
                                   double hardest) {
  if (!(pressure->inverse_mass > 0)) return (tp_gas_slope){0};
  double inverse_mass, volume = measure(pressure, set, &inverse_mass), start = pressure->start_volume;
  double square = (double)step->substep_seconds * step->substep_seconds * copysign(1, pressure->rest_volume);
  tp_gas gas = *pressure;
  gas.conservation = tp_dmin(gas.conservation, hardest * gas.rest_volume / (square * gas.inverse_mass));
  double now = pressure_at(&gas, volume), nudge = 1e-4 * gas.rest_volume;
  double mean = (pressure_at(&gas, start) + 4 * pressure_at(&gas, (start + volume) / 2) + now) / 6;
  return (tp_gas_slope){square * mean * (start - volume), square * now,
                        square * (now - pressure_at(&gas, volume + nudge)) / nudge};
}
