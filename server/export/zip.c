// The records are those of PKWARE's APPNOTE, section 4.3.
#include "server/export/zip.h"

#include "server/assets/little_endian.h"

#include <zlib.h>

enum { ALIGNMENT = 64, LOCAL_SIZE = 30, EXTRA_HEAD = 4, PADDING_ID = 0x1986, VERSION = 10, FIRST_DAY = 0x21 };

static void append_pair(tp_buffer *out, size_t first, size_t second) {
  tp_append_uint32(out, (uint32_t)(first | second << 16));
}

void tp_zip_begin_file(tp_zip *zip, const char *name) {
  static const uint8_t zeros[ALIGNMENT];
  tp_buffer *out = zip->out;
  zip->name = name;
  zip->header = out->size;
  tp_buffer_append(out, zeros, LOCAL_SIZE);
  tp_buffer_append_text(out, name);
  size_t padding = -(out->size + EXTRA_HEAD) % ALIGNMENT;
  append_pair(out, PADDING_ID, padding);
  tp_buffer_append(out, zeros, padding);
  zip->data = out->size;
}

// The fields from the version that is needed to the length of the extra field.
static void append_shared(tp_buffer *out, const tp_zip *zip, uint32_t checksum, size_t extra) {
  append_pair(out, VERSION, 0);
  tp_buffer_append(out, "\0\0", 2); // stored
  append_pair(out, 0, FIRST_DAY);
  tp_append_uint32(out, checksum);
  for (int i = 0; i < 2; i++) tp_append_uint32(out, (uint32_t)(zip->out->size - zip->data));
  append_pair(out, strlen(zip->name), extra);
}

void tp_zip_end_file(tp_zip *zip) {
  tp_buffer *out = zip->out, *directory = &zip->directory, local = {0};
  if (out->failed) return;
  uint32_t checksum = (uint32_t)crc32_z(0, out->data + zip->data, out->size - zip->data);
  tp_buffer_append(&local, "PK\3\4", 4);
  append_shared(&local, zip, checksum, zip->data - zip->header - LOCAL_SIZE - strlen(zip->name));
  if (!local.failed) memcpy(out->data + zip->header, local.data, LOCAL_SIZE);
  out->failed |= local.failed;
  tp_buffer_free(&local);
  tp_buffer_append(directory, "PK\1\2\x0A\0", 6);
  append_shared(directory, zip, checksum, 0);
  tp_buffer_append(directory, (const uint8_t[10]){0}, 10); // no comment, the first disk, and no attributes
  tp_append_uint32(directory, (uint32_t)zip->header);
  tp_buffer_append_text(directory, zip->name);
  zip->count++;
}

void tp_zip_finish(tp_zip *zip) {
  tp_buffer *out = zip->out;
  size_t start = out->size;
  tp_buffer_append(out, zip->directory.data, zip->directory.size);
  tp_buffer_append(out, "PK\5\6\0\0\0\0", 8);
  append_pair(out, zip->count, zip->count);
  tp_append_uint32(out, (uint32_t)zip->directory.size);
  tp_append_uint32(out, (uint32_t)start);
  tp_buffer_append(out, "\0\0", 2);
  out->failed |= zip->directory.failed;
  tp_buffer_free(&zip->directory);
}
