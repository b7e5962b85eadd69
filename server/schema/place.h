// Where in a value the reader is, so that a message can name the place.
#pragma once

#include "server/schema/reader.h"

// Places live on the stack and become text only when something is refused. NULL is the outermost map.
typedef struct tp_place {
  const struct tp_place *parent;
  const char *key; // NULL for an item of a list
  uint32_t index;
} tp_place;

void tp_place_error(const tp_reader *reader, const tp_place *place, const char *format, ...) TP_PRINTF(3);

// Sets `invalid_argument` with the place before the message, and is false.
#define tp_refuse(reader, place, ...) (tp_place_error(reader, place, __VA_ARGS__), false)

// "must be X, not Y", where X is what the row takes.
bool tp_refuse_form(const tp_reader *reader, const tp_place *place, const tp_parameter *row, const tp_value *value);

// Refuses a name that is none of the table's, with the nearest that is.
bool tp_refuse_name(const tp_reader *reader, const tp_place *place, const tp_table *table, const char *name);
bool tp_refuse_name_among(const tp_reader *reader, const tp_place *place, const tp_table *const *tables, uint32_t count,
                          const char *name);

// Refuses a name that is none of `choices`, and lists them.
bool tp_refuse_choice(const tp_reader *reader, const tp_place *place, const char *const *choices, const char *name);
