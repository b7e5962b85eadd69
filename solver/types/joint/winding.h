// Keys that move a joint's bound or a servo's target take its bodies along at their speed, as a winch does.
#pragma once

#include "solver/types/joint/joint_object.h"

// Before a step: finds how far they move one in it. A jump moves none, and leaves the joint out of place.
void tp_joint_begin_winding(tp_object *object, const tp_step_context *step);
