// The end of a step: dynamic bodies take their new poses.
#pragma once

#include "solver/rigid/motion.h"

// A body that leaves the extent, or whose numbers stop being finite, turns absent with an event.
void tp_finish_bodies(const tp_step_context *step, const tp_motion *motion);
