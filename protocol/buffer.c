#include "protocol/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIRST_CAPACITY = 128 };

// One byte always stays spare, for a terminator.
bool tp_buffer_reserve(tp_buffer *buffer, size_t extra) {
  if (extra < buffer->capacity - buffer->size) return true;
  if (buffer->failed || extra > SIZE_MAX / 4 - buffer->size) {
    buffer->failed = true;
    return false;
  }
  size_t capacity = buffer->capacity ? buffer->capacity * 2 : FIRST_CAPACITY;
  if (capacity <= buffer->size + extra) capacity = buffer->size + extra + FIRST_CAPACITY;
  uint8_t *data = realloc(buffer->data, capacity);
  if (!data) {
    buffer->failed = true;
    return false;
  }
  buffer->data = data;
  buffer->capacity = capacity;
  return true;
}

void tp_buffer_print(tp_buffer *buffer, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);
  char *room = length < 0 ? NULL : (char *)tp_buffer_extend(buffer, (size_t)length);
  if (!room) return;
  va_start(arguments, format);
  (void)vsnprintf(room, (size_t)length + 1, format, arguments);
  va_end(arguments);
}

const char *tp_buffer_text(tp_buffer *buffer) {
  if (buffer->failed || !tp_buffer_reserve(buffer, 0)) return NULL;
  buffer->data[buffer->size] = 0;
  return (const char *)buffer->data;
}

void tp_buffer_consume(tp_buffer *buffer, size_t size) {
  buffer->size -= size;
  if (size && buffer->size) memmove(buffer->data, buffer->data + size, buffer->size);
}

void tp_buffer_free(tp_buffer *buffer) {
  free(buffer->data);
  *buffer = (tp_buffer){0};
}
