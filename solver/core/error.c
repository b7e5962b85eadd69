#include "solver/core/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A message that was cut to fit must not end inside a UTF-8 sequence.
static void drop_cut_character(char *text) {
  size_t length = strlen(text);
  if (length < TP_MESSAGE_SIZE - 1) return;
  while (length > 0 && ((unsigned char)text[length - 1] & 0xC0) == 0x80) length--;
  if (length > 0 && (unsigned char)text[length - 1] >= 0xC0) length--;
  text[length] = 0;
}

static void print_list(char *out, const char *format, va_list arguments) {
  if (vsnprintf(out, TP_MESSAGE_SIZE, format, arguments) < 0) out[0] = 0;
  drop_cut_character(out);
}

TP_PRINTF(2) static void print(char *out, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_list(out, format, arguments);
  va_end(arguments);
}

void tp_error_set(tp_error *error, tp_error_code code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  print_list(error->message, format, arguments);
  va_end(arguments);
  error->code = code;
}

void tp_warn(tp_error *error, const char *format, ...) {
  char *text = error->warning_count < TP_MAX_WARNINGS ? malloc(TP_MESSAGE_SIZE) : NULL;
  if (!text) {
    error->warnings_dropped++;
    return;
  }
  va_list arguments;
  va_start(arguments, format);
  print_list(text, format, arguments);
  va_end(arguments);
  error->warnings[error->warning_count++] = text;
}

static void prefix(char *text, const char *place) {
  char joined[TP_MESSAGE_SIZE];
  print(joined, "%s: %s", place, text);
  memcpy(text, joined, strlen(joined) + 1);
}

void tp_error_locate(tp_error *error, uint32_t first_warning, const char *format, ...) {
  if (error->code == TP_ERROR_NONE && first_warning >= error->warning_count) return;
  char place[TP_MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  print_list(place, format, arguments);
  va_end(arguments);
  if (error->code != TP_ERROR_NONE) prefix(error->message, place);
  for (uint32_t i = first_warning; i < error->warning_count; i++) prefix(error->warnings[i], place);
}

void tp_error_clear(tp_error *error) {
  for (uint32_t i = 0; i < error->warning_count; i++) free(error->warnings[i]);
  error->code = TP_ERROR_NONE;
  error->message[0] = 0;
  error->warning_count = error->warnings_dropped = 0;
}
