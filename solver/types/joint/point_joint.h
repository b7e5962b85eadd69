// A joint with a point at either end, which the point solver holds as a tie.
#pragma once

#include "solver/types/joint/joint_object.h"

// Both of the coupling's targets must be there and enabled.
void tp_tether_attach(tp_coupling *coupling);
void tp_tether_detach(tp_coupling *coupling);

// Over the last step in which it was solved.
double tp_tether_force(const tp_coupling *coupling);

// An object operation: it yields and breaks.
bool tp_tether_after_step(tp_object *object);
