#include "protocol/file.h"

#include <errno.h>
#include <stdio.h>

enum { PIECE = 64 << 10 };

bool tp_read_file(const char *path, size_t limit, tp_buffer *bytes) {
  FILE *file = fopen(path, "rbe");
  if (!file) return false;
  size_t start = bytes->size;
  while (!feof(file) && !ferror(file) && bytes->size - start <= limit && tp_buffer_reserve(bytes, PIECE))
    bytes->size += fread(bytes->data + bytes->size, 1, PIECE, file);
  int cause = ferror(file) ? errno : bytes->failed ? ENOMEM : 0;
  (void)fclose(file);
  errno = cause;
  return !cause;
}
