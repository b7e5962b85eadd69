// The loads on a direct system's joints, and what becomes of one that is overloaded.
#pragma once

#include "solver/rigid/joints/direct/system.h"

// After a solve: fails the most overloaded link, if any, so that it passes on only what it could bear. The system must
// then be solved again, which may spare the others.
bool tp_direct_fail_weakest(tp_direct_system *system);
void tp_direct_solve_and_break(tp_direct_system *system);

// Adds a solve's impulses to the substep's; and gives the substep's to the joints.
void tp_direct_add_up_impulses(tp_direct_system *system);
void tp_direct_bear_impulses(tp_direct_system *system);

// After a pass or an impact, from one thread.
void tp_direct_load_glue(const tp_direct_system *system, tp_world *world);
