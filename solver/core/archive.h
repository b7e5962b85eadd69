// Exact state as bytes. One function both saves and loads a thing, by passing each of its fields through an archive.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Start one zeroed to save. What is loaded is input like any other, so every field goes through a call that checks it.
// After a failure the calls do nothing more, and loaded fields are 0.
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

// For fields without padding in which any bits are safe.
void tp_archive_bytes(tp_archive *archive, void *field, size_t size);

// For fields made only of floats, or only of doubles, which must be finite.
void tp_archive_floats(tp_archive *archive, void *field, size_t size);
void tp_archive_doubles(tp_archive *archive, void *field, size_t size);

#define TP_ARCHIVE_BYTES(archive, field) tp_archive_bytes(archive, &(field), sizeof(field))
#define TP_ARCHIVE_FLOATS(archive, field) tp_archive_floats(archive, &(field), sizeof(field))
#define TP_ARCHIVE_DOUBLES(archive, field) tp_archive_doubles(archive, &(field), sizeof(field))

// These return the value that was saved or loaded. A number must be below `limit`; a count of things must leave at
// least a byte for each.
uint32_t tp_archive_number(tp_archive *archive, uint32_t value, uint32_t limit);
uint32_t tp_archive_count(tp_archive *archive, uint32_t count);
bool tp_archive_switch(tp_archive *archive, bool value);
