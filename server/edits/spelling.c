#include "server/edits/spelling.h"

#include "server/document/document.h"
#include "server/edits/edits.h"
#include "server/schema/spelling.h"

#include <string.h>

static bool locate(bool sound, const char *place, tp_error *error) {
  if (!sound) tp_error_locate(error, error->warning_count, "%s", place);
  return sound;
}

static bool check_parameters(const tp_value *parameters, bool changes, tp_error *error) {
  return tp_check_spelling(parameters, changes, error) &&
         locate(tp_check_calls_spelling(tp_value_get(parameters, "do"), error), "do", error);
}

static bool check_objects(const tp_value *objects, tp_error *error) {
  if (!tp_value_is(objects, TP_VALUE_LIST))
    return tp_invalid(error, "objects: must be a list, not %s", tp_value_type_name(objects));
  for (uint32_t i = 0; i < objects->count; i++) {
    if (check_parameters(&objects->items[i], false, error)) continue;
    tp_locate_object(error, error->warning_count, objects, i);
    return false;
  }
  return true;
}

static bool check_call(const char *method, const tp_value *arguments, tp_error *error) {
  if (strcmp(method, tp_object_set_method.name) == 0)
    return locate(check_parameters(tp_value_get(arguments, "parameters"), true, error), "parameters", error);
  if (strcmp(method, tp_object_add_method.name) == 0) return check_objects(tp_value_get(arguments, "objects"), error);
  return tp_check_calls_spelling(tp_value_get(arguments, "calls"), error);
}

bool tp_check_calls_spelling(const tp_value *calls, tp_error *error) {
  for (uint32_t i = 0; tp_value_is(calls, TP_VALUE_LIST) && i < calls->count; i++) {
    const char *method = tp_value_text(tp_value_get(&calls->items[i], "method"));
    if (!method || check_call(method, tp_value_get(&calls->items[i], "arguments"), error)) continue;
    tp_error_locate(error, error->warning_count, "calls[%u] %s", i, method);
    return false;
  }
  return true;
}
