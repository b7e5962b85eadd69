// The separating-axis test of two boxes.
#pragma once

#include "solver/collision/convex_pair.h"

// The best of the 15 axes, with a bias toward faces. Of boxes that are apart, the separation may be less than the
// distance. False if they stay clear, or only brush along an edge or at a corner, as neighbours in a grid do.
bool tp_boxes_axis(const tp_convex_pair *pair, tp_axis *axis);
