// A direct system's part in an impact, which takes no time.
#pragma once

#include "solver/rigid/joints/direct/system.h"

void tp_direct_begin_impact(tp_direct_system *system, const tp_step_context *step, tp_motion *motion);
// Corrects the motion's velocities, after each sweep over the contacts.
void tp_direct_sweep_impact(tp_direct_system *system);
// Only this changes the joints, so an impact that is given up leaves no trace.
void tp_direct_end_impact(tp_direct_system *system);
