// Says where and why a text is not JSON, from the position at which cJSON gave up.
#pragma once

#include "protocol/value.h"

// Both set the problem, with a line and a column, and are false.
bool tp_json_refuse_at(const char *text, size_t at, const char *cause, tp_problem *problem);

// `at` is cJSON's position, and `is_open` says that the text ends within a string or a bracket.
bool tp_json_refuse(const char *text, size_t size, size_t at, bool is_open, tp_problem *problem);

size_t tp_json_skip_space(const char *text, size_t size, size_t at);
