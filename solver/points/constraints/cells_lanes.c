// A cell's stress is taken at its middle, from the stable Neo-Hookean energy (Smith, de Goes and Kim, 2018)
//   ψ = μ/2 (|F|² − 3) − μ (J − 1) + (λ + μ)/2 (J − 1)²,   P = μ F + ((λ + μ)(J − 1) − μ) cof F,
// which is finite for a cell that is flat or inside out, and turns it back. The middle does not feel the four hourglass
// modes (Flanagan and Belytschko, 1981), so each has a spring. Both are the same however the cell is turned.
#include "solver/core/tolerances/points.h"
#include "solver/points/constraints/cells.h"
#include "solver/points/gather.h"

#define EACH(i, count) _Pragma("GCC unroll 8") for (int i = 0; i < (count); i++)

// The modes are numbered as the corners are, by the axes along which they vary.
static const int axis_modes[3] = {1, 2, 4}, hourglass_modes[4] = {3, 5, 6, 7};

// From the corners to eight times the modes: a Walsh transform. They are taken from the first corner, for precision.
TP_INLINE_ALWAYS void find_modes(const tp_point_row *rows, const tp_cell_batch *batch, tp_lanes3 modes[8]) {
  modes[0] = (tp_lanes3){0};
  EACH(i, 7) modes[i + 1] = tp_gather_difference(rows, batch->nodes[0], batch->nodes[i + 1]);
  EACH(axis, 3) EACH(i, 8) {
    if (i >> axis & 1) continue;
    tp_lanes3 low = modes[i], high = modes[i | 1 << axis];
    modes[i] = tp_add3(high, low);
    modes[i | 1 << axis] = tp_sub3(high, low);
  }
}

// Its transpose.
TP_INLINE_ALWAYS void push_corners(tp_point_row *impulses, const tp_cell_batch *batch, tp_lanes3 modes[8]) {
  EACH(axis, 3) EACH(i, 8) {
    if (i >> axis & 1) continue;
    tp_lanes3 even = modes[i], odd = modes[i | 1 << axis];
    modes[i] = tp_sub3(even, odd);
    modes[i | 1 << axis] = tp_add3(even, odd);
  }
  EACH(i, 8) {
    tp_lane_vectors split = tp_split_lanes(modes[i]);
    tp_add_to_rows(impulses, batch->nodes[i], &split, -1);
  }
}

// C − C̄ for C = FᵀF, where C̄ follows C over the time of the creep (Zener's standard solid).
TP_INLINE_ALWAYS tp_lanes recent_strain(const tp_cells *cells, tp_lanes strain, tp_lanes *relaxed) {
  tp_lanes recent = (strain - *relaxed) * cells->retention;
  recent = tp_keep(tp_less(tp_splat(1e-15f), tp_lanes_abs(recent)), recent);
  *relaxed = strain - recent;
  return recent;
}

// Only cof F holds a cell's sides out against μ F, so a flat one would shrink to a point, and stay one. Below the
// volume J₀ it has the energy ¼ μ w² Σ (|fᵢ| − 1)² too, with w = 1 − J / J₀ up to 1. More would fold it for good.
TP_INLINE_ALWAYS void spread(const tp_cells *cells, const tp_lanes3 f[3], const tp_lanes3 cofactors[3], tp_lanes volume,
                             tp_lanes share, tp_lanes3 stress[3]) {
  if (!tp_any(tp_less(volume, tp_splat(TP_CRUSHED_VOLUME)))) return;
  tp_lanes lack = tp_lanes_clamp(1.0f - volume * (1 / TP_CRUSHED_VOLUME), tp_splat(0), tp_splat(1));
  tp_lanes gain = 0.5f * cells->shear * share * lack, errors = tp_splat(0);
  EACH(i, 3) {
    tp_lanes length = tp_length3(f[i]), error = length - 1.0f;
    errors += error * error;
    stress[i] = tp_add_scaled3(stress[i], f[i], gain * lack * error / tp_lanes_max(length, tp_splat(0.1f)));
  }
  tp_lanes pressure = tp_keep(tp_less(tp_splat(0), volume), gain * errors * (-1 / TP_CRUSHED_VOLUME));
  EACH(i, 3) stress[i] = tp_add_scaled3(stress[i], cofactors[i], pressure);
}

