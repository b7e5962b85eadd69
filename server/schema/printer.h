// Writes structs as MessagePack that the reader takes back, as their parameter rows say.
#pragma once

#include "protocol/writer.h"
#include "solver/model/state.h"

// Writes a map of all that has a value. `source` is what the struct was read from, for TP_KIND_ANY; it may be NULL.
void tp_print_table(tp_buffer *out, const tp_table *table, const void *values, const tp_value *source);

// Writes a map of the object's parameters as they are now, with the defaults filled in.
void tp_print_parameters(tp_buffer *out, const tp_object *object);

// Whether the field holds anything, which an optional one may not.
bool tp_field_is_set(const tp_parameter *row, const void *field);

void tp_print_field(tp_buffer *out, const tp_parameter *row, const void *field, const tp_value *source);
