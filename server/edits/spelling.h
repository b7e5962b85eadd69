// Looks ahead at the objects and parameters in edits that will be made later.
#pragma once

#include "protocol/value.h"
#include "solver/core/error.h"

// Refuses a misspelt parameter in a list of calls, also in the calls that they put off and the rules that they add.
bool tp_check_calls_spelling(const tp_value *calls, tp_error *error);
