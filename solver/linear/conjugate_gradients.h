// Solves A x = b for a symmetric, positive definite A that is known only by its products.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// All vectors have `size` numbers.
typedef struct tp_linear_system {
  uint32_t size;
  void *context;
  void (*multiply)(void *context, const double *x, double *product);
  // Gives M⁻¹ r, for some M that is near A. An unknown for which it always gives 0 stays as it is.
  void (*precondition)(void *context, const double *residual, double *result);
  // Optional: a test of the residual that ends the search before the tolerance does.
  bool (*is_solved)(void *context, const double *residual);
  double tolerance;       // on √(r·M⁻¹r), as a share of its first value
  double least_curvature; // p·Ap must be above this share of r·M⁻¹r; above 0 for a singular A
  uint32_t max_iterations;
} tp_linear_system;

typedef enum tp_convergence { TP_CONVERGED, TP_UNFINISHED, TP_INDEFINITE } tp_convergence;

// Goes on from `solution`, whose `residual` b − A x the caller gives, and keeps both up to date. `scratch` is room for
// two vectors.
tp_convergence tp_conjugate_gradients(const tp_linear_system *system, double *solution, double *residual,
                                      double *scratch);
