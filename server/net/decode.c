#include "server/net/decode.h"

#include "protocol/json.h"
#include "protocol/parse.h"
#include "protocol/scan.h"
#include "server/host/invitations.h"
#include "server/methods/table.h"
#include "server/schema/suggest.h"

enum { MAX_BATCH = 1024 };

void tp_request_reject(tp_request *request, const tp_problem *problem, size_t limit) {
  if (!problem->too_large)
    tp_request_fail(request, "invalid_request", "%s", problem->message);
  else if (limit == TP_GREETING_SIZE)
    tp_request_fail(request, "too_large", "%s, the limit until server.hello has presented a token", problem->message);
  else if (limit == TP_PLAYER_MESSAGE_SIZE)
    tp_request_fail(request, "too_large", "%s; --max-message sets the size, and a player's is at most 64 KiB",
                    problem->message);
  else
    tp_request_fail(request, "too_large", "%s; --max-message sets the size, and a value for each 16 bytes of it",
                    problem->message);
}

static tp_request *keep_request(tp_request *request, tp_decoded *decoded) {
  if (request) tp_messages_push(&decoded->requests, &request->message);
  decoded->failed |= !request;
  return request;
}

static tp_request *add_request(tp_peer *peer, const tp_rpc_id *id, tp_decoded *decoded) {
  return keep_request(tp_request_create(peer, id), decoded);
}

static void refuse_method(tp_request *request, const char *name) {
  tp_suggestion suggestion = {.given = name, .length = strlen(name)};
  size_t count = 0;
  const tp_method *const *methods = tp_methods(&count);
  for (size_t i = 0; i < count; i++) tp_suggestion_offer(&suggestion, methods[i]->name);
  tp_request_fail(request, "unknown_method", "unknown method \"%s\"%s", name, tp_suggestion_text(&suggestion));
}

static void decode_one(tp_peer *peer, bool json, const uint8_t *data, size_t size, tp_decoded *decoded) {
  tp_rpc_request envelope;
  tp_problem problem;
  bool opened = (json ? tp_rpc_read_json : tp_rpc_read)(data, size, &envelope, &problem);
  const tp_method *method = opened ? tp_method_find(envelope.method) : NULL;
  size_t bytes = method ? tp_parsed_size(envelope.arguments, envelope.arguments_size) : 0;
  tp_request *request = keep_request(tp_request_create_with_room(peer, &envelope.id, bytes), decoded);
  if (!request || request->answered) return;
  request->method = method;
  if (!opened)
    tp_request_fail(request, "invalid_request", "%s", problem.message);
  else if (!method)
    refuse_method(request, envelope.method);
  else if (!tp_parse_into(request->arguments, envelope.arguments, envelope.arguments_size, &problem))
    tp_request_fail(request, problem.too_large ? "too_large" : "invalid_argument", "%s", problem.message);
}

static void decode_batch(tp_peer *peer, const tp_buffer *list, const tp_token *head, tp_decoded *decoded) {
  if (head->children > MAX_BATCH) {
    tp_request *request = add_request(peer, &(tp_rpc_id){.json = true, .wanted = true}, decoded);
    if (request) tp_request_fail(request, "too_large", "a batch may hold %d requests", MAX_BATCH);
    return;
  }
  decoded->is_batch = true;
  tp_scan scan;
  tp_problem problem;
  for (size_t at = head->head; at < list->size; at += scan.size) {
    tp_scan_reset(&scan);
    tp_scan_advance(&scan, list->data + at, list->size - at, &tp_no_limits, &problem);
    decode_one(peer, true, list->data + at, scan.size, decoded);
  }
}

static void decode_json(tp_peer *peer, const uint8_t *text, size_t size, size_t limit, tp_decoded *decoded) {
  tp_parse_limits limits = tp_message_limits(limit);
  tp_buffer packed = {0};
  tp_problem problem;
  tp_token head = {0};
  if (tp_json_request_to_msgpack(&packed, text, size, &limits, &problem)) {
    tp_token_read(packed.data, packed.size, &head);
    if (head.type == TP_VALUE_LIST && head.children)
      decode_batch(peer, &packed, &head, decoded);
    else
      decode_one(peer, true, packed.data, packed.size, decoded);
  } else {
    tp_request *request = add_request(peer, &(tp_rpc_id){.json = true, .wanted = true}, decoded);
    if (request) tp_request_reject(request, &problem, limit);
    if (request && !problem.too_large) {
      request->message.text.size = 0;
      tp_rpc_write_syntax_error(&request->message.text, problem.message);
    }
  }
  tp_buffer_free(&packed);
}

void tp_decode(tp_peer *peer, tp_format format, const uint8_t *data, size_t size, size_t limit, tp_decoded *decoded) {
  tp_parse_limits limits = tp_message_limits(limit);
  tp_problem problem;
  if (format == TP_FORMAT_JSON) {
    decode_json(peer, data, size, limit, decoded);
  } else if (format == TP_FORMAT_SCANNED || tp_scan_whole(data, size, &limits, &problem)) {
    decode_one(peer, false, data, size, decoded);
  } else {
    tp_rpc_id id = tp_rpc_peek_id(data, size);
    tp_request *request = add_request(peer, &id, decoded);
    if (request) tp_request_reject(request, &problem, limit);
  }
}
