// Checks the names and words in parameters whose values, or whose object's type, are not known yet.
#pragma once

#include "protocol/value.h"
#include "solver/core/error.h"

// Refuses a name, at any depth, that the parameters' `type` does not have. Where they give none, it is the default for
// a whole object, and for `changes` any type.
bool tp_check_spelling(const tp_value *parameters, bool changes, tp_error *error);
