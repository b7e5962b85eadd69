// Asserts the invariants of the whole world. Release builds do not call it.
#pragma once

#include "solver/rigid/world.h"

// Between steps.
void tp_world_validate(const tp_world *world);
