// What each part of a body adds to the accurate solver's equations.
#pragma once

#include "solver/points/implicit/implicit.h"

typedef struct tp_spring_load {
  uint32_t term; // or TP_NONE
  double error;
  double force; // as the last step foresaw it; its error would give a stiff spring's far too high
} tp_spring_load;

// Sets up Newton's equations at the offsets, which the rows must match. Returns the energy that the substep makes
// least, times the square of its length.
double tp_implicit_linearise(tp_implicit *implicit, const tp_implicit_body *body);
