#include "solver/points/pressure.h"

#include <string.h>

static const double fullest = 8, emptiest = 0.1; // rest volumes, beyond which the set pressure fades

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

// It never rises with the volume.
static double pressure_at(const tp_gas *pressure, double value, double volume) {
  double share = volume / pressure->rest_volume;
  double fading = value > 0 ? fullest / tp_dmax(share, fullest) : tp_dmin(share / emptiest, 1);
  return value * fading + pressure->conservation * (1 - share);
}

typedef struct gauge {
  double volume, lightness, value;
} gauge;

// Also fills the gradients.
static gauge read_gauge(tp_gas *pressure, const tp_point_set *set, double seconds) {
  tp_vec3 *gradients = pressure->gradients.items;
  memset(gradients, 0, set->count * sizeof *gradients);
  double volume = tp_skin_volume(&set->skin, set->rows, gradients), lightness = 0, mass = 0;
  for (uint32_t i = 0; i < set->count; i++) {
    lightness += (double)set->rows[i].inverse_mass * tp_dot(gradients[i], gradients[i]);
    mass += set->rows[i].inverse_mass > 0 ? set->masses[i] : 0;
  }
  double most = lightness > 0 ? pressure->longest_shove / (seconds * seconds * sqrt(lightness / mass)) : 0;
  return (gauge){volume, lightness, tp_dclamp(pressure->value, -most, most)};
}

void tp_pressure_damp(tp_gas *pressure, tp_point_set *set, const tp_pass *pass) {
  pressure->push = 0;
  gauge now = read_gauge(pressure, set, pass->substep_seconds);
  if (!(now.lightness > 0)) return;
  const tp_vec3 *gradients = pressure->gradients.items;
  double stiffness = (pressure->conservation + fabs(now.value)) / fabs(pressure->rest_volume), rate = 0;
  for (uint32_t i = 0; i < set->count; i++) rate += tp_dot(gradients[i], set->velocities[i]);
  double share = tp_dmin(2 * pressure->damping * sqrt(stiffness * now.lightness) * pass->substep_seconds, 1);
  for (uint32_t i = 0; i < set->count; i++)
    set->velocities[i] = tp_add_scaled(set->velocities[i], gradients[i],
                                       (float)(-share * rate / now.lightness * set->rows[i].inverse_mass));
}

void tp_pressure_project(tp_gas *pressure, tp_point_set *set, const tp_pass *pass) {
  gauge now = read_gauge(pressure, set, pass->substep_seconds);
  if (!(now.lightness > 0)) return;
  double square = (double)pass->substep_seconds * pass->substep_seconds, outward = copysign(1, pressure->rest_volume);
  // The push is that of the pressure which it leaves behind. The explicit one bounds it.
  double near = 0, far = square * pressure_at(pressure, now.value, now.volume) - pressure->push;
  for (int i = 0; i < 100 && fabs(far - near) > 1e-7 * fabs(far); i++) {
    double middle = (near + far) / 2;
    double wanted =
        square * pressure_at(pressure, now.value, now.volume + outward * now.lightness * middle) - pressure->push;
    *((wanted - middle) * far > 0 ? &near : &far) = middle;
  }
  pressure->push += near;
  for (uint32_t i = 0; i < set->count; i++)
    set->rows[i].at = tp_add_scaled(set->rows[i].at, pressure->gradients.items[i],
                                    (float)(outward * near * set->rows[i].inverse_mass));
}
