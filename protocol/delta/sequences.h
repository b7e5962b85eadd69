// The entropy coding of a frame: sequences of integers, in three sections. Prefixes and suffixes lie apart so that a
// decoder can read a whole sequence with array operations.
#pragma once

#include "protocol/buffer.h"

typedef struct tp_bit_writer {
  tp_buffer bytes;
  uint64_t pending;
  uint32_t pending_count;
} tp_bit_writer;

// Start it zeroed.
typedef struct tp_sections_writer {
  tp_buffer head;
  tp_bit_writer prefixes, suffixes;
} tp_sections_writer;

void tp_put_count(tp_buffer *out, uint32_t count);
void tp_put_name(tp_buffer *out, const char *name);

// Overwrites the integers.
void tp_put_sequence(tp_sections_writer *writer, int32_t *integers, uint32_t count);

// Appends the frame, and frees the writer.
void tp_sections_finish(tp_sections_writer *writer, tp_buffer *out);

typedef struct tp_bit_reader {
  const uint8_t *bytes;
  size_t size, position; // in bytes, and in bits
} tp_bit_reader;

// Reading past an end, or anything ill-formed, sets `failed` and gives zeros.
typedef struct tp_sections_reader {
  const uint8_t *head, *head_end;
  tp_bit_reader prefixes, suffixes;
  bool failed;
} tp_sections_reader;

tp_sections_reader tp_sections_open(const uint8_t *data, size_t size);
uint32_t tp_take_count(tp_sections_reader *reader);

// NULL on a failure.
const uint8_t *tp_take_bytes(tp_sections_reader *reader, size_t size);

void tp_take_sequence(tp_sections_reader *reader, int32_t *integers, uint32_t count);

// Whether all was read, and nothing is left over.
bool tp_sections_close(const tp_sections_reader *reader);
