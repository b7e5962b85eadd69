// The `fluid` object type: a box in which things float.
#pragma once

#include "solver/model/definition.h"

extern const tp_object_type tp_fluid_type;
