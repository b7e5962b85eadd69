// Says where and why a text is not JSON. cJSON gives only a rough place.
#pragma once

#include "protocol/value.h"

// Both set the problem, with a line and a column, and are false.
bool tp_json_refuse_at(const char *text, size_t at, const char *cause, tp_problem *problem);

// The depth of the text must have been checked. `rough` counts if no fault is found.
bool tp_json_refuse(const char *text, size_t size, size_t rough, tp_problem *problem);

size_t tp_json_skip_space(const char *text, size_t size, size_t at);
