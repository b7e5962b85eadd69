#include "solver/linear/conjugate_gradients.h"

#include "solver/core/assert.h"
#include "solver/core/cancel.h"

static double dot(const double *a, const double *b, uint32_t size) {
  double sum = 0;
  for (uint32_t i = 0; i < size; i++) sum += a[i] * b[i];
  return sum;
}

// Preconditioned conjugate gradients (Hestenes and Stiefel, 1952). Each iteration takes
//   z = M⁻¹ r,   p ← z + (r·z / the last r·z) p,   α = r·z / p·Ap,   x ← x + α p,   r ← r − α Ap.
tp_convergence tp_conjugate_gradients(const tp_linear_system *system, double *solution, double *residual,
                                      double *scratch) {
  TP_ASSERT(system->tolerance >= 0 && system->least_curvature >= 0);
  TP_ASSERT(!system->size || (solution != residual && scratch));
  uint32_t size = system->size;
  if (!size) return TP_CONVERGED;
  double *direction = scratch;
  double *product = scratch + size;
  double enough = 0;
  double last = 1;
  for (uint32_t i = 0; i < size; i++) direction[i] = 0;
  for (uint32_t iteration = 0;; iteration++) {
    if (system->is_solved && system->is_solved(system->context, residual)) return TP_CONVERGED;
    if (iteration == system->max_iterations || tp_cancelled(size)) return TP_UNFINISHED;
    system->precondition(system->context, residual, product);
    double left = dot(residual, product, size);
    if (!(left >= 0)) return TP_INDEFINITE;
    if (iteration == 0) enough = system->tolerance * system->tolerance * left;
    if (left <= enough) return TP_CONVERGED;
    double kept = iteration ? left / last : 0;
    for (uint32_t i = 0; i < size; i++) direction[i] = product[i] + kept * direction[i];
    system->multiply(system->context, direction, product);
    double curvature = dot(direction, product, size);
    if (!(curvature > system->least_curvature * left)) return TP_INDEFINITE;
    double length = left / curvature;
    for (uint32_t i = 0; i < size; i++) {
      solution[i] += length * direction[i];
      residual[i] -= length * product[i];
    }
    last = left;
  }
}
