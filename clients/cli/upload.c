#include "clients/cli/upload.h"

// A daemon whose budget is used up still takes this much.
enum { LARGEST_PIECE = 512 << 10 };

static size_t piece_size(tp_run *run) {
  topple_value *hello = tp_run_call(run, "server.hello", topple_arguments_new(NULL));
  size_t half = (size_t)topple_integer(topple_get(hello, "max_message")) / 2;
  topple_value_free(hello);
  return half && half < LARGEST_PIECE ? half : LARGEST_PIECE;
}

topple_arguments *tp_run_restoring(tp_run *run, const char *scene, const void *data, size_t size, bool replace) {
  size_t piece = piece_size(run);
  for (size_t at = 0; size > piece && at < size && !run->error.code[0]; at += piece) {
    topple_arguments *next = topple_arguments_new(NULL);
    topple_put_bytes(next, "data", (const char *)data + at, size - at < piece ? size - at : piece);
    topple_put_integer(next, "byte_offset", (int64_t)at);
    tp_run_do(run, "server.upload", next);
  }
  topple_arguments *arguments = topple_arguments_new(scene);
  if (size > piece)
    topple_put_boolean(arguments, "uploaded", true);
  else
    topple_put_bytes(arguments, "data", data, size);
  topple_put_boolean(arguments, "replace", replace);
  return arguments;
}
