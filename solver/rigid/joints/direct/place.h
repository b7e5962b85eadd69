// Sets a direct system up from its bodies and from what its joints have kept.
#pragma once

#include "solver/rigid/joints/direct/system.h"

// All that does not depend on the pass: the poses, the rows there, and the masses that those move.
void tp_direct_place(tp_direct_system *system, const tp_world *world);

// All that depends on the length of its substeps. `push_share` is the system's.
void tp_direct_start_clock(tp_direct_system *system, const tp_step_context *step, double push_share);
