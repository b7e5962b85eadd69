// The few rounds of a division leave a little of each contact's sliding, by which a heap would creep flat. So a point
// in a heap that contacts leave slower than its set's `stiction` stays where it is.
#pragma once

#include "solver/points/system/system.h"

// After the last round of a division.
void tp_points_stick(const tp_points *points, const tp_point_island *island);
