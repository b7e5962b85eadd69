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
static double pressure_at(const tp_gas *pressure, double value, double damper, double volume) {
  double share = volume / pressure->rest_volume;
  double fading = value > 0 ? fullest / tp_dmax(share, fullest) : tp_dmin(share / emptiest, 1);
  return value * fading + pressure->conservation * (1 - share) -
         damper * (share - pressure->last_volume / pressure->rest_volume);
}

void tp_pressure_project(tp_gas *pressure, tp_point_set *set, const tp_pass *pass, uint32_t round) {
  if (round == 0) {
    pressure->last_volume = tp_skin_volume(&set->skin, set->previous, NULL);
    pressure->push = 0;
  }
  tp_vec3 *gradients = pressure->gradients.items;
  memset(gradients, 0, set->count * sizeof *gradients);
  double volume = tp_skin_volume(&set->skin, set->rows, gradients), lightness = 0, mass = 0;
  for (uint32_t i = 0; i < set->count; i++) {
    lightness += (double)set->rows[i].inverse_mass * tp_dot(gradients[i], gradients[i]);
    mass += set->rows[i].inverse_mass > 0 ? set->masses[i] : 0;
  }
  if (!(lightness > 0)) return;
  double square = (double)pass->substep_seconds * pass->substep_seconds, outward = copysign(1, pressure->rest_volume);
  double most = pressure->longest_shove / (square * sqrt(lightness / mass));
  double value = tp_dclamp(pressure->value, -most, most);
  double damper = 2 * pressure->damping *
                  sqrt((pressure->conservation + fabs(value)) * fabs(pressure->rest_volume) / (lightness * square));
  // The push is that of the pressure which it leaves behind. The explicit one bounds it.
  double near = 0, far = square * pressure_at(pressure, value, damper, volume) - pressure->push;
  for (int i = 0; i < 100 && fabs(far - near) > 1e-7 * fabs(far); i++) {
    double middle = (near + far) / 2;
    double wanted =
        square * pressure_at(pressure, value, damper, volume + outward * lightness * middle) - pressure->push;
    *((wanted - middle) * far > 0 ? &near : &far) = middle;
  }
  pressure->push += near;
  for (uint32_t i = 0; i < set->count; i++)
    set->rows[i].at = tp_add_scaled(set->rows[i].at, gradients[i], (float)(outward * near * set->rows[i].inverse_mass));
}
