// Makes the user's form of a state from a decoder's.
#pragma once

#include "clients/c/topple.h"
#include "protocol/delta/delta.h"

// `frame` gives the step and the time.
topple_state *tp_state_from_delta(const tp_delta *delta, const topple_value *frame, topple_error *error);
