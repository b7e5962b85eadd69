// The `field` object type: forces that fill space, and wind.
#pragma once

#include "solver/model/definition.h"

extern const tp_object_type tp_field_type;
