// Gives particles their parents, such that every line of parents ends at a root.
#pragma once

#include "solver/core/array.h"
#include "solver/core/vector.h"

enum { TP_CANDIDATES = 3 };

typedef enum tp_footing { TP_FOOTING_NONE, TP_FOOTING_ROOT, TP_FOOTING_ABSENT } tp_footing;

typedef struct tp_kin {
  int32_t parent;                    // -1 for a root, and itself if it is loose
  int32_t candidates[TP_CANDIDATES]; // the best first; -1 pads
} tp_kin;

typedef struct tp_linking {
  const tp_vec3 *positions;
  const uint8_t *footings; // of tp_footing
  uint32_t count;
  tp_vec3 direction; // of length 1, from a particle toward its best support
  float reach;
  bool at_random; // among the candidates
  uint64_t key;
} tp_linking;

// Fills an entry for each particle. False when memory runs out.
bool tp_link_particles(const tp_linking *linking, tp_kin *kin);
