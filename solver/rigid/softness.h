// A constraint as a damped spring that no stiffness makes unstable (Catto, "Solver2D", 2024).
#pragma once

#include "solver/core/vector.h"

// The impulse changes by -mass_scale * mass * (speed + bias_rate * error) - impulse_scale * impulse.
typedef struct tp_softness {
  float bias_rate, mass_scale, impulse_scale;
} tp_softness;

static inline tp_softness tp_softness_of(float hertz, float damping_ratio, float substep_seconds) {
  float omega = 2 * (float)TP_PI * hertz, damping = 2 * damping_ratio + substep_seconds * omega;
  float stiffness = substep_seconds * omega * damping;
  return (tp_softness){omega / damping, stiffness / (1 + stiffness), 1 / (1 + stiffness)};
}
