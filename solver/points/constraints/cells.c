#include "solver/points/constraints/cells.h"

#include "solver/core/tolerances/points.h"
#include "solver/points/gather.h"

enum { BATCHES_PER_TASK = 32 };

typedef struct moduli {
  double shear, lame; // μ and λ
} moduli;

static moduli moduli_of(const tp_cells *cells) {
  double ratio = cells->poisson_ratio, shear = cells->young_modulus / (2 * (1 + ratio));
  return (moduli){shear, 2 * shear * ratio / (1 - 2 * ratio)};
}

static double cell_volume(const tp_cell_grid *grid) { return (double)grid->cell.x * grid->cell.y * grid->cell.z; }

// No wave in the grid is faster than the fastest in one cell: ω² ≤ 4 (λ Σ 1/a² + 2 μ / a²) / ρ, for the sides a and the
// least of them. A strained cell is stiffer, for which there is a margin.
static double frequency_of(const tp_cells *cells, moduli of) {
  tp_dvec3 cell = tp_widen(cells->grid->cell), slopes = {1 / cell.x, 1 / cell.y, 1 / cell.z};
  double steepest = tp_dmax(slopes.x, tp_dmax(slopes.y, slopes.z));
  double density = cells->grid->lightest * cells->mass / (cells->grid->fill * cell_volume(cells->grid));
  return sqrt(4 * TP_CELL_MARGIN *
              (of.lame * tp_ddot(slopes, slopes) + 2 * of.shear * (1 + cells->creep_share) * steepest * steepest) /
              density);
}

// The root u = ω h of u² + 4 ζ u = the bound.
static double longest_phase(double damping) { return sqrt(4 * damping * damping + TP_STABILITY) - 2 * damping; }

static double damping_of(const tp_cells *cells) { return tp_dclamp(cells->damping, TP_LEAST_DAMPING, 1); }

float tp_cells_rate(const tp_cells *cells) {
  return (float)tp_dmin(frequency_of(cells, moduli_of(cells)) / longest_phase(damping_of(cells)), 1e30);
}

float tp_cells_work(const tp_cells *cells) {
  return 20 + 12 * (float)cells->grid->color_ends[TP_CELL_COLORS - 1] + 0.5f * (float)cells->grid->node_count;
}

// A cell that bends has the energy of a beam, ½ E V (4/3) h² / a², for the amplitude h of its hourglass mode along the
// side a. So a beam bends as it should, however few cells it has across.
static float hourglass_of(double young_modulus, float a, float b) {
  return (float)(young_modulus * 4 / 3 / (tp_max(a, b) * tp_max(a, b)));
}

// What keeps the volume gives way first, since that shows least.
void tp_cells_set_gains(tp_cells *cells, float seconds, float rate) {
  moduli of = moduli_of(cells);
  double most = longest_phase(damping_of(cells)) * rate, excess = frequency_of(cells, of) / most;
  if (excess > 1) of.lame = tp_dmax(of.lame / (excess * excess), tp_dmin(of.lame, 4 * of.shear));
  excess = tp_dmax(frequency_of(cells, of) / most, 1);
  of = (moduli){of.shear / (excess * excess), of.lame / (excess * excess)};
  double scale = cell_volume(cells->grid) * seconds;
  double young_modulus = scale * of.shear * (3 * of.lame + 2 * of.shear) / (of.lame + of.shear);
  tp_vec3 cell = cells->grid->cell;
  cells->shear = (float)(scale * of.shear);
  cells->bulk = (float)(scale * (of.lame + of.shear));
  cells->hourglass[0] = hourglass_of(young_modulus, cell.x, cell.y);
  cells->hourglass[1] = hourglass_of(young_modulus, cell.x, cell.z);
  cells->hourglass[2] = hourglass_of(young_modulus, cell.y, cell.z);
  cells->hourglass[3] = hourglass_of(young_modulus, tp_max(cell.x, cell.y), cell.z) / 3;
  for (int axis = 0; axis < 3; axis++) cells->bending[axis] = hourglass_of(young_modulus, tp_component(cell, axis), 0);
  cells->retention = (float)(cells->creep_seconds / (cells->creep_seconds + seconds));
  cells->viscosity = (float)(2 * damping_of(cells) / frequency_of(cells, of));
}

void tp_cells_accelerate(const tp_cells *cells, tp_point_set *nodes, const tp_step_context *step) {
  tp_task *kernel = TP_PICK_KERNEL(step->simd, tp_cells_push);
  tp_lay_out_velocities(nodes, step);
  for (uint32_t color = 0, first = 0; color < TP_CELL_COLORS; first = cells->grid->color_ends[color++]) {
    tp_cell_job job = {
        cells, cells->grid->batches + first, cells->strains + first, nodes->rows, nodes->previous, nodes->impulses};
    tp_parallel_for(step->tasks, kernel, &job, cells->grid->color_ends[color] - first, BATCHES_PER_TASK);
  }
}
