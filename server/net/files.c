#include "server/net/files.h"

#include "protocol/file.h"

#include <errno.h>

bool tp_read_whole_file(const char *path, size_t limit, tp_buffer *bytes, tp_error *error) {
  size_t start = bytes->size;
  if (tp_read_file(path, limit, bytes))
    return bytes->size - start <= limit ||
           tp_fail(error, TP_ERROR_TOO_LARGE, "%s is larger than %zu bytes", path, limit);
  if (bytes->failed) return tp_out_of_memory(error);
  return errno == ENOENT ? tp_fail(error, TP_ERROR_NOT_FOUND, "cannot open %s: %s", path, strerror(errno))
                         : tp_invalid(error, "cannot read %s: %s", path, strerror(errno));
}
