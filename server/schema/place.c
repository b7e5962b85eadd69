#include "server/schema/place.h"

#include "protocol/buffer.h"
#include "server/schema/suggest.h"

#include <stdarg.h>
#include <stdio.h>

static const char *text_or_nothing(tp_buffer *buffer) {
  const char *text = tp_buffer_text(buffer);
  return text ? text : "";
}

static void print_place(tp_buffer *out, const tp_place *place) {
  if (place->parent) print_place(out, place->parent);
  if (place->key)
    tp_buffer_print(out, place->parent ? ".%s" : "%s", place->key);
  else
    tp_buffer_print(out, "[%u]", place->index);
}

void tp_place_error(const tp_reader *reader, const tp_place *place, const char *format, ...) {
  // Longer than a message, so that it is tp_error_set that cuts it, between characters.
  char cause[TP_MESSAGE_SIZE + 8];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  tp_buffer path = {0};
  if (place) print_place(&path, place);
  tp_error_set(reader->error, TP_ERROR_INVALID_ARGUMENT, "%s%s%s", text_or_nothing(&path), place ? ": " : "", cause);
  tp_buffer_free(&path);
}

static void print_form(tp_buffer *out, const tp_parameter *row) {
  static const char *const forms[] = {
      [TP_KIND_SWITCH] = "true or false",
      [TP_KIND_ROTATION] = "[x, y, z, w] or {\"degrees\": [x, y, z]}",
      [TP_KIND_CHOICE] = "a string",
      [TP_KIND_CHOICES] = "a list of strings",
      [TP_KIND_NAME] = "a string",
      [TP_KIND_MESH] = "the name of a mesh",
      [TP_KIND_REFERENCE] = "\"name\" or [\"name\", element]",
      [TP_KIND_LIST] = "a list",
      [TP_KIND_DICTIONARY] = "a map",
      [TP_KIND_GROUP] = "a map",
      [TP_KIND_VARIANT] = "a map with a \"type\"",
      [TP_KIND_KEYS] = "a map from paths to lists of keys",
      [TP_KIND_ANY] = "anything",
  };
  if (row->kind == TP_KIND_EITHER) {
    for (uint32_t i = 0; i < row->table->count; i++) {
      if (i) tp_buffer_append_text(out, " or ");
      print_form(out, &row->table->rows[i]);
    }
  } else if (row->kind == TP_KIND_INTEGER || row->kind == TP_KIND_REAL) {
    const char *number = row->kind == TP_KIND_INTEGER ? "whole number" : "number";
    if (!row->width || (row->flags & TP_ONE_FOR_ALL)) tp_buffer_print(out, row->width ? "a %s or " : "a %s", number);
    if (row->width) tp_buffer_print(out, "a list of %u %ss", row->width, number);
  } else {
    tp_buffer_append_text(out, forms[row->kind]);
  }
}

bool tp_refuse_form(const tp_reader *reader, const tp_place *place, const tp_parameter *row, const tp_value *value) {
  tp_buffer form = {0};
  print_form(&form, row);
  tp_buffer_print(&form, ", not %s", tp_value_type_name(value));
  if (tp_value_is(value, TP_VALUE_LIST)) tp_buffer_print(&form, " of %u", value->count);
  tp_place_error(reader, place, "must be %s", text_or_nothing(&form));
  tp_buffer_free(&form);
  return false;
}

static void offer_rows(tp_suggestion *suggestion, const tp_table *table) {
  for (const tp_parameter *row = table->rows; row < table->rows + table->count; row++) {
    if (row->flags & TP_INLINE)
      offer_rows(suggestion, row->table);
    else
      tp_suggestion_offer(suggestion, row->name);
  }
}

bool tp_refuse_name(const tp_reader *reader, const tp_place *place, const tp_table *table, const char *name) {
  return tp_refuse_name_among(reader, place, &table, 1, name);
}

bool tp_refuse_name_among(const tp_reader *reader, const tp_place *place, const tp_table *const *tables, uint32_t count,
                          const char *name) {
  tp_suggestion suggestion = {.given = name, .length = strlen(name)};
  for (uint32_t i = 0; i < count; i++)
    if (tables[i]->count) offer_rows(&suggestion, tables[i]);
  return tp_refuse(reader, place, "unknown %s \"%s\"%s", reader->noun ? reader->noun : "parameter", name,
                   tp_suggestion_text(&suggestion));
}

bool tp_refuse_choice(const tp_reader *reader, const tp_place *place, const char *const *choices, const char *name) {
  tp_suggestion suggestion = {.given = name, .length = strlen(name)};
  tp_buffer list = {0};
  for (const char *const *choice = choices; *choice; choice++) {
    tp_suggestion_offer(&suggestion, *choice);
    tp_buffer_print(&list, choice == choices ? "%s" : ", %s", *choice);
  }
  tp_place_error(reader, place, "\"%s\" is not one of %s%s", name, text_or_nothing(&list),
                 tp_suggestion_text(&suggestion));
  tp_buffer_free(&list);
  return false;
}
