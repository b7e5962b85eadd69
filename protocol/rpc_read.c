// Opens the envelope of a request.
#include "protocol/rpc.h"

#include "protocol/json.h"
#include "protocol/parse.h"
#include "protocol/scan.h"

#include <stdlib.h>

// One value of a message that is known to be complete.
typedef struct part {
  const uint8_t *start, *end;
  tp_token token;
} part;

static inline part part_at(const uint8_t *start, const uint8_t *limit) {
  part value = {start, start, {0}};
  for (uint64_t left = 1; left; left--) {
    tp_token token = {0};
    tp_token_read(value.end, (size_t)(limit - value.end), &token);
    if (value.end == start) value.token = token;
    value.end += token.head + token.payload;
    left += token.children;
  }
  return value;
}

// Without a walk through its children, for a value that ends where the message does.
static inline part last_part(const uint8_t *start, const uint8_t *limit) {
  part value = {start, limit, {0}};
  tp_token_read(start, (size_t)(limit - start), &value.token);
  return value;
}

static bool is_text(const part *value, const char *text) {
  return value->token.type == TP_VALUE_STRING && value->token.payload == strlen(text) &&
         memcmp(value->start + value->token.head, text, value->token.payload) == 0;
}

// The value of an integer from 0 to 127 in any of its encodings; otherwise -1.
static int small_integer(const part *value) {
  if (value->token.type != TP_VALUE_INTEGER || value->end[-1] > INT8_MAX) return -1;
  for (const uint8_t *at = value->start + 1; at < value->end - 1; at++)
    if (*at) return -1;
  return value->end[-1];
}

static bool read_method(const part *name, tp_rpc_request *request, tp_problem *problem) {
  if (name->token.type != TP_VALUE_STRING && name->token.type != TP_VALUE_BYTES)
    return tp_malformed(problem, "the method must be a string");
  size_t length = name->token.payload < TP_RPC_METHOD_SIZE ? name->token.payload : TP_RPC_METHOD_SIZE - 1;
  const uint8_t *text = name->start + name->token.head;
  for (size_t i = 0; i < length; i++) request->method[i] = (char)(text[i] < ' ' ? '?' : text[i]);
  request->method[length] = 0;
  return true;
}

static inline bool read_arguments(part given, tp_rpc_request *request, tp_problem *problem) {
  static const uint8_t empty_map = 0x80, nil = 0xc0;
  bool is_list = given.token.type == TP_VALUE_LIST;
  if (is_list && given.token.children == 1) given = last_part(given.start + given.token.head, given.end);
  if (!given.start || *given.start == nil || (given.token.type == TP_VALUE_LIST && !given.token.children))
    given = last_part(&empty_map, &empty_map + 1);
  request->arguments = given.start;
  request->arguments_size = (size_t)(given.end - given.start);
  return given.token.type == TP_VALUE_MAP ||
         tp_malformed(problem, "the arguments must be one map of names and values, alone or in a list");
}

tp_rpc_id tp_rpc_peek_id(const uint8_t *data, size_t size) {
  tp_rpc_id id = {.wanted = true};
  part value = {data, data, {0}};
  for (int i = 0; i < 3; i++) {
    size_t left = size - (size_t)(value.end - data);
    value.start = value.end;
    if (tp_token_read(value.start, left, &value.token) != TP_COMPLETE) return id;
    if (value.token.type != (i ? TP_VALUE_INTEGER : TP_VALUE_LIST) || value.token.head + value.token.payload > left)
      return id;
    value.end += value.token.head + value.token.payload;
    if ((i == 0 && value.token.children < 2) || (i == 1 && small_integer(&value) != TP_RPC_REQUEST)) return id;
  }
  id.size = (uint8_t)(value.end - value.start);
  memcpy(id.text, value.start, id.size);
  return id;
}

bool tp_rpc_read(const uint8_t *message, size_t size, tp_rpc_request *request, tp_problem *problem) {
  static const char form[] = "a message must be [0, id, method, [arguments]] or [2, method, [arguments]]";
  const uint8_t *end = message + size;
  request->id = tp_rpc_peek_id(message, size);
  part list = last_part(message, end);
  if (list.token.type != TP_VALUE_LIST || list.token.children < 3) return tp_malformed(problem, form);
  part before = part_at(message + list.token.head, end);
  int kind = small_integer(&before);
  if (kind == TP_RPC_REQUEST && list.token.children == 4) {
    if (!request->id.size) return tp_malformed(problem, "a request's id must be an integer");
    before.end += request->id.size;
  } else if (kind == TP_RPC_NOTIFICATION && list.token.children == 3) {
    request->id.wanted = false;
  } else {
    return tp_malformed(problem, form);
  }
  part name = part_at(before.end, end);
  return read_method(&name, request, problem) && read_arguments(last_part(name.end, end), request, problem);
}

static bool read_json_id(const part *given, tp_rpc_id *id, tp_problem *problem) {
  if (given->token.type == TP_VALUE_NIL && given->token.payload) { // the digits of a large integer
    const uint8_t *digits = given->start + 3;
    id->size = (uint8_t)(given->end - digits);
    memcpy(id->text, digits, id->size);
    return true;
  }
  tp_buffer text = {0};
  size_t size = (size_t)(given->end - given->start);
  tp_value *value = size < TP_RPC_ID_SIZE ? tp_parse_msgpack(given->start, size, NULL, problem) : NULL;
  bool usable = value && value->type <= TP_VALUE_STRING && value->type != TP_VALUE_BOOLEAN;
  if (usable) tp_json_write(&text, value);
  if (usable && !text.failed && text.size <= TP_RPC_ID_SIZE) {
    id->size = (uint8_t)text.size;
    memcpy(id->text, text.data, text.size);
  }
  free(value);
  tp_buffer_free(&text);
  return id->size || tp_malformed(problem, "\"id\" must be a number, or a string of at most 72 bytes");
}

bool tp_rpc_read_json(const uint8_t *message, size_t size, tp_rpc_request *request, tp_problem *problem) {
  enum { VERSION, ID, METHOD, PARAMS, MEMBER_COUNT };
  static const char *const keys[MEMBER_COUNT] = {"jsonrpc", "id", "method", "params"};
  const uint8_t *end = message + size;
  request->id = (tp_rpc_id){.json = true, .wanted = true};
  part map = last_part(message, end), members[MEMBER_COUNT] = {0};
  if (map.token.type != TP_VALUE_MAP)
    return tp_malformed(problem,
                        "a request must be {\"jsonrpc\": \"2.0\", \"id\": ..., \"method\": ..., \"params\": {...}}");
  bool stray = false;
  for (const uint8_t *at = message + map.token.head; at < end;) {
    part key = part_at(at, end), value = part_at(key.end, end);
    size_t index = 0;
    while (index < MEMBER_COUNT && !is_text(&key, keys[index])) index++;
    stray |= index == MEMBER_COUNT || members[index].start;
    if (index < MEMBER_COUNT) members[index] = value;
    at = value.end;
  }
  if (members[ID].start && !read_json_id(&members[ID], &request->id, problem)) return false;
  if (stray)
    return tp_malformed(problem, "a request holds only \"jsonrpc\", \"id\", \"method\" and \"params\", once each");
  if (members[VERSION].start && !is_text(&members[VERSION], "2.0"))
    return tp_malformed(problem, "\"jsonrpc\" must be \"2.0\"");
  if (!read_method(&members[METHOD], request, problem)) return false;
  request->id.wanted = members[ID].start != NULL;
  return read_arguments(members[PARAMS], request, problem);
}
