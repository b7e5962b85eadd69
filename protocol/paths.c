#include "protocol/paths.h"

#include <ctype.h>
#include <glob.h>
#include <sys/stat.h>

static bool is_file(const char *path) {
  struct stat facts;
  return path && stat(path, &facts) == 0 && S_ISREG(facts.st_mode);
}

// Looks for the path with its letters from `start` on in either case.
static bool find_in_any_case(tp_buffer *path, size_t start) {
  tp_buffer pattern = {0};
  for (size_t i = 0; i < path->size; i++) {
    int byte = path->data[i];
    if (i >= start && byte < 0x80 && isalpha(byte))
      tp_buffer_print(&pattern, "[%c%c]", tolower(byte), toupper(byte));
    else
      tp_buffer_print(&pattern, "%s%c", strchr("*?[\\", byte) ? "\\" : "", byte);
  }
  glob_t matches = {0};
  bool found = tp_buffer_text(&pattern) && glob((const char *)pattern.data, 0, NULL, &matches) == 0 &&
               is_file(matches.gl_pathv[0]);
  if (found) {
    path->size = 0;
    tp_buffer_append_text(path, matches.gl_pathv[0]);
  }
  globfree(&matches);
  tp_buffer_free(&pattern);
  return found && tp_buffer_text(path);
}

bool tp_find_path(tp_buffer *path, const char *folder, size_t folder_length, const char *name) {
  if (name[0] != '/') tp_buffer_append(path, folder, folder_length);
  size_t start = path->size;
  for (; *name; name++) tp_buffer_append(path, *name == '\\' ? "/" : name, 1);
  return is_file(tp_buffer_text(path)) || (!path->failed && find_in_any_case(path, start));
}
