// Rounds a spin up or down by a chance that the pose decides, so that the mean over many passes is exact.
#pragma once

#include "solver/core/vector.h"

#include <string.h>

// A double has 29 bits more than a float, which are filled at random and then cut off.
static inline float tp_round_by_chance(double value, uint64_t chance) {
  uint64_t bits, spare = (UINT64_C(1) << 29) - 1;
  memcpy(&bits, &value, sizeof bits);
  bits = (bits + (chance & spare)) & ~spare;
  memcpy(&value, &bits, sizeof bits);
  return (float)value;
}

static inline tp_vec3 tp_round_spin(tp_dvec3 spin, tp_quat pose) {
  uint64_t words[2];
  memcpy(words, &pose, sizeof words);
  uint64_t chance = (words[0] ^ words[1] * UINT64_C(0x9e3779b97f4a7c15)) * UINT64_C(0x9e3779b97f4a7c15) >> 35;
  return (tp_vec3){tp_round_by_chance(spin.x, chance), tp_round_by_chance(spin.y, chance),
                   tp_round_by_chance(spin.z, chance)};
}
