// An impulse with its moment; or a shift with its turn.
#pragma once

#include "solver/core/dvector.h"

typedef struct tp_wrench {
  tp_dvec3 linear, angular;
} tp_wrench;

static inline tp_wrench tp_wrench_add_scaled(tp_wrench a, tp_wrench b, double factor) {
  return (tp_wrench){tp_dadd_scaled(a.linear, b.linear, factor), tp_dadd_scaled(a.angular, b.angular, factor)};
}
