// A torque or a drag that changes a fast spin by a few units in its last place each substep would be lost to rounding.
#pragma once

#include "solver/rigid/motion.h"

// Takes those out of the rows, and gives the bodies all of the pass's at once.
void tp_apply_faint_torques(const tp_step_context *step, tp_motion *motion);
