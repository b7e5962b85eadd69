// Sudden changes at a motor, a servo, a brake or friction: a blow against it, or its own start.
//
// A blow with the energy E pushes a row with the spare force F back by at most E / F. Where that way would not show,
// the row holds in the impact, as one without a bound does. Otherwise it gives nothing there, and the substeps follow
// its slipping. Likewise a motor that needs next to no way to reach its speed *jolts*: it takes that speed in an
// impact, so that the next pass is planned from it.
#pragma once

#include "solver/rigid/joints/direct/system.h"

// With the rows' rates found. Asks for a jolt, or else for a pass in which the motors take nothing far off the way that
// its bounds and contacts were made for, and for an impact where a limit is hit. Gives the bodies the `thrust` of its
// springs, efforts and cranks.
void tp_surges_ask(tp_direct_system *system, const tp_step_context *round, tp_body *body);

// At the start of an impact: gives each motor's row its `blow`.
void tp_surges_brace(tp_direct_system *system, const tp_step_context *step);

// What the group may have to push: the dynamic bodies that it is about to touch. Sets `touches` if there are any.
double tp_surges_mass_beside(const tp_direct_system *system, const tp_world *world, bool *touches);
