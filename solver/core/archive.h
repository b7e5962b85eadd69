// Exact state as bytes. One function both saves and loads a thing, by passing each of its fields through an archive.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// Start one zeroed to save. What is loaded is input like any other, so every field goes through a call that checks it.
// After a failure, loaded fields are 0.
typedef struct tp_archive {
  unsigned char *data; // when saving, the caller frees it
  size_t size, capacity;
  const unsigned char *input; // NULL when saving
  size_t remaining;
  bool failed;
} tp_archive;

static inline bool tp_archive_loads(const tp_archive *archive) { return archive->input != NULL; }

// Fails the archive unless the condition holds. Returns whether it is still sound.
static inline bool tp_archive_require(tp_archive *archive, bool condition) {
  archive->failed |= !condition;
  return !archive->failed;
}

// The general case of the calls below. `real_size` is that of the numbers that must be finite, or 0.
void tp_archive_pass(tp_archive *archive, void *field, size_t size, size_t real_size);

static inline void tp_archive_field(tp_archive *archive, void *field, size_t size, size_t real_size) {
  if (size && size <= archive->capacity - archive->size) {
    memcpy(archive->data + archive->size, field, size);
    archive->size += size;
  } else {
    tp_archive_pass(archive, field, size, real_size);
  }
}

// For fields without padding in which any bits are safe.
static inline void tp_archive_bytes(tp_archive *archive, void *field, size_t size) {
  tp_archive_field(archive, field, size, 0);
}

// For fields made only of floats, or only of doubles. One that is not finite loads as 0, so that whatever was saved
// loads.
static inline void tp_archive_floats(tp_archive *archive, void *field, size_t size) {
  tp_archive_field(archive, field, size, sizeof(float));
}
static inline void tp_archive_doubles(tp_archive *archive, void *field, size_t size) {
  tp_archive_field(archive, field, size, sizeof(double));
}

#define TP_ARCHIVE_BYTES(archive, field) tp_archive_bytes(archive, &(field), sizeof(field))
#define TP_ARCHIVE_FLOATS(archive, field) tp_archive_floats(archive, &(field), sizeof(field))
#define TP_ARCHIVE_DOUBLES(archive, field) tp_archive_doubles(archive, &(field), sizeof(field))

// These return the value that was saved or loaded. A number must be below `limit`.
static inline uint32_t tp_archive_number(tp_archive *archive, uint32_t value, uint32_t limit) {
  if (limit <= UINT8_MAX + 1) {
    uint8_t small = (uint8_t)value;
    TP_ARCHIVE_BYTES(archive, small);
    value = small;
  } else {
    TP_ARCHIVE_BYTES(archive, value);
  }
  return !tp_archive_loads(archive) || tp_archive_require(archive, value < limit) ? value : 0;
}

// A count of things must leave at least a byte for each.
static inline uint32_t tp_archive_count(tp_archive *archive, uint32_t count) {
  TP_ARCHIVE_BYTES(archive, count);
  return !tp_archive_loads(archive) || tp_archive_require(archive, count <= archive->remaining) ? count : 0;
}

static inline bool tp_archive_switch(tp_archive *archive, bool value) { return tp_archive_number(archive, value, 2); }
