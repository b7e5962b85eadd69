// Seeded random numbers for the tests of libraries that have none of their own.
#pragma once

#include <stdint.h>

static inline uint64_t next_random(uint64_t *state) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return *state ^ *state >> 33;
}
