#include "protocol/base64.h"

#include <limits.h>
#include <openssl/evp.h>

void tp_base64_encode(tp_buffer *out, const void *data, size_t size) {
  if (size > INT_MAX / 2) out->failed = true;
  // OpenSSL's terminator goes into the byte that a buffer keeps spare.
  uint8_t *room = out->failed ? NULL : tp_buffer_extend(out, (size + 2) / 3 * 4);
  if (room) EVP_EncodeBlock(room, data, (int)size);
}

static bool is_digit(char c) {
  return (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '+' || c == '/';
}

// OpenSSL lets spaces and misplaced padding pass, and counts padding as zero bytes.
bool tp_base64_decode(tp_buffer *out, const char *text, size_t length) {
  if (length % 4 || length > INT_MAX) return false;
  size_t padding = 0;
  while (padding < 2 && padding < length && text[length - 1 - padding] == '=') padding++;
  for (size_t i = 0; i < length - padding; i++)
    if (!is_digit(text[i])) return false;
  uint8_t *room = tp_buffer_extend(out, length / 4 * 3);
  if (!room || (length && EVP_DecodeBlock(room, (const uint8_t *)text, (int)length) < 0)) return false;
  out->size -= padding;
  return true;
}
