// Writes values as JSON.
#include "protocol/json.h"

#include "protocol/base64.h"

#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

enum { COMPACT = -1, NUMBER_SIZE = 32 };

void tp_json_write_string(tp_buffer *out, const char *string, size_t length) {
  tp_buffer_append_text(out, "\"");
  size_t plain = 0;
  for (size_t i = 0; i < length; i++) {
    uint8_t c = (uint8_t)string[i];
    if (c >= ' ' && c != '"' && c != '\\') continue;
    tp_buffer_append(out, string + plain, i - plain);
    plain = i + 1;
    if (c >= ' ' || c == '\n')
      tp_buffer_print(out, "\\%c", c == '\n' ? 'n' : c);
    else
      tp_buffer_print(out, "\\u%04x", c);
  }
  tp_buffer_append(out, string + plain, length - plain);
  tp_buffer_append_text(out, "\"");
}

void tp_json_write_real(tp_buffer *out, double real) {
  // A program that links the client may have chosen a locale with decimal commas.
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  out->failed |= !plain;
  if (!plain) return;
  locale_t chosen = uselocale(plain);
  char text[NUMBER_SIZE];
  (void)snprintf(text, sizeof text, "%.15g", real);
  if (strtod(text, NULL) != real) (void)snprintf(text, sizeof text, "%.17g", real);
  uselocale(chosen);
  freelocale(plain);
  tp_buffer_append_text(out, text);
}

static bool is_nested(const tp_value *value) { return value->type == TP_VALUE_LIST || value->type == TP_VALUE_MAP; }

static bool takes_lines(const tp_value *value) {
  if (value->type == TP_VALUE_MAP) return value->count > 0;
  for (uint32_t i = 0; i < value->count; i++)
    if (is_nested(&value->items[i])) return true;
  return false;
}

static void write_value(tp_buffer *out, const tp_value *value, int indent);

static void write_children(tp_buffer *out, const tp_value *value, int indent) {
  bool is_map = value->type == TP_VALUE_MAP, pretty = indent != COMPACT, lines = pretty && takes_lines(value);
  tp_buffer_append_text(out, is_map ? "{" : "[");
  for (uint32_t i = 0; i < value->count; i++) {
    if (i) tp_buffer_append_text(out, pretty && !lines ? ", " : ",");
    if (lines) tp_buffer_print(out, "\n%*s", indent + 2, "");
    if (is_map) {
      tp_json_write_string(out, value->members[i].key, strlen(value->members[i].key));
      tp_buffer_append_text(out, pretty ? ": " : ":");
    }
    write_value(out, is_map ? &value->members[i].value : &value->items[i], pretty ? indent + 2 : COMPACT);
  }
  if (lines) tp_buffer_print(out, "\n%*s", indent, "");
  tp_buffer_append_text(out, is_map ? "}" : "]");
}

static void write_value(tp_buffer *out, const tp_value *value, int indent) {
  switch (value ? value->type : TP_VALUE_NIL) {
  case TP_VALUE_NIL: tp_buffer_append_text(out, "null"); break;
  case TP_VALUE_BOOLEAN: tp_buffer_append_text(out, value->boolean ? "true" : "false"); break;
  case TP_VALUE_INTEGER: tp_buffer_print(out, "%" PRId64, value->integer); break;
  case TP_VALUE_REAL: tp_json_write_real(out, value->real); break;
  case TP_VALUE_STRING: tp_json_write_string(out, value->string, value->count); break;
  case TP_VALUE_BYTES:
    tp_buffer_append_text(out, "{\"base64\":\"");
    tp_base64_encode(out, value->bytes, value->count);
    tp_buffer_append_text(out, "\"}");
    break;
  case TP_VALUE_LIST:
  case TP_VALUE_MAP: write_children(out, value, indent); break;
  }
}

void tp_json_write(tp_buffer *out, const tp_value *value) { write_value(out, value, COMPACT); }
void tp_json_write_pretty(tp_buffer *out, const tp_value *value) { write_value(out, value, 0); }
