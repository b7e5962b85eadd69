#include "solver/core/archive.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool grow(tp_archive *archive, size_t more) {
  size_t capacity = 2 * archive->capacity + more + 1024;
  unsigned char *data = realloc(archive->data, capacity);
  if (!data) return false;
  archive->data = data;
  archive->capacity = capacity;
  return true;
}

void tp_archive_bytes(tp_archive *archive, void *field, size_t size) {
  if (!size) return;
  if (!tp_archive_loads(archive)) {
    if (!tp_archive_require(archive, archive->capacity - archive->size >= size || grow(archive, size))) return;
    memcpy(archive->data + archive->size, field, size);
    archive->size += size;
  } else if (tp_archive_require(archive, size <= archive->remaining)) {
    memcpy(field, archive->input, size);
    archive->input += size;
    archive->remaining -= size;
  } else {
    memset(field, 0, size);
  }
}

#define TRANSFER_FINITE(name, type) \
  void name(tp_archive *archive, void *field, size_t size) { \
    tp_archive_bytes(archive, field, size); \
    for (size_t at = 0; tp_archive_loads(archive) && at < size; at += sizeof(type)) { \
      type number; \
      memcpy(&number, (char *)field + at, sizeof number); \
      if (!tp_archive_require(archive, isfinite(number))) memset((char *)field + at, 0, sizeof number); \
    } \
  }

TRANSFER_FINITE(tp_archive_floats, float)
TRANSFER_FINITE(tp_archive_doubles, double)

uint32_t tp_archive_number(tp_archive *archive, uint32_t value, uint32_t limit) {
  if (limit <= UINT8_MAX + 1) {
    uint8_t small = (uint8_t)value;
    TP_ARCHIVE_BYTES(archive, small);
    value = small;
  } else {
    TP_ARCHIVE_BYTES(archive, value);
  }
  return !tp_archive_loads(archive) || tp_archive_require(archive, value < limit) ? value : 0;
}

uint32_t tp_archive_count(tp_archive *archive, uint32_t count) {
  TP_ARCHIVE_BYTES(archive, count);
  return !tp_archive_loads(archive) || tp_archive_require(archive, count <= archive->remaining) ? count : 0;
}

bool tp_archive_switch(tp_archive *archive, bool value) { return tp_archive_number(archive, value, 2); }
