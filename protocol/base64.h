// Base64 with padding, as in RFC 4648.
#pragma once

#include "protocol/buffer.h"

void tp_base64_encode(tp_buffer *out, const void *data, size_t size);

// Appends the bytes. False if the text is not base64, or if memory runs out, which sets the buffer's `failed`.
bool tp_base64_decode(tp_buffer *out, const char *text, size_t length);
