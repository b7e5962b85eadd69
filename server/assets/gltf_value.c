// Reads the values in a glTF file's JSON, and names the place of a wrong one.
#include "server/assets/gltf.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void tp_gltf_fail(tp_gltf_value at, const char *format, ...) {
  char message[TP_MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  if (!at.gltf->failed) tp_error_set(at.gltf->error, TP_ERROR_INVALID_ARGUMENT, "%s: %s", at.path, message);
  at.gltf->failed = true;
}

void tp_gltf_warn(tp_gltf_value at, const char *message) { tp_warn(at.gltf->error, "%s: %s", at.path, message); }

tp_gltf_attempt tp_gltf_begin_attempt(tp_gltf *gltf) {
  gltf->attempts++;
  return (tp_gltf_attempt){gltf->failed};
}

bool tp_gltf_end_attempt(tp_gltf *gltf, tp_gltf_attempt attempt, const char *what) {
  gltf->attempts--;
  if (!gltf->failed || attempt.had_failed) return !gltf->failed;
  // Running out of memory, unlike out of the allowance, is no fault of the file's, and must not change the result.
  if (gltf->error->code == TP_ERROR_TOO_LARGE && gltf->look_allowance >= 0) return false;
  tp_warn(gltf->error, "%s is left out: %s", what, gltf->error->message);
  gltf->error->code = TP_ERROR_NONE;
  gltf->error->message[0] = 0;
  gltf->failed = false;
  return false;
}

bool tp_gltf_require_memory(tp_gltf *gltf, bool allocated) {
  if (!allocated && !gltf->failed) gltf->failed = !tp_out_of_memory(gltf->error);
  return !gltf->failed;
}

bool tp_gltf_spend(tp_gltf *gltf, double numbers) {
  double *allowance = gltf->attempts ? &gltf->look_allowance : &gltf->allowance;
  *allowance -= numbers;
  if (*allowance < 0 && !gltf->failed)
    gltf->failed =
        !tp_fail(gltf->error, TP_ERROR_TOO_LARGE,
                 "with its instances and animations, the file holds too much for its size: simplify or split it");
  return !gltf->failed;
}

void *tp_gltf_allocate(tp_gltf *gltf, tp_arena *arena, size_t count, size_t size) {
  void *room =
      tp_gltf_spend(gltf, (double)count * (double)size / sizeof(double)) ? tp_arena_allocate(arena, count, size) : NULL;
  return tp_gltf_require_memory(gltf, room) ? room : NULL;
}

static bool has_type(const tp_gltf_value *value, tp_value_type type, const char *wanted) {
  if (value->value && value->value->type != type)
    tp_gltf_fail(*value, "must be %s, not %s", wanted, tp_value_type_name(value->value));
  return value->value && !value->gltf->failed;
}

static void extend_path(tp_gltf_value *value, const char *text) {
  size_t length = strlen(value->path), added = strnlen(text, sizeof value->path - 1 - length);
  memcpy(value->path + length, text, added);
  value->path[length + added] = 0;
}

tp_gltf_value tp_gltf_get(tp_gltf_value map, const char *key) {
  map.value = has_type(&map, TP_VALUE_MAP, "a map") ? tp_value_get(map.value, key) : NULL;
  if (tp_value_is_absent(map.value)) map.value = NULL;
  if (map.path[0]) extend_path(&map, ".");
  extend_path(&map, key);
  return map;
}

tp_gltf_value tp_gltf_top(tp_gltf *gltf, const char *key) {
  return tp_gltf_get((tp_gltf_value){gltf, gltf->root, ""}, key);
}

tp_gltf_value tp_gltf_at(tp_gltf_value list, uint32_t index) {
  char place[16];
  (void)snprintf(place, sizeof place, "[%u]", index);
  list.value = has_type(&list, TP_VALUE_LIST, "a list") ? tp_value_at(list.value, index) : NULL;
  extend_path(&list, place);
  return list;
}

tp_gltf_value tp_gltf_extension(tp_gltf_value map, const char *name) {
  return tp_gltf_get(tp_gltf_get(map, "extensions"), name);
}

tp_gltf_value tp_gltf_root_extension(tp_gltf *gltf, const char *name) {
  return tp_gltf_get(tp_gltf_top(gltf, "extensions"), name);
}

uint32_t tp_gltf_count(tp_gltf_value list) { return has_type(&list, TP_VALUE_LIST, "a list") ? list.value->count : 0; }

double tp_gltf_real(tp_gltf_value value, double fallback) {
  if (value.value && !tp_value_real(value.value, &fallback)) has_type(&value, TP_VALUE_REAL, "a number");
  return fallback;
}

void tp_gltf_reals(tp_gltf_value list, double *reals, uint32_t count) {
  if (list.value && tp_gltf_count(list) != count) tp_gltf_fail(list, "must have %u numbers", count);
  for (uint32_t i = 0; list.value && i < count; i++) {
    double real = tp_gltf_real(tp_gltf_at(list, i), reals[i]);
    if (fabs(real) <= 1e30)
      reals[i] = real;
    else
      tp_gltf_fail(list, "%g is too large", real);
  }
}

tp_dvec3 tp_gltf_vector(tp_gltf_value list, tp_dvec3 fallback) {
  double reals[] = {fallback.x, fallback.y, fallback.z};
  tp_gltf_reals(list, reals, 3);
  return (tp_dvec3){reals[0], reals[1], reals[2]};
}

uint32_t tp_gltf_whole(tp_gltf_value value, uint32_t fallback) {
  int64_t whole = 0;
  if (value.value && (!tp_value_integer(value.value, &whole) || whole < 0 || whole >= TP_NONE))
    tp_gltf_fail(value, "must be a whole number from 0 to %u", TP_NONE - 1);
  return value.value && !value.gltf->failed ? (uint32_t)whole : fallback;
}

uint32_t tp_gltf_index(tp_gltf_value value, uint32_t count) {
  uint32_t index = tp_gltf_whole(value, TP_NONE);
  if (index != TP_NONE && index >= count)
    tp_gltf_fail(value, "is %u, but there are only %u, numbered from 0", index, count);
  return index < count ? index : TP_NONE;
}

bool tp_gltf_switch(tp_gltf_value value) {
  return has_type(&value, TP_VALUE_BOOLEAN, "true or false") && value.value->boolean;
}

const char *tp_gltf_text(tp_gltf_value value, const char *fallback) {
  return has_type(&value, TP_VALUE_STRING, "a string") ? value.value->string : fallback;
}

int tp_gltf_choice(tp_gltf_value value, const char *const *choices, int fallback) {
  const char *text = tp_gltf_text(value, NULL);
  for (int i = 0; text && choices[i]; i++)
    if (strcmp(text, choices[i]) == 0) return i;
  if (text)
    tp_gltf_fail(value, "\"%.*s\" is not known (\"%s\" is, for example)", (int)tp_utf8_prefix(text, strnlen(text, 40)),
                 text, choices[0]);
  return fallback;
}

tp_gltf_value tp_gltf_follow(tp_gltf_value reference, tp_gltf_value list) {
  uint32_t index = tp_gltf_index(reference, tp_gltf_count(list));
  reference.value = NULL;
  return index == TP_NONE ? reference : tp_gltf_at(list, index);
}

tp_gltf_value tp_gltf_required(tp_gltf_value value) {
  if (!value.value) tp_gltf_fail(value, "is missing");
  return value;
}
