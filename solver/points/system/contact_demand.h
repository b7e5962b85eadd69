// The divisions that a skin's contacts need, whatever holds the skin together.
#pragma once

#include "solver/points/system/system.h"

// Raises the set's demand. Its air drags are not yet inverted.
void tp_demand_for_contacts(const tp_points *points, tp_point_set *set, const tp_step_context *step);
