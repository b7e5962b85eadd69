// Up to four points of the set of differences b - a between two cores, and the point among them nearest to a target.
#pragma once

#include "solver/core/dvector.h"

#include <stdint.h>

// Doubles keep the difference of two floats exact, and the normals of slender triangles true.
typedef struct tp_simplex_point {
  tp_dvec3 difference;
  tp_vec3 on_a;
  uint8_t corner_a, corner_b;
} tp_simplex_point;

typedef struct tp_simplex {
  tp_simplex_point points[4];
  double weights[3];
  uint32_t count;
} tp_simplex;

// Keeps only the points, at most three, whose weighted sum is nearest to the target, and gives the vector from the
// target to that sum. It is zero if four points enclose the target.
tp_dvec3 tp_simplex_reduce(tp_simplex *simplex, tp_dvec3 target);

static inline tp_simplex_point tp_simplex_point_between(tp_vec3 on_a, tp_vec3 on_b, uint32_t corner_a,
                                                        uint32_t corner_b) {
  return (tp_simplex_point){tp_dsub(tp_widen(on_b), tp_widen(on_a)), on_a, (uint8_t)corner_a, (uint8_t)corner_b};
}
