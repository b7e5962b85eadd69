// The smallest sphere around points.
#pragma once

#include "solver/core/dvector.h"

#include <stdint.h>

typedef struct tp_sphere {
  tp_dvec3 center;
  double radius;
} tp_sphere;

// Of at least one point.
tp_sphere tp_smallest_sphere(const tp_dvec3 *points, uint32_t count);
