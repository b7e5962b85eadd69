// The object type `soft`: a mesh whose points hang together by springs, a rest shape and pressure.
#pragma once

#include "solver/model/definition.h"

extern const tp_object_type tp_soft_type;
