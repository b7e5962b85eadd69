#include "server/net/files.h"

#include <errno.h>
#include <stdio.h>

enum { PIECE = 64 << 10 };

bool tp_read_whole_file(const char *path, size_t limit, tp_buffer *bytes, tp_error *error) {
  FILE *file = fopen(path, "rb");
  if (!file) return tp_fail(error, TP_ERROR_NOT_FOUND, "cannot open %s: %s", path, strerror(errno));
  size_t start = bytes->size;
  while (!feof(file) && !ferror(file) && bytes->size - start <= limit && tp_buffer_reserve(bytes, PIECE))
    bytes->size += fread(bytes->data + bytes->size, 1, PIECE, file);
  int cause = ferror(file) ? errno : 0;
  (void)fclose(file);
  if (cause) return tp_invalid(error, "cannot read %s: %s", path, strerror(cause));
  if (bytes->failed) return tp_out_of_memory(error);
  return bytes->size - start <= limit || tp_fail(error, TP_ERROR_TOO_LARGE, "%s is larger than %zu bytes", path, limit);
}
