// `assembly` of object.place: moves an object with all that joints and chains tie to it.
#pragma once

#include "server/edits/editing.h"

// The placement has single values, and no elements. Poses are taken as they were before the call or its batch.
bool tp_place_assembly(const tp_call *call, const char *name, const tp_placement *placement);
