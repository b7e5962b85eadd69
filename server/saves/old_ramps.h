// The ramps of `over` that were running in a save from revision 1 of the solver.
#pragma once

#include "solver/scene/snapshot.h"

// They lie at the start of its exact layer, and name each parameter by its offset in that revision's structs. This
// changes those, in place, to today's. False if the bytes do not fit the objects.
bool tp_migrate_ramps(const tp_outline *outline, unsigned char *bytes, size_t size);
