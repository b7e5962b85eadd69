// Reads values into structs as their parameter rows say, and refuses what the rows do not allow.
#pragma once

#include "protocol/value.h"
#include "solver/core/arena.h"
#include "solver/core/error.h"
#include "solver/core/parameter.h"

typedef struct tp_reader {
  tp_arena *arena; // for names and lists
  tp_error *error;
  const char *noun;    // what messages call a field; "parameter" if NULL
  const char *ignored; // a field of the outermost map that is someone else's to read, or NULL
  // Where TP_KIND_MESH looks for its meshes. Without it, only their names are read.
  struct tp_mesh *(*find_mesh)(const void *meshes, const char *name);
  const void *meshes;
} tp_reader;

// Fills all of the table's struct: what the map leaves out, or gives as nil, gets its default. A NULL map is empty.
// TP_KIND_ANY fills nothing, so look those values up in the map.
bool tp_read_table(const tp_reader *reader, const tp_table *table, const tp_value *map, void *values);
// The same for values that hold the defaults already.
bool tp_read_over_defaults(const tp_reader *reader, const tp_table *table, const tp_value *map, void *values);

// The same for one row, whose offset is not used.
bool tp_read_field(const tp_reader *reader, const tp_parameter *row, const tp_value *value, void *field);

// The row of an either that has the value's form, or NULL.
const tp_parameter *tp_form_of(const tp_parameter *either, const tp_value *value);

// The members of one key in TP_KIND_KEYS.
extern const tp_table tp_key_table;
