#include "server/schema/missing_files.h"

void tp_missing_files_add(tp_missing_files *missing, const char *name) {
  if (!missing || missing->count == TP_MAX_MISSING_FILES) return;
  for (uint32_t i = 0; i < missing->count; i++)
    if (strcmp(missing->names[i], name) == 0) return;
  if (!missing->names) missing->names = TP_NEW(missing->arena, const char *, TP_MAX_MISSING_FILES);
  const char *copy = tp_arena_text(missing->arena, name, strlen(name));
  if (missing->names && copy) missing->names[missing->count++] = copy;
}

void tp_missing_files_write(tp_buffer *out, const tp_missing_files *missing) {
  tp_write_text(out, "missing_files");
  tp_write_list(out, missing->count);
  for (uint32_t i = 0; i < missing->count; i++) tp_write_text(out, missing->names[i]);
  tp_write_integer_member(out, "max_message", (int64_t)missing->max_message);
}
