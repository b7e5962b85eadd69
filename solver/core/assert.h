// Checks of the solver's own invariants. Release builds leave them out. Input is refused with a tp_error, never here.
#pragma once

#include <assert.h>

#ifdef NDEBUG
// The condition is not evaluated, but what it names counts as used.
#define TP_ASSERT(condition) ((void)sizeof(!(condition)))
#define TP_VALIDATES 0
#else
#define TP_ASSERT(condition) assert(condition)
#define TP_VALIDATES 1
#endif
