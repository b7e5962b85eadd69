// The rotation R that best takes some vectors to others: the one that makes Σ w |R from − to|² least.
#pragma once

#include "solver/core/dvector.h"

// Start it zeroed.
typedef struct tp_alignment {
  tp_dvec3 x, y, z; // the sums of `to`, times each component of `from`
} tp_alignment;

static inline void tp_alignment_add(tp_alignment *sums, tp_dvec3 from, tp_dvec3 to, double weight) {
  *sums = (tp_alignment){tp_dadd_scaled(sums->x, to, weight * from.x), tp_dadd_scaled(sums->y, to, weight * from.y),
                         tp_dadd_scaled(sums->z, to, weight * from.z)};
}

// Favours a rotation, to settle what the vectors leave open.
void tp_alignment_lean(tp_alignment *sums, tp_dquat rotation, double weight);

// `guess` is of length 1. A good one saves time, and settles what the vectors leave open.
tp_dquat tp_alignment_rotation(const tp_alignment *sums, tp_dquat guess);
