// A guard against blowing up. Hard angular springs on a crumpled mesh can make energy. While a set has had none but
// its first motion and the work of its accelerations, that is known, and it is held to it.
#pragma once

#include "solver/points/set.h"

// For a set in its rest shape. The account opens with its first simulated step.
static inline void tp_energy_watch(tp_point_set *set) { set->energy_allowed = -1; }

void tp_energy_begin(tp_point_set *set);

// With the new positions in place. Takes back as much of the step's motion as the account does not cover.
void tp_energy_finish(tp_point_set *set);
