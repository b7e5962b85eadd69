// Chooses the points of a many-cornered face by where it bears its load. Four points hold only a part of such a face:
// a square in a circle ends at 0.71 of the radius.
#pragma once

#include "solver/collision/manifold.h"

// A bit for each point that is chosen; or 0, where the load lies near the middle or the face is not flat on the other.
uint64_t tp_stance_choose(const tp_convex_manifold *manifold, const tp_stance_source *source, float tolerance);
