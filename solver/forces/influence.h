// What fields and fluids do to a thing over one step.
#pragma once

#include "solver/core/vector.h"

// The velocity v changes at the rate acceleration - drag * v. The drag may be stiff, so take it implicitly:
// v' = (v + h * (gravity + acceleration)) / (1 + h * drag).
typedef struct tp_influence {
  tp_vec3 acceleration;
  float drag;
} tp_influence;

// Adds a pull toward the velocity `target`.
static inline void tp_influence_drag(tp_influence *influence, tp_vec3 target, float rate) {
  influence->acceleration = tp_add_scaled(influence->acceleration, target, rate);
  influence->drag += rate;
}
