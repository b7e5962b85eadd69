#include "protocol/value.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const tp_parse_limits tp_no_limits = {SIZE_MAX / 2, SIZE_MAX / 2, TP_MAX_DEPTH};

int tp_compare_texts(const void *text, const void *other) {
  return strcmp(*(const char *const *)text, *(const char *const *)other);
}

const tp_value *tp_value_get(const tp_value *map, const char *key) {
  if (!tp_value_is(map, TP_VALUE_MAP)) return NULL;
  for (uint32_t i = 0; i < map->count; i++) {
    const tp_member *member = &map->members[i];
    if (tp_same_text(member->key, key)) return &member->value;
  }
  return NULL;
}

const tp_value *tp_value_at(const tp_value *list, size_t index) {
  return tp_value_is(list, TP_VALUE_LIST) && index < list->count ? &list->items[index] : NULL;
}

bool tp_value_real(const tp_value *value, double *real) {
  if (!tp_value_is(value, TP_VALUE_INTEGER) && !tp_value_is(value, TP_VALUE_REAL)) return false;
  *real = value->type == TP_VALUE_REAL ? value->real : (double)value->integer;
  return true;
}

bool tp_value_integer(const tp_value *value, int64_t *integer) {
  if (tp_value_is(value, TP_VALUE_INTEGER)) {
    *integer = value->integer;
    return true;
  }
  if (!tp_value_is(value, TP_VALUE_REAL) || value->real != floor(value->real) || !(fabs(value->real) < 0x1p63))
    return false;
  *integer = (int64_t)value->real;
  return true;
}

const char *tp_value_text(const tp_value *value) {
  return tp_value_is(value, TP_VALUE_STRING) && strlen(value->string) == value->count ? value->string : NULL;
}

static bool maps_equal(const tp_value *map, const tp_value *other) {
  for (uint32_t i = 0; i < map->count; i++) {
    const tp_member *member = &map->members[i];
    bool in_order = strcmp(member->key, other->members[i].key) == 0;
    if (!tp_value_equal(&member->value, in_order ? &other->members[i].value : tp_value_get(other, member->key)))
      return false;
  }
  return true;
}

bool tp_value_equal(const tp_value *value, const tp_value *other) {
  if (!value || !other) return value == other;
  double real = 0, other_real = 0;
  if (value->type != other->type)
    return tp_value_real(value, &real) && tp_value_real(other, &other_real) && real == other_real;
  switch (value->type) {
  case TP_VALUE_NIL: return true;
  case TP_VALUE_BOOLEAN: return value->boolean == other->boolean;
  case TP_VALUE_INTEGER: return value->integer == other->integer;
  case TP_VALUE_REAL: return value->real == other->real;
  case TP_VALUE_STRING:
  case TP_VALUE_BYTES: return value->count == other->count && memcmp(value->bytes, other->bytes, value->count) == 0;
  case TP_VALUE_MAP: return value->count == other->count && maps_equal(value, other);
  case TP_VALUE_LIST: break;
  }
  if (value->count != other->count) return false;
  for (uint32_t i = 0; i < value->count; i++)
    if (!tp_value_equal(&value->items[i], &other->items[i])) return false;
  return true;
}

const char *tp_value_type_name(const tp_value *value) {
  static const char *const names[] = {"nil",      "a switch", "a number", "a number",
                                      "a string", "bytes",    "a list",   "a map"};
  return value ? names[value->type] : "nothing";
}

// The length of the multi-byte character at `bytes`, or 0 if it is ill-formed.
static size_t character_length(const uint8_t *bytes, size_t size) {
  static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
  if (bytes[0] < 0xc0 || bytes[0] >= 0xf8) return 0;
  size_t length = 2 + (size_t)(bytes[0] >= 0xe0) + (size_t)(bytes[0] >= 0xf0);
  if (length > size) return 0;
  uint32_t point = bytes[0] & (0x7fU >> length);
  for (size_t i = 1; i < length; i++) {
    if ((bytes[i] & 0xc0) != 0x80) return 0;
    point = point << 6 | (bytes[i] & 0x3fU);
  }
  bool surrogate = point >= 0xd800 && point < 0xe000;
  return point < smallest[length] || point > 0x10ffff || surrogate ? 0 : length;
}

size_t tp_utf8_prefix(const void *data, size_t size) {
  const uint8_t *bytes = data;
  size_t at = 0;
  while (at < size) {
    size_t length = bytes[at] < 0x80 ? 1 : character_length(bytes + at, size - at);
    if (!length) break;
    at += length;
  }
  return at;
}

void tp_problem_set(tp_problem *problem, bool too_large, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  problem->too_large = too_large;
  (void)vsnprintf(problem->message, sizeof problem->message, format, arguments);
  va_end(arguments);
  problem->message[tp_utf8_prefix(problem->message, strlen(problem->message))] = 0;
}
