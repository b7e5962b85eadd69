// The object type `rigid`: one body, or its clones.
#pragma once

#include "solver/model/definition.h"

extern const tp_object_type tp_rigid_type;
