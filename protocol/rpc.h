// The envelopes of MessagePack-RPC and JSON-RPC 2.0.
#pragma once

#include "protocol/buffer.h"
#include "protocol/value.h"

enum { TP_RPC_REQUEST, TP_RPC_RESPONSE, TP_RPC_NOTIFICATION };
enum { TP_RPC_ID_SIZE = 80, TP_RPC_METHOD_SIZE = 64 };

// How to answer a request.
typedef struct tp_rpc_id {
  bool json;
  bool wanted;                  // false for a notification
  uint8_t size;                 // 0 if the request had no usable id
  uint8_t text[TP_RPC_ID_SIZE]; // the id as it is to be written
} tp_rpc_id;

typedef struct tp_rpc_request {
  tp_rpc_id id;
  char method[TP_RPC_METHOD_SIZE]; // cut short if longer
  const uint8_t *arguments;        // a MessagePack map inside the message, not yet parsed
  size_t arguments_size;
} tp_rpc_request;

// Opens a message that tp_scan_advance has found complete. Even on a problem, the id says how to answer.
bool tp_rpc_read(const uint8_t *message, size_t size, tp_rpc_request *request, tp_problem *problem);

// The same for one JSON-RPC request, from what tp_json_request_to_msgpack made of it.
bool tp_rpc_read_json(const uint8_t *message, size_t size, tp_rpc_request *request, tp_problem *problem);

// The id of a MessagePack request of which only the start is known.
tp_rpc_id tp_rpc_peek_id(const uint8_t *data, size_t size);

// Replies are written in MessagePack: this, and then the result.
void tp_rpc_begin_result(tp_buffer *out, const tp_rpc_id *id);

// Then this, which puts the reply into JSON if the request was.
void tp_rpc_end_result(tp_buffer *out, const tp_rpc_id *id);

// `code` is one of the protocol's, such as "not_found". Bytes of the message that are not UTF-8 become '?'.
void tp_rpc_write_error(tp_buffer *out, const tp_rpc_id *id, const char *code, const char *message);

// Adds `count` members, given in MessagePack, to the error that `out` ends with. They stand in a MessagePack reply's
// result, so that its error stays a pair, and in a JSON error's `data`.
void tp_rpc_add_details(tp_buffer *out, const tp_rpc_id *id, const uint8_t *members, size_t size, size_t count);

// For text that is not JSON at all, which has a number of its own in JSON-RPC.
void tp_rpc_write_syntax_error(tp_buffer *out, const char *message);

// A request or a MessagePack notification, up to its map of arguments.
void tp_rpc_begin_request(tp_buffer *out, uint32_t id, const char *method);
void tp_rpc_begin_notification(tp_buffer *out, const char *method);

// A notification in two parts, so that many can share the second. The head holds the first members, all integers; the
// body holds `body_count` more, at least one.
typedef struct tp_rpc_number {
  const char *key;
  int64_t value;
} tp_rpc_number;

void tp_rpc_write_head(tp_buffer *out, bool json, const char *method, const tp_rpc_number *numbers, size_t count,
                       size_t body_count);

// Makes a JSON body from a MessagePack one, which is just its keys and values.
void tp_rpc_write_json_body(tp_buffer *out, const uint8_t *body, size_t size, size_t body_count);
