// Frames, each after two bytes that hold its size and whether it is a key, must be refused or else leave a state that
// its own key frame restores.
#include "protocol/delta/delta.h"
#include "tests/fuzz/target.h"

enum { MAX_ELEMENTS = 200, KEY_BIT = 0x80 };

static void compare(const tp_delta *delta, const tp_delta *other) {
  if (delta->object_count != other->object_count) abort();
  for (uint32_t i = 0; i < delta->object_count; i++) {
    for (uint32_t c = 0; c < delta->channel_count; c++) {
      double values[2][MAX_ELEMENTS * TP_DELTA_MAX_WIDTH];
      if (!(delta->objects[i].channels >> c & 1)) continue;
      tp_delta_read(delta, &delta->objects[i], c, values[0]);
      tp_delta_read(other, &other->objects[i], c, values[1]);
      size_t size = sizeof(double) * delta->objects[i].count * delta->channels[c].width;
      if (memcmp((const uint8_t *)values[0], (const uint8_t *)values[1], size) != 0) abort();
    }
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  tp_delta delta = {0}, copy = {0};
  tp_buffer key = {0};
  tp_problem problem;
  for (size_t at = 2, length = 0; at <= size; at += length + 2) {
    length = (size_t)(data[at - 2] & ~KEY_BIT) << 8 | data[at - 1];
    if (length > size - at) length = size - at;
    tp_delta_decode(&delta, data[at - 2] & KEY_BIT, data + at, length, MAX_ELEMENTS, &problem);
  }
  tp_delta_write_key(&delta, &key);
  if (!tp_delta_decode(&copy, true, key.data, key.size, MAX_ELEMENTS, &problem)) abort();
  compare(&delta, &copy);
  tp_buffer_free(&key);
  tp_delta_free(&copy);
  tp_delta_free(&delta);
  return 0;
}
