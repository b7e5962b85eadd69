// A direct system's part in a pass: once it is placed, it begins, pushes and relaxes in each substep, and ends.
#pragma once

#include "solver/rigid/joints/direct/system.h"

void tp_direct_begin(tp_direct_system *system, const tp_step_context *step, tp_motion *motion);
void tp_direct_push(tp_direct_system *system);
void tp_direct_relax(tp_direct_system *system);

// In a pass that converges, the push and the relaxing are solved again as often as the contacts change the velocities.
// Each substep then ends by settling.
void tp_direct_answer(tp_direct_system *system);
void tp_direct_settle(tp_direct_system *system);

void tp_direct_end(tp_direct_system *system, const tp_step_context *step);
