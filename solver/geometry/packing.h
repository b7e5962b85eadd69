// Pushes scattered spheres out of each other, and leaves out those for which there is no room.
#pragma once

#include "solver/core/vector.h"

#include <stdint.h>

// Moves a centre to where it may be. Returns whether anything that limits it lies within `reach`.
typedef bool tp_confiner(void *context, tp_vec3 *position, float reach);

typedef struct tp_separation {
  tp_vec3 *positions;
  uint32_t count; // falls if some must go; the rest are then in another order
  float radius;
  tp_confiner *confine;
  void *context;
} tp_separation;

// Afterward no two overlap by more than 1.5% of the radius, and neighbours lie near each other in the list. The work is
// bounded by the count. False when memory runs out.
bool tp_separate(tp_separation *separation);
