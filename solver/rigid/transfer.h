// The world's exact state. Ids, lists and trees are left out, since no result depends on them.
#pragma once

#include "solver/core/archive.h"
#include "solver/rigid/world.h"

// Loads into a world that already has the same bodies, of the same kinds, with the same links.
void tp_world_transfer(tp_world *world, tp_archive *archive);
