// Prints names in aligned columns.
#pragma once

#include <stddef.h>

// The larger of `width` and the columns that a name takes, counting one for each character.
size_t tp_table_widen(size_t width, const char *name);

// Prints a name, padded to `width`, and the gap after it.
void tp_table_cell(const char *name, size_t width);
