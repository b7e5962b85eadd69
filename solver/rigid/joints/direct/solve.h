// Finds the velocities at which all rows of a system obey their laws at once.
#pragma once

#include "solver/rigid/joints/direct/system.h"

// From the nodes' velocities, the rows' rates at those, the impulses that the rows have given so far, and their
// activities as a guess. It changes all four.
void tp_direct_solve(tp_direct_system *system);

// Replaces the impulses in `changes` with the changes of velocity that the factors give for them.
void tp_direct_respond(tp_direct_system *system);
