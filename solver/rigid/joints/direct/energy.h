// A light chain that a heavy load whips taut outruns its substeps for an instant, which could give it energy.
#pragma once

#include "solver/rigid/joints/direct/system.h"

// As a pass begins: notes the energy of a group that hangs from what is at rest, and that nothing drives or touches.
void tp_direct_note_energy(tp_direct_system *system, const tp_step_context *step);

// As it ends: slows such a group by what it has gained.
void tp_direct_keep_energy(tp_direct_system *system);
