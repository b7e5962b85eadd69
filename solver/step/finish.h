// The end of a pass, at which dynamic bodies take their new poses; and that of the step.
#pragma once

#include "solver/step/schedule.h"

// Moves the bodies that the pass has solved up to the tick `end`, and notes that in those entries that they have.
void tp_finish_pass(const tp_step_context *step, const tp_motion *motion, const tp_schedule *schedule, uint32_t end);

// Counts the steps of rest. A body that has left the extent, or whose numbers have stopped being finite, turns absent
// with an event. An object raises `coarse` when the first of its bodies has turned so.
void tp_finish_step(const tp_step_context *step);
