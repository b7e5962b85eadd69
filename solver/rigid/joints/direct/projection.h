// Moves bodies to where their joints hold, and gives them no speed for it.
#pragma once

#include "solver/rigid/joints/direct/system.h"

// Between a push and its relaxing. It uses up the rows' laws, rates and impulses.
void tp_direct_project(tp_direct_system *system);
