// The pressure within the closed mesh that the clones lie on, as one row on its volume.
#include "solver/types/spring_network/spring_network.h"

static const double fullest = 8, emptiest = 0.1; // rest volumes, beyond which the set pressure fades
static const double fastest = 0.05;              // the share of their spacing that it may move clones by in a substep

// Also gives each clone the volume's gradient.
static double measure_volume(tp_spring_network *network, double *area) {
  const tp_mesh *mesh = tp_spring_network_model_of(network)->skin->mesh;
  tp_clone *clones = network->clones.items;
  double volume = 0;
  *area = 0;
  TP_EACH_CLONE(network, clone) clone->gradient = (tp_dvec3){0};
  for (const uint32_t *at = mesh->triangles; at < mesh->triangles + 3 * (size_t)mesh->triangle_count; at += 3) {
    tp_dvec3 first = clones[at[0]].at;
    tp_dvec3 third = tp_dscale(tp_dcross(tp_dsub(clones[at[1]].at, first), tp_dsub(clones[at[2]].at, first)), 1.0 / 6);
    volume += tp_ddot(third, tp_dsub(first, clones[mesh->triangles[0]].at));
    *area += 3 * tp_dlength(third);
    for (int i = 0; i < 3; i++) clones[at[i]].gradient = tp_dadd(clones[at[i]].gradient, third);
  }
  return volume;
}

void tp_spring_network_learn_volume(tp_spring_network *network) {
  const struct tp_inflation *pressure = &tp_spring_network_parameters_of(network)->pressure;
  const tp_soft_model *skin = tp_spring_network_model_of(network)->skin;
  network->presses = skin && skin->closed && (pressure->value != 0 || pressure->volume_conservation > 0);
  if (!network->presses) return;
  double area, volume = measure_volume(network, &area), cube = area * sqrt(area);
  // A flat rest shape, such as an empty cushion's, still inflates.
  network->rest_volume = fabs(volume) < 1e-6 * cube ? 1e-2 * cube : volume;
  network->rest_spacing = sqrt(area / network->clones.count);
  network->presses = cube > 0;
}

bool tp_spring_network_is_whole(const tp_spring_network *network) {
  for (uint32_t i = 0; i < network->springs.count; i++)
    if (network->springs.items[i].broken && !tp_spring_network_model_of(network)->spring_ends[i].diagonal) return false;
  return true;
}

void tp_spring_network_add_pressure(tp_spring_network *network, tp_rows *rows) {
  if (!tp_spring_network_is_whole(network)) return;
  TP_EACH_CLONE(network, clone) if (clone->absent) return;
  const struct tp_inflation *set = &tp_spring_network_parameters_of(network)->pressure;
  double area, size = fabs(network->rest_volume), share = measure_volume(network, &area) / network->rest_volume;
  double outward = copysign(1, network->rest_volume), seconds = rows->seconds, surface = 0;
  TP_EACH_CLONE(network, clone) {
    tp_rows_term(rows, (tp_row_term){.slot = clone->slot, .linear = tp_narrow(tp_dscale(clone->gradient, outward))});
    surface += clone->slot ? tp_dlength(clone->gradient) : 0;
  }
  tp_row *row = tp_rows_close(rows);
  if (!row) return;
  double value = set->value * (set->value > 0 ? fullest / tp_dmax(share, fullest) : tp_dmin(share / emptiest, 1));
  double fading = set->value > 0 ? (share > fullest) * value / share : (share < emptiest) * -set->value / emptiest;
  double pressure = value + set->volume_conservation * (1 - share);
  // It acts as a spring as stiff as the pressure falls with the volume, and a damper that goes with the whole of it.
  tp_springiness law = {(float)((set->volume_conservation + fading) / size), 0};
  double gain =
      tp_gain_of(law, row->inverse_mass, seconds).gain +
      2 * set->damping * seconds * sqrt((set->volume_conservation + fabs(set->value)) / (size * row->inverse_mass));
  // A pressure that would burst the skin at once flows in at a bounded rate instead.
  double flow = fastest * network->rest_spacing * surface / seconds;
  gain = tp_dmax(gain, tp_dmax(seconds * fabs(pressure) / flow - 0.01 / row->inverse_mass, 1e-6 / row->inverse_mass));
  tp_row_set(row, (tp_gain){gain, 0}, 0);
  row->bias = -seconds * pressure / gain;
}
