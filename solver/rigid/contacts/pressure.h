// A face that lies across a seam has a contact on each side, and statics leaves open how they share its load.
#pragma once

#include "solver/rigid/motion.h"

// Shares out the loads of such bodies of the round as an even floor would, and marks their rows as `straddles`.
void tp_even_out_pressures(const tp_step_context *step, tp_motion *motion);
