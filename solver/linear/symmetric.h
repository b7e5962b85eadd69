// Symmetric 3 by 3 matrices of doubles, as three rows.
#pragma once

#include "solver/core/dvector.h"

static inline void tp_symmetric_shift(tp_dvec3 rows[3], double amount) {
  rows[0].x += amount;
  rows[1].y += amount;
  rows[2].z += amount;
}

// False unless it is positive definite.
static inline bool tp_symmetric_solve(const tp_dvec3 rows[3], tp_dvec3 right, tp_dvec3 *result) {
  tp_dvec3 x = tp_dcross(rows[1], rows[2]), y = tp_dcross(rows[2], rows[0]), z = tp_dcross(rows[0], rows[1]);
  double determinant = tp_ddot(rows[0], x);
  *result = tp_dscale((tp_dvec3){tp_ddot(x, right), tp_ddot(y, right), tp_ddot(z, right)}, 1 / determinant);
  return rows[0].x > 0 && z.z > 0 && determinant > 0;
}

// Adds a point's inertia. It has a trace of inertia about its own arm, so that a line's can be inverted.
static inline void tp_symmetric_add_inertia(tp_dvec3 rows[3], tp_dvec3 arm, double mass) {
  tp_dvec3 heavy = tp_dscale(arm, mass);
  for (int i = 0; i < 3; i++) rows[i] = tp_dadd_scaled(rows[i], heavy, -tp_dcomponent(arm, i));
  tp_symmetric_shift(rows, tp_ddot(heavy, arm) * (1 + 1e-9));
}
