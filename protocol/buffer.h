// A growing run of bytes that remembers a failed allocation, so that a writer checks once, at the end.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// Start it zeroed. To take back what was written, lower `size`.
typedef struct tp_buffer {
  uint8_t *data; // from malloc
  size_t size, capacity;
  bool failed; // memory ran out, and the contents are incomplete
} tp_buffer;

// Makes room for `extra` more bytes. False, with `failed` set, when memory runs out.
bool tp_buffer_reserve(tp_buffer *buffer, size_t extra);

// Adds `size` bytes for the caller to fill. NULL when memory runs out.
static inline uint8_t *tp_buffer_extend(tp_buffer *buffer, size_t size) {
  if (size >= buffer->capacity - buffer->size && !tp_buffer_reserve(buffer, size)) return NULL;
  buffer->size += size;
  return buffer->data + buffer->size - size;
}

static inline void tp_buffer_append(tp_buffer *buffer, const void *data, size_t size) {
  uint8_t *room = tp_buffer_extend(buffer, size);
  if (room && size) memcpy(room, data, size);
}

static inline void tp_buffer_append_text(tp_buffer *buffer, const char *text) {
  tp_buffer_append(buffer, text, strlen(text));
}

void tp_buffer_print(tp_buffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));

// The contents as a C string, whose terminator is not counted in `size`. NULL if the buffer has failed.
const char *tp_buffer_text(tp_buffer *buffer);

// Drops the first `size` bytes.
void tp_buffer_consume(tp_buffer *buffer, size_t size);

// Leaves the buffer zeroed.
void tp_buffer_free(tp_buffer *buffer);
