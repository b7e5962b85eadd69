#include "clients/c/value.h"

#include "clients/c/error.h"
#include "protocol/json.h"

#include <math.h>
#include <stdlib.h>

_Static_assert((int)TOPPLE_TYPE_TEXT == (int)TP_VALUE_STRING && (int)TOPPLE_TYPE_MAP == (int)TP_VALUE_MAP,
               "one order of types");

const char *topple_version(void) { return TP_VERSION; }

topple_type topple_type_of(const topple_value *value) {
  return value ? (topple_type)tp_inner(value)->type : TOPPLE_TYPE_NIL;
}

const topple_value *topple_get(const topple_value *map, const char *key) {
  return tp_outer(tp_value_get(tp_inner(map), key));
}

const topple_value *topple_at(const topple_value *list, size_t index) {
  if (topple_key_at(list, index)) return tp_outer(&tp_inner(list)->members[index].value);
  return tp_outer(tp_value_at(tp_inner(list), index));
}

const char *topple_key_at(const topple_value *map, size_t index) {
  return topple_type_of(map) == TOPPLE_TYPE_MAP && index < tp_inner(map)->count ? tp_inner(map)->members[index].key
                                                                                : NULL;
}

size_t topple_count(const topple_value *value) {
  return topple_type_of(value) >= TOPPLE_TYPE_TEXT ? tp_inner(value)->count : 0;
}

bool topple_boolean(const topple_value *value) {
  return topple_type_of(value) == TOPPLE_TYPE_BOOLEAN && tp_inner(value)->boolean;
}

int64_t topple_integer(const topple_value *value) {
  int64_t integer;
  return tp_value_integer(tp_inner(value), &integer) ? integer : 0;
}

double topple_real(const topple_value *value) {
  double real;
  return tp_value_real(tp_inner(value), &real) ? real : NAN;
}

const char *topple_text(const topple_value *value) { return tp_value_text(tp_inner(value)); }

const void *topple_bytes(const topple_value *value) {
  return topple_type_of(value) == TOPPLE_TYPE_BYTES ? tp_inner(value)->bytes : NULL;
}

topple_value *topple_from_json(const char *json, topple_error *error) {
  tp_problem problem;
  tp_value *value = tp_parse_json(json, strlen(json), NULL, &problem);
  if (!value) tp_client_error(error, problem.too_large ? "too_large" : "invalid_argument", "%s", problem.message);
  return (topple_value *)value;
}

char *topple_to_json(const topple_value *value, bool indented) {
  static const tp_value nil = {.type = TP_VALUE_NIL};
  tp_buffer json = {0};
  (indented ? tp_json_write_pretty : tp_json_write)(&json, value ? tp_inner(value) : &nil);
  if (!tp_buffer_text(&json)) tp_buffer_free(&json);
  return (char *)json.data;
}

void topple_value_free(topple_value *value) { free(value); }