// The dampers act on the rates of J and of FᵀF. A cell that is strained beyond the margin of its division eases off.
TP_INLINE_ALWAYS void find_stress(const tp_cells *cells, const tp_lanes3 f[3], const tp_lanes3 rates[3],
                                  tp_lanes33 *strain, tp_lanes3 stress[3]) {
  tp_lanes3 cofactors[3];
  tp_lanes swelling = tp_splat(0), stretch = tp_splat(0), load = tp_splat(0);
  EACH(i, 3) {
    cofactors[i] = tp_cross3(f[(i + 1) % 3], f[(i + 2) % 3]);
    swelling += tp_dot3(cofactors[i], rates[i]);
    stretch += tp_dot3(f[i], f[i]);
    load += tp_dot3(cofactors[i], cofactors[i]);
  }
  tp_lanes excess = tp_dot3(f[0], cofactors[0]) - 1.0f, most = tp_splat(3 * TP_CELL_MARGIN);
  tp_lanes share = most / tp_lanes_max(load + tp_lanes_abs(excess) * stretch, most);
  tp_lanes pressure =
      share * (cells->bulk * excess + (cells->bulk - cells->shear) * cells->viscosity * swelling - cells->shear);
  tp_lanes gain = cells->shear * most / tp_lanes_max(2.0f * stretch, most);
  tp_lanes *const relaxed[3][3] = {{&strain->xx}, {&strain->xy, &strain->yy}, {&strain->xz, &strain->yz, &strain->zz}};
  EACH(i, 3) stress[i] = tp_add_scaled3(tp_scale3(f[i], tp_splat(cells->shear)), cofactors[i], pressure);
  spread(cells, f, cofactors, excess + 1.0f, share, stress);
  EACH(i, 3) EACH(j, i + 1) {
    tp_lanes recent = recent_strain(cells, tp_dot3(f[i], f[j]) - (float)(i == j), relaxed[i][j]);
    tp_lanes rate = tp_dot3(f[i], rates[j]) + tp_dot3(f[j], rates[i]);
    tp_lanes loss = gain * (cells->viscosity * rate + (float)cells->creep_share * recent);
    stress[i] = tp_add_scaled3(stress[i], f[j], loss);
    if (j < i) stress[j] = tp_add_scaled3(stress[j], f[i], loss);
  }
}

// An hourglass mode q bends the cell by b = q·F along each of its two axes, with the energy ½ k b². Its own spring is
// that of the longer side, and this adds what a shorter one has beyond it, and the creep. Returns the mode's share.
TP_INLINE_ALWAYS tp_lanes3 bend(const tp_cells *cells, int mode, int axis, const tp_lanes3 q[2], const tp_lanes3 f[2],
                                tp_lanes *relaxed, tp_lanes3 *stress) {
  tp_lanes bent = tp_dot3(q[0], f[0]), rate = tp_dot3(q[1], f[0]) + tp_dot3(q[0], f[1]);
  float side = tp_component(cells->grid->cell, axis);
  tp_lanes load = tp_dot3(f[0], f[0]) + tp_dot3(q[0], q[0]) * (4 / (side * side)), most = tp_splat(TP_CELL_MARGIN);
  tp_lanes moment = (cells->bending[axis] - cells->hourglass[mode]) * (bent + cells->viscosity * rate) +
                    cells->bending[axis] * (float)cells->creep_share * recent_strain(cells, bent, relaxed);
  moment *= most / tp_lanes_max(load, most);
  *stress = tp_add_scaled3(*stress, q[0], moment);
  return tp_scale3(f[0], moment);
}

void TP_KERNEL(tp_cells_push)(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)worker;
  const tp_cell_job job = *(const tp_cell_job *)context;
  const tp_cells cells = *job.cells;
  const float slopes[3] = {0.25f / cells.grid->cell.x, 0.25f / cells.grid->cell.y, 0.25f / cells.grid->cell.z};
  for (const tp_cell_batch *batch = job.batches + begin; batch < job.batches + end; batch++) {
    tp_lanes3 modes[8], mode_rates[8], f[3], rates[3], stress[3];
    find_modes(job.rows, batch, modes);
    find_modes(job.velocities, batch, mode_rates);
    EACH(i, 3) {
      f[i] = tp_scale3(modes[axis_modes[i]], tp_splat(slopes[i]));
      rates[i] = tp_scale3(mode_rates[axis_modes[i]], tp_splat(slopes[i]));
    }
    tp_cell_strains *strains = &job.strains[batch - job.batches];
    find_stress(&cells, f, rates, &strains->stretch, stress);
    EACH(i, 4) {
      int mode = hourglass_modes[i];
      const tp_lanes3 q[2] = {tp_scale3(modes[mode], tp_splat(0.125f)), tp_scale3(mode_rates[mode], tp_splat(0.125f))};
      tp_lanes3 force = tp_scale3(tp_add_scaled3(q[0], q[1], tp_splat(cells.viscosity)), tp_splat(cells.hourglass[i]));
      EACH(side, 2) {
        if (i == 3) continue;
        int axis = side ? 1 + (i > 0) : i == 2;
        force = tp_add3(force, bend(&cells, i, axis, q, (tp_lanes3[]){f[axis], rates[axis]}, &strains->bends[i][side],
                                    &stress[axis]));
      }
      modes[mode] = tp_scale3(force, batch->fill * 0.125f);
    }
    modes[0] = (tp_lanes3){0};
    EACH(i, 3) modes[axis_modes[i]] = tp_scale3(stress[i], batch->fill * slopes[i]);
    push_corners(job.impulses, batch, modes);
  }
}
