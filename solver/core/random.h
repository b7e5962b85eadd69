// Random numbers as pure functions of a key, so that they never depend on the order of work.
#pragma once

#include <stdint.h>

// Folds a value into a key with the SplitMix64 finaliser (Steele, Lea and Flood 2014).
static inline uint64_t tp_random_mix(uint64_t key, uint64_t value) {
  uint64_t bits = key + 0x9E3779B97F4A7C15u * (value + 1);
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9u;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBu;
  return bits ^ (bits >> 31);
}

static inline uint64_t tp_random_mix_text(uint64_t key, const char *text) {
  for (; *text; text++) key = tp_random_mix(key, (unsigned char)*text);
  return key;
}

// The index-th number of the key's sequence, at least 0 and below 1.
static inline double tp_random(uint64_t key, uint64_t index) {
  return (double)(tp_random_mix(key, index) >> 11) * 0x1p-53;
}
