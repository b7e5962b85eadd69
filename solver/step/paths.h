// Driven bodies whose velocities change within the step (rigid/path.h). What is near one ends its passes at the knots,
// and so meets it at one velocity in each. All of these do nothing unless the world `has_paths`.
#pragma once

#include "solver/step/groups.h"

// At the step's start: gives those bodies their mean velocities up to that tick, or for 0 those of their first legs.
void tp_paths_aim(tp_world *world, uint32_t tick);

// Once the first round has made its contacts by the mean velocities: wakes what lies in the bodies' ways, and makes
// their contacts again for their first legs. False when memory runs out.
bool tp_paths_set_out(tp_round *round, const tp_step_context *step);

// Ends the chosen passes at the next knot of each path that is near.
void tp_paths_cut_passes(tp_pass_groups *groups, const tp_islands *islands, const tp_round *round,
                         const tp_step_context *step, uint32_t tick);

// Gives their rows the mean velocities over a pass, which matters where that could not end at a knot.
void tp_paths_drive(const tp_step_context *pass, tp_motion *motion, const tp_schedule *schedule, uint32_t end);
