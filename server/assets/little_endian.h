// The numbers of binary file formats, at any alignment.
#pragma once

#include "protocol/buffer.h"

static inline uint32_t tp_load_uint32(const uint8_t *bytes) {
  return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

static inline float tp_load_float(const uint8_t *bytes) {
  uint32_t bits = tp_load_uint32(bytes);
  float real;
  memcpy(&real, &bits, sizeof real);
  return real;
}

static inline void tp_append_uint32(tp_buffer *out, uint32_t number) {
  tp_buffer_append(
      out, (uint8_t[]){(uint8_t)number, (uint8_t)(number >> 8), (uint8_t)(number >> 16), (uint8_t)(number >> 24)}, 4);
}

static inline void tp_append_floats(tp_buffer *out, const float *reals, size_t count) {
  for (size_t i = 0; i < count; i++) {
    uint32_t bits;
    memcpy(&bits, &reals[i], sizeof bits);
    tp_append_uint32(out, bits);
  }
}
