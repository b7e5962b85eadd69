// Writes the envelopes of replies, requests and notifications.
#include "protocol/rpc.h"

#include "protocol/json.h"
#include "protocol/parse.h"
#include "protocol/writer.h"

#include <inttypes.h>
#include <stdlib.h>

// JSON-RPC's own numbers.
enum {
  PARSE_ERROR = -32700,
  INVALID_REQUEST = -32600,
  METHOD_NOT_FOUND = -32601,
  INVALID_PARAMS = -32602,
  INTERNAL_ERROR = -32603,
  SERVER_ERROR = -32000,
};

static void begin_reply(tp_buffer *out, const tp_rpc_id *id) {
  if (id->json) {
    tp_buffer_append_text(out, "{\"jsonrpc\":\"2.0\",\"id\":");
    if (!id->size) tp_buffer_append_text(out, "null");
  } else {
    tp_write_list(out, 4);
    tp_write_integer(out, TP_RPC_RESPONSE);
    if (!id->size) tp_write_nil(out);
  }
  tp_buffer_append(out, id->text, id->size);
}

void tp_rpc_begin_result(tp_buffer *out, const tp_rpc_id *id) {
  if (id->json) return;
  begin_reply(out, id);
  tp_write_nil(out);
}

static void write_as_json(tp_buffer *out, const tp_buffer *packed) {
  tp_problem problem;
  tp_value *value = packed->failed ? NULL : tp_parse_msgpack(packed->data, packed->size, NULL, &problem);
  tp_json_write(out, value);
  out->failed |= !value;
  free(value);
}

void tp_rpc_end_result(tp_buffer *out, const tp_rpc_id *id) {
  if (!id->json) return;
  tp_buffer packed = *out;
  *out = (tp_buffer){0};
  begin_reply(out, id);
  tp_buffer_append_text(out, ",\"result\":");
  write_as_json(out, &packed);
  tp_buffer_append_text(out, "}");
  tp_buffer_free(&packed);
}

static void write_error(tp_buffer *out, const tp_rpc_id *id, int number, const char *code, const char *message) {
  tp_buffer clean = {0};
  tp_buffer_append_text(&clean, message);
  for (size_t at = 0; (at += tp_utf8_prefix(clean.data + at, clean.size - at)) < clean.size;) clean.data[at] = '?';
  begin_reply(out, id);
  if (id->json) {
    tp_buffer_print(out, ",\"error\":{\"code\":%d,\"message\":", number);
    tp_json_write_string(out, (const char *)clean.data, clean.size);
    tp_buffer_print(out, ",\"data\":{\"code\":\"%s\"}}}", code);
  } else {
    tp_write_list(out, 2);
    tp_write_text(out, code);
    tp_write_string(out, (const char *)clean.data, clean.size);
    tp_write_nil(out);
  }
  tp_buffer_free(&clean);
}

void tp_rpc_write_error(tp_buffer *out, const tp_rpc_id *id, const char *code, const char *message) {
  static const tp_rpc_number numbers[] = {{"invalid_request", INVALID_REQUEST},
                                          {"unknown_method", METHOD_NOT_FOUND},
                                          {"invalid_argument", INVALID_PARAMS},
                                          {"internal", INTERNAL_ERROR}};
  int number = SERVER_ERROR;
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
    if (strcmp(numbers[i].key, code) == 0) number = (int)numbers[i].value;
  write_error(out, id, number, code, message);
}

void tp_rpc_add_details(tp_buffer *out, const tp_rpc_id *id, const uint8_t *members, size_t size, size_t count) {
  if (out->failed) return;
  if (id->json) {
    out->size -= strlen("}}}");
    tp_buffer_append_text(out, ",");
    tp_rpc_write_json_body(out, members, size, count);
    tp_buffer_append_text(out, "}");
  } else {
    out->size--; // the nil
    tp_write_map(out, count);
    tp_buffer_append(out, members, size);
  }
}

void tp_rpc_write_syntax_error(tp_buffer *out, const char *message) {
  write_error(out, &(tp_rpc_id){.json = true}, PARSE_ERROR, "invalid_request", message);
}

void tp_rpc_begin_request(tp_buffer *out, uint32_t id, const char *method) {
  tp_write_list(out, 4);
  tp_write_integer(out, TP_RPC_REQUEST);
  tp_write_integer(out, id);
  tp_write_text(out, method);
  tp_write_list(out, 1);
}

void tp_rpc_begin_notification(tp_buffer *out, const char *method) {
  tp_write_list(out, 3);
  tp_write_integer(out, TP_RPC_NOTIFICATION);
  tp_write_text(out, method);
  tp_write_list(out, 1);
}

void tp_rpc_write_head(tp_buffer *out, bool json, const char *method, const tp_rpc_number *numbers, size_t count,
                       size_t body_count) {
  if (json) {
    tp_buffer_print(out, "{\"jsonrpc\":\"2.0\",\"method\":\"%s\",\"params\":{", method);
    for (size_t i = 0; i < count; i++) tp_buffer_print(out, "\"%s\":%" PRId64 ",", numbers[i].key, numbers[i].value);
    return;
  }
  tp_rpc_begin_notification(out, method);
  tp_write_map(out, count + body_count);
  for (size_t i = 0; i < count; i++) tp_write_integer_member(out, numbers[i].key, numbers[i].value);
}

void tp_rpc_write_json_body(tp_buffer *out, const uint8_t *body, size_t size, size_t body_count) {
  tp_buffer map = {0};
  tp_write_map(&map, body_count);
  tp_buffer_append(&map, body, size);
  size_t start = out->size;
  write_as_json(out, &map);
  tp_buffer_free(&map);
  tp_buffer_append_text(out, "}");
  // The head has opened the map already.
  if (!out->failed) out->data[start] = ' ';
}
