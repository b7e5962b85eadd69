// Merges changes into parameters, as `object.set` does.
#pragma once

#include "protocol/value.h"
#include "solver/core/arena.h"
#include "solver/core/parameter.h"

// Both are maps, and `base` may be NULL. Nested maps merge, unless they are free data or their "type" changes; nil
// takes a member out; a member takes out the one that it excludes. What the rows do not know is kept, for the reader to
// refuse. The result points into both and into the arena. False when memory runs out.
bool tp_merge(tp_arena *arena, const tp_table *table, const tp_value *base, const tp_value *changes, tp_value *merged);
