#include "solver/core/archive.h"

#include "solver/core/assert.h"

#include <math.h>
#include <stdlib.h>

static bool grow(tp_archive *archive, size_t more) {
  size_t capacity = 2 * archive->capacity + more + 1024;
  unsigned char *data = realloc(archive->data, capacity);
  if (!data) return false;
  archive->data = data;
  archive->capacity = capacity;
  return true;
}

static bool is_finite(const unsigned char *bytes, size_t size) {
  float single;
  double twice;
  memcpy(size == sizeof single ? (void *)&single : &twice, bytes, size);
  return size == sizeof single ? isfinite(single) : isfinite(twice);
}

void tp_archive_pass(tp_archive *archive, void *field, size_t size, size_t real_size) {
  TP_ASSERT(!real_size || ((real_size == sizeof(float) || real_size == sizeof(double)) && size % real_size == 0));
  if (!size) return;
  if (!tp_archive_loads(archive)) {
    if (!tp_archive_require(archive, archive->capacity - archive->size >= size || grow(archive, size))) return;
    memcpy(archive->data + archive->size, field, size);
    archive->size += size;
    return;
  }
  if (!tp_archive_require(archive, size <= archive->remaining)) {
    memset(field, 0, size);
    return;
  }
  memcpy(field, archive->input, size);
  for (size_t at = 0; real_size && at < size; at += real_size)
    if (!is_finite(archive->input + at, real_size)) memset((unsigned char *)field + at, 0, real_size);
  archive->input += size;
  archive->remaining -= size;
}
