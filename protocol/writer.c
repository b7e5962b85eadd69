#include "protocol/writer.h"

#include <msgpack.h>

enum { LIST_32 = 0xdd, MAP_32 = 0xdf, LONG_HEAD = 5 };

static inline int append(void *out, const char *data, size_t size) {
  tp_buffer_append(out, data, size);
  return 0;
}

#define PACKER(out) (&(msgpack_packer){out, append})

// MessagePack has no room for longer lengths.
static bool fits(tp_buffer *out, size_t count) {
  if (count > UINT32_MAX) out->failed = true;
  return count <= UINT32_MAX;
}

void tp_write_nil(tp_buffer *out) { msgpack_pack_nil(PACKER(out)); }
void tp_write_integer(tp_buffer *out, int64_t integer) { msgpack_pack_int64(PACKER(out), integer); }
void tp_write_real(tp_buffer *out, double real) { msgpack_pack_double(PACKER(out), real); }

void tp_write_boolean(tp_buffer *out, bool boolean) {
  if (boolean)
    msgpack_pack_true(PACKER(out));
  else
    msgpack_pack_false(PACKER(out));
}

void tp_write_string(tp_buffer *out, const char *string, size_t length) {
  if (!fits(out, length)) return;
  msgpack_pack_str(PACKER(out), length);
  tp_buffer_append(out, string, length);
}

uint8_t *tp_write_room(tp_buffer *out, size_t size) {
  if (!fits(out, size)) return NULL;
  msgpack_pack_bin(PACKER(out), size);
  return tp_buffer_extend(out, size);
}

void tp_write_bytes(tp_buffer *out, const void *bytes, size_t size) {
  uint8_t *room = tp_write_room(out, size);
  if (room && size) memcpy(room, bytes, size);
}

void tp_write_list(tp_buffer *out, size_t count) {
  if (fits(out, count)) msgpack_pack_array(PACKER(out), count);
}

void tp_write_map(tp_buffer *out, size_t count) {
  if (fits(out, count)) msgpack_pack_map(PACKER(out), count);
}

static size_t begin(tp_buffer *out, uint8_t tag) {
  size_t mark = out->size;
  tp_buffer_append(out, (uint8_t[LONG_HEAD]){tag}, LONG_HEAD);
  return mark;
}

size_t tp_write_begin_list(tp_buffer *out) { return begin(out, LIST_32); }
size_t tp_write_begin_map(tp_buffer *out) { return begin(out, MAP_32); }

void tp_write_end(tp_buffer *out, size_t mark, size_t count) {
  if (!fits(out, count) || out->failed) return;
  for (size_t i = 1; i < LONG_HEAD; i++) out->data[mark + i] = (uint8_t)(count >> 8 * (LONG_HEAD - 1 - i));
}

void tp_write_reals(tp_buffer *out, const double *reals, size_t count) {
  tp_write_list(out, count);
  for (size_t i = 0; i < count; i++) msgpack_pack_double(PACKER(out), reals[i]);
}

void tp_write_value(tp_buffer *out, const tp_value *value) {
  switch (value ? value->type : TP_VALUE_NIL) {
  case TP_VALUE_NIL: tp_write_nil(out); break;
  case TP_VALUE_BOOLEAN: tp_write_boolean(out, value->boolean); break;
  case TP_VALUE_INTEGER: tp_write_integer(out, value->integer); break;
  case TP_VALUE_REAL: tp_write_real(out, value->real); break;
  case TP_VALUE_STRING: tp_write_string(out, value->string, value->count); break;
  case TP_VALUE_BYTES: tp_write_bytes(out, value->bytes, value->count); break;
  case TP_VALUE_LIST:
    tp_write_list(out, value->count);
    for (uint32_t i = 0; i < value->count; i++) tp_write_value(out, &value->items[i]);
    break;
  case TP_VALUE_MAP:
    tp_write_map(out, value->count);
    for (uint32_t i = 0; i < value->count; i++) {
      tp_write_text(out, value->members[i].key);
      tp_write_value(out, &value->members[i].value);
    }
    break;
  }
}

void tp_write_boolean_member(tp_buffer *out, const char *key, bool boolean) {
  tp_write_text(out, key);
  tp_write_boolean(out, boolean);
}

void tp_write_integer_member(tp_buffer *out, const char *key, int64_t integer) {
  tp_write_text(out, key);
  tp_write_integer(out, integer);
}

void tp_write_real_member(tp_buffer *out, const char *key, double real) {
  tp_write_text(out, key);
  tp_write_real(out, real);
}

void tp_write_text_member(tp_buffer *out, const char *key, const char *text) {
  tp_write_text(out, key);
  tp_write_text(out, text);
}
