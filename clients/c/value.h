// A topple_value is a tp_value whose layout the user cannot see.
#pragma once

#include "clients/c/topple.h"
#include "protocol/value.h"

static inline const tp_value *tp_inner(const topple_value *value) { return (const tp_value *)value; }
static inline const topple_value *tp_outer(const tp_value *value) { return (const topple_value *)value; }
