// A ZIP archive as USDZ wants it: nothing compressed, and each file's data at a multiple of 64 bytes.
#pragma once

#include "protocol/buffer.h"

// Start it zeroed, but for `out`, which is empty. The archive must stay under 4 GiB and 65,536 files.
typedef struct tp_zip {
  tp_buffer *out;
  tp_buffer directory;
  const char *name;
  size_t header, data; // where those of the open file start
  uint32_t count;
} tp_zip;

// Append the file's bytes to `out` between these two.
void tp_zip_begin_file(tp_zip *zip, const char *name);
void tp_zip_end_file(tp_zip *zip);

void tp_zip_finish(tp_zip *zip); // and frees the rest
