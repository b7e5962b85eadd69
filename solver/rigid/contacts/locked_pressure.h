// A body that cannot tilt leaves it open how the points of a face share its load, and so where friction acts.
#pragma once

#include "solver/rigid/world.h"

// Makes the forces of the body's contacts as even as they can be without changing how it moves.
void tp_even_out_locked(const tp_world *world, uint32_t id);
