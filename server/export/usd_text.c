#include "server/export/usd_text.h"

#include "server/assets/material.h"

#include <ctype.h>

// digits / 10^decimals, without the zeros that would end it.
static void append_decimal(tp_buffer *out, bool negative, uint64_t digits, int decimals) {
  char text[32], *at = text + sizeof text;
  for (; decimals && digits % 10 == 0; decimals--) digits /= 10;
  for (int place = 0; digits || place <= decimals; place++, digits /= 10) {
    if (place && place == decimals) *--at = '.';
    *--at = (char)('0' + digits % 10);
  }
  if (negative) *--at = '-';
  tp_buffer_append(out, at, (size_t)(text + sizeof text - at));
}

// A long cloth is mostly numbers, and printf takes five times as long over each. The digits and the power of ten are
// both exact as doubles, so their quotient is what a reader makes of the text.
void tp_usd_float(tp_buffer *out, float number) {
  static const double powers[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  double size = fabsf(number);
  for (int decimals = 0; size < 1e9 && decimals < (int)TP_COUNT(powers); decimals++) {
    if (size > 0 && size * powers[decimals] < 1e6) continue;
    uint64_t digits = (uint64_t)(size * powers[decimals] + 0.5);
    if ((float)((double)digits / powers[decimals]) != size) continue;
    append_decimal(out, number < 0, digits, decimals);
    return;
  }
  tp_buffer_print(out, "%.9g", number);
}

void tp_usd_tuple(tp_buffer *out, const float *numbers, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    tp_buffer_append(out, i ? "," : "(", 1);
    tp_usd_float(out, numbers[i]);
  }
  tp_buffer_append(out, ")", 1);
}

void tp_usd_tuples(tp_buffer *out, const float *numbers, size_t count, uint32_t width) {
  tp_buffer_append(out, "[", 1);
  for (size_t i = 0; i < count; i++) {
    if (i) tp_buffer_append(out, ",", 1);
    tp_usd_tuple(out, numbers + i * width, width);
  }
  tp_buffer_append(out, "]", 1);
}

void tp_usd_indices(tp_buffer *out, const uint32_t *indices, size_t count) {
  tp_buffer_append(out, "[", 1);
  for (size_t i = 0; i < count; i++) {
    if (i) tp_buffer_append(out, ",", 1);
    append_decimal(out, false, indices[i], 0);
  }
  tp_buffer_append(out, "]", 1);
}

void tp_usd_color(tp_buffer *out, tp_dvec3 srgb) {
  tp_usd_tuple(out, (float[]){(float)tp_to_linear(srgb.x), (float)tp_to_linear(srgb.y), (float)tp_to_linear(srgb.z)},
               3);
}

// Names hold no control characters.
void tp_usd_string(tp_buffer *out, const char *text) {
  tp_buffer_append(out, "\"", 1);
  for (; *text; text++) {
    if (*text == '"' || *text == '\\') tp_buffer_append(out, "\\", 1);
    tp_buffer_append(out, text, 1);
  }
  tp_buffer_append(out, "\"", 1);
}

const char *tp_usd_identifier(tp_name_set *names, uint64_t scope, const char *text, size_t length, const char *ending) {
  char stem[TP_NAME_STEM + 2];
  size_t size = 0;
  if (!length || isdigit((unsigned char)*text)) stem[size++] = '_';
  for (size_t i = 0; i < length && size < TP_NAME_STEM; i++) {
    unsigned char byte = (unsigned char)text[i];
    if ((byte & 0xC0) != 0x80) stem[size++] = byte < 0x80 && isalnum(byte) ? text[i] : '_';
  }
  stem[size] = 0;
  return tp_name_set_add(names, scope, stem, ending);
}
