#include "protocol/scan.h"

enum { FIRST_TAG = 0xc0, NEGATIVE_TAG = 0xe0 };

// For each tag from 0xc0 on: its type, the bytes of its length, and the bytes of payload that it always has.
static const struct {
  uint8_t type, length_size, payload;
} tags[NEGATIVE_TAG - FIRST_TAG] = {
    {TP_VALUE_NIL, 0, 0},     {TP_VALUE_NIL, 0, 0},     {TP_VALUE_BOOLEAN, 0, 0}, {TP_VALUE_BOOLEAN, 0, 0},
    {TP_VALUE_BYTES, 1, 0},   {TP_VALUE_BYTES, 2, 0},   {TP_VALUE_BYTES, 4, 0},   {TP_VALUE_NIL, 1, 1},
    {TP_VALUE_NIL, 2, 1},     {TP_VALUE_NIL, 4, 1},     {TP_VALUE_REAL, 0, 4},    {TP_VALUE_REAL, 0, 8},
    {TP_VALUE_INTEGER, 0, 1}, {TP_VALUE_INTEGER, 0, 2}, {TP_VALUE_INTEGER, 0, 4}, {TP_VALUE_INTEGER, 0, 8},
    {TP_VALUE_INTEGER, 0, 1}, {TP_VALUE_INTEGER, 0, 2}, {TP_VALUE_INTEGER, 0, 4}, {TP_VALUE_INTEGER, 0, 8},
    {TP_VALUE_NIL, 0, 2},     {TP_VALUE_NIL, 0, 3},     {TP_VALUE_NIL, 0, 5},     {TP_VALUE_NIL, 0, 9},
    {TP_VALUE_NIL, 0, 17},    {TP_VALUE_STRING, 1, 0},  {TP_VALUE_STRING, 2, 0},  {TP_VALUE_STRING, 4, 0},
    {TP_VALUE_LIST, 2, 0},    {TP_VALUE_LIST, 4, 0},    {TP_VALUE_MAP, 2, 0},     {TP_VALUE_MAP, 4, 0},
};

tp_token tp_long_token(const uint8_t *data, size_t size) {
  size_t row = data[0] - (size_t)FIRST_TAG;
  tp_token token = {tags[row].type, 1U + tags[row].length_size, tags[row].payload, 0};
  uint64_t length = 0;
  for (uint32_t i = 1; i < token.head && i < size; i++) length = length << 8 | data[i];
  if (token.type == TP_VALUE_MAP)
    token.children = length * 2;
  else if (token.type == TP_VALUE_LIST)
    token.children = length;
  else
    token.payload += length;
  return token;
}

static bool take(tp_scan *scan, const tp_token *token, const tp_parse_limits *limits, tp_problem *problem) {
  // Each value that is still to come takes at least a byte.
  uint64_t least = (uint64_t)scan->size + token->head + token->payload + scan->waiting - 1 + token->children;
  if (least > limits->size) return tp_oversized(problem, "the message is larger than %zu bytes", limits->size);
  if (scan->values + token->children > limits->values)
    return tp_oversized(problem, "the message holds more than %zu values", limits->values);
  bool nests = token->type == TP_VALUE_LIST || token->type == TP_VALUE_MAP;
  if (nests && scan->depth >= limits->depth)
    return tp_oversized(problem, "the message is nested more than %u levels deep", limits->depth);
  scan->size += token->head + token->payload;
  scan->values += token->children;
  scan->waiting += token->children - 1;
  scan->left[scan->depth]--;
  if (token->children) scan->left[++scan->depth] = token->children;
  while (scan->depth && !scan->left[scan->depth]) scan->depth--;
  return true;
}

tp_progress tp_scan_advance(tp_scan *scan, const uint8_t *data, size_t size, const tp_parse_limits *limits,
                            tp_problem *problem) {
  while (scan->waiting && scan->size < size) {
    tp_token token;
    tp_progress progress = tp_token_read(data + scan->size, size - scan->size, &token);
    if (progress == TP_REFUSED)
      tp_problem_set(problem, false, "byte %zu is 0xc1, which is not MessagePack", scan->size);
    if (progress != TP_COMPLETE) return progress;
    if (!take(scan, &token, limits, problem)) return TP_REFUSED;
  }
  return scan->waiting || scan->size > size ? TP_INCOMPLETE : TP_COMPLETE;
}

bool tp_scan_whole(const uint8_t *data, size_t size, const tp_parse_limits *limits, tp_problem *problem) {
  tp_scan scan;
  tp_scan_reset(&scan);
  tp_progress progress = tp_scan_advance(&scan, data, size, limits, problem);
  if (progress == TP_INCOMPLETE) return tp_malformed(problem, "the message is cut off after %zu bytes", size);
  return progress == TP_COMPLETE &&
         (scan.size == size || tp_malformed(problem, "stray bytes follow the message, from byte %zu on", scan.size));
}
