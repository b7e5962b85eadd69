// Moves bodies to where their joints hold, and gives them no speed for it.
#pragma once

#include "solver/rigid/joints/direct/system.h"

// Between a push and its relaxing. It uses up the rows' laws, rates and impulses.
void tp_direct_project(tp_direct_system *system);

// After a step. Bodies that were moved out of overlaps, by the nudges at their places, take the others with them.
void tp_direct_follow_nudges(tp_direct_system *system, const tp_step_context *step, const tp_vec3 *nudges);
