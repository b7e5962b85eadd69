// The pieces of USD's text format.
#pragma once

#include "protocol/buffer.h"
#include "server/assets/names.h"
#include "solver/core/dvector.h"

// The fewest digits, down to 7, that read back as the same float.
void tp_usd_float(tp_buffer *out, float number);
void tp_usd_tuple(tp_buffer *out, const float *numbers, uint32_t count);                // in round brackets
void tp_usd_tuples(tp_buffer *out, const float *numbers, size_t count, uint32_t width); // a list of those
void tp_usd_indices(tp_buffer *out, const uint32_t *indices, size_t count);
void tp_usd_color(tp_buffer *out, tp_dvec3 srgb); // as a tuple in linear light
void tp_usd_string(tp_buffer *out, const char *text);

// A name of ASCII letters, digits and "_" that nothing else in the scope has, then the ending. NULL when memory runs
// out.
const char *tp_usd_identifier(tp_name_set *names, uint64_t scope, const char *text, size_t length, const char *ending);
