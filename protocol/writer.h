// Writes MessagePack into a buffer. Check the buffer's `failed` once, when all is written.
#pragma once

#include "protocol/buffer.h"
#include "protocol/value.h"

void tp_write_nil(tp_buffer *out);
void tp_write_boolean(tp_buffer *out, bool boolean);
void tp_write_integer(tp_buffer *out, int64_t integer);
void tp_write_real(tp_buffer *out, double real);
void tp_write_string(tp_buffer *out, const char *string, size_t length);
void tp_write_bytes(tp_buffer *out, const void *bytes, size_t size);

static inline void tp_write_text(tp_buffer *out, const char *text) { tp_write_string(out, text, strlen(text)); }

// Bytes for the caller to fill, at any alignment. NULL when memory runs out.
uint8_t *tp_write_room(tp_buffer *out, size_t size);

// These are followed by `count` values, or by `count` pairs of a key and a value.
void tp_write_list(tp_buffer *out, size_t count);
void tp_write_map(tp_buffer *out, size_t count);

// A list or map whose count is known only at its end: pass what `begin` returned to tp_write_end.
size_t tp_write_begin_list(tp_buffer *out);
size_t tp_write_begin_map(tp_buffer *out);
void tp_write_end(tp_buffer *out, size_t mark, size_t count);

// A list of reals.
void tp_write_reals(tp_buffer *out, const double *reals, size_t count);

// A whole tree; NULL is written as nil.
void tp_write_value(tp_buffer *out, const tp_value *value);

// A key and its value.
void tp_write_boolean_member(tp_buffer *out, const char *key, bool boolean);
void tp_write_integer_member(tp_buffer *out, const char *key, int64_t integer);
void tp_write_real_member(tp_buffer *out, const char *key, double real);
void tp_write_text_member(tp_buffer *out, const char *key, const char *text);
