// How short a direct system needs its passes and substeps to be.
#pragma once

#include "solver/rigid/joints/direct/system.h"

// Takes the bodies' poses, which then serve for the coming pass or impact, and asks through its first body.
void tp_direct_ask(tp_direct_system *system, const tp_step_context *round, const tp_motion *motion);

// The same without asking, at the start of a pass or an impact that the group's tree has left to it.
void tp_direct_stand_in(tp_direct_system *system, const tp_step_context *step, const tp_motion *motion);
