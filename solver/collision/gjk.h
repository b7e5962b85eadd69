// The distance or overlap of any two bounded convex pieces, from their support points.
#pragma once

#include "solver/collision/convex_pair.h"

// As tp_convex_pair_axis. It starts from the corners in the pair's cache, and leaves the last ones there.
tp_axis tp_gjk_axis(tp_convex_pair *pair);

// Likewise, with a guess at the direction from a to b for when the cache is empty.
tp_axis tp_gjk_axis_from(tp_convex_pair *pair, tp_vec3 guess);
