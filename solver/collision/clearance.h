// A length that a pair keeps in the 14 bits of its cache that GJK leaves free: a float's highest, so it is rounded
// down.
#pragma once

#include "solver/collision/collide.h"

#include <string.h>

static inline float tp_cache_clearance(const tp_collide_cache *cache) {
  uint32_t bits = (uint32_t)cache->bytes[7] << 23 | (uint32_t)(cache->bytes[0] >> 2) << 17;
  float clearance;
  memcpy(&clearance, &bits, sizeof clearance);
  return clearance;
}

static inline void tp_cache_set_clearance(tp_collide_cache *cache, float clearance) {
  clearance = clearance > 0 ? clearance : 0;
  uint32_t bits;
  memcpy(&bits, &clearance, sizeof bits);
  cache->bytes[7] = (uint8_t)(bits >> 23);
  cache->bytes[0] = (uint8_t)((cache->bytes[0] & 3u) | (bits >> 17) << 2);
}

// Sets it to 0 unless it is kept, without a branch.
static inline void tp_cache_keep_clearance(tp_collide_cache *cache, bool keeps) {
  cache->bytes[7] &= (uint8_t)-keeps;
  cache->bytes[0] &= (uint8_t)(-keeps | 3);
}
