// `assembly` of object.place: moves an object with all that joints and chains tie to it.
#pragma once

#include "server/edits/editing.h"

// The placement has single values, and no elements.
bool tp_place_assembly(const tp_call *call, const char *name, const tp_placement *placement);

// Whether the call places an assembly that the earlier calls of its batch have added, tied anew, placed or pushed. It
// must then read the scene as those leave it.
bool tp_assembly_is_disturbed(const tp_call *call, const tp_value *earlier, uint32_t count);
