#include "server/assets/files.h"

#include "server/schema/missing_files.h"
#include "server/schema/suggest.h"

#include <string.h>

static bool find(void *context, const char *name, tp_file_bytes *bytes, tp_error *error) {
  const tp_value *files = context, *file = tp_value_get(files, name);
  if (!tp_value_is_absent(files) && files->type != TP_VALUE_MAP)
    return tp_invalid(error, "files: must be a map from names to bytes, not %s", tp_value_type_name(files));
  if (!file) {
    tp_suggestion suggestion = {.given = name, .length = strlen(name)};
    for (uint32_t i = 0; !tp_value_is_absent(files) && i < files->count; i++)
      tp_suggestion_offer(&suggestion, files->members[i].key);
    return tp_fail(
        error, TP_ERROR_NOT_FOUND,
        "the file \"%s\" is not in `files`%s; put it at that path from the scene file, or send its bytes by that name",
        name, tp_suggestion_text(&suggestion));
  }
  if (file->type != TP_VALUE_BYTES && file->type != TP_VALUE_STRING)
    return tp_invalid(error, "files: \"%s\" must be bytes or text, not %s", name, tp_value_type_name(file));
  *bytes = (tp_file_bytes){file->bytes, file->count};
  return true;
}

tp_file_finder tp_sent_files(const tp_value *files, tp_missing_files *missing) {
  return (tp_file_finder){find, (void *)files, missing};
}

bool tp_find_file(const tp_file_finder *finder, const char *name, tp_file_bytes *bytes, tp_error *error) {
  if (finder->find(finder->context, name, bytes, error)) return true;
  if (error->code == TP_ERROR_NOT_FOUND) tp_missing_files_add(finder->missing, name);
  return false;
}
