#include "protocol/parse.h"

#include "protocol/buffer.h"
#include "protocol/scan.h"

#include <endian.h>
#include <math.h>
#include <stdlib.h>

enum { FEW_KEYS = 12, SHOWN_KEY = 40 };
enum { NIL_TAG = 0xc0, TRUE_TAG = 0xc3, FIRST_SIGNED_TAG = 0xd0 };

typedef struct tree_builder {
  const uint8_t *next, *end; // of the MessagePack
  uint8_t *room;
  tp_problem *problem;
  struct {
    const char *key; // NULL in a list
    uint32_t index;
  } path[TP_MAX_DEPTH + 1];
  uint32_t depth;
} tree_builder;

static size_t padded(size_t length) { return (length + 8) & ~(size_t)7; }

size_t tp_parsed_size(const void *data, size_t size) {
  size_t bytes = sizeof(tp_value);
  for (const uint8_t *next = data, *end = next + size; next < end;) {
    tp_token token = {0};
    tp_token_read(next, (size_t)(end - next), &token);
    next += token.head + token.payload;
    if (token.type == TP_VALUE_STRING || token.type == TP_VALUE_BYTES) bytes += padded(token.payload);
    if (token.type == TP_VALUE_LIST) bytes += token.children * sizeof(tp_value);
    if (token.type == TP_VALUE_MAP) bytes += token.children / 2 * sizeof(tp_member);
  }
  return bytes;
}

static bool refuse(const tree_builder *build, const char *cause) {
  tp_buffer place = {0};
  for (uint32_t i = 0; i < build->depth; i++) {
    const char *key = build->path[i].key;
    if (key)
      tp_buffer_print(&place, "%s%.*s", i ? "." : "", (int)tp_utf8_prefix(key, strnlen(key, SHOWN_KEY)), key);
    else
      tp_buffer_print(&place, "[%u]", build->path[i].index);
  }
  const char *text = tp_buffer_text(&place);
  int shown = text ? (int)tp_utf8_prefix(text, strnlen(text, TP_PROBLEM_SIZE * 2 / 3)) : 0;
  tp_problem_set(build->problem, false, "%.*s%s%s", shown, text ? text : "", shown ? ": " : "", cause);
  tp_buffer_free(&place);
  return false;
}

static void *take(tree_builder *build, size_t size) {
  build->room += size;
  return build->room - size;
}

static const char *copy(tree_builder *build, const uint8_t *data, size_t size) {
  char *text = take(build, padded(size));
  if (size) memcpy(text, data, size);
  text[size] = 0;
  return text;
}

static bool refuse_twin(tree_builder *build, const char *key) {
  build->path[build->depth++].key = key;
  return refuse(build, "this key is given twice");
}

static bool check_few_keys(tree_builder *build, const tp_member *members, uint32_t count) {
  for (uint32_t i = 1; i < count; i++)
    for (uint32_t j = 0; j < i; j++)
      if (tp_same_text(members[i].key, members[j].key)) return refuse_twin(build, members[i].key);
  return true;
}

static bool check_keys(tree_builder *build, const tp_member *members, uint32_t count) {
  if (count <= FEW_KEYS) return check_few_keys(build, members, count);
  const char **keys = malloc(count * sizeof *keys);
  if (!keys) return tp_oversized(build->problem, "out of memory");
  for (uint32_t i = 0; i < count; i++) keys[i] = members[i].key;
  qsort((void *)keys, count, sizeof *keys, tp_compare_texts);
  const char *twin = NULL;
  for (uint32_t i = 1; i < count && !twin; i++)
    if (strcmp(keys[i - 1], keys[i]) == 0) twin = keys[i];
  free((void *)keys);
  return !twin || refuse_twin(build, twin);
}

// Gives where its payload lies.
static inline const uint8_t *next_token(tree_builder *build, tp_token *token) {
  *token = (tp_token){0};
  tp_token_read(build->next, (size_t)(build->end - build->next), token);
  build->next += token->head + token->payload;
  return build->next - token->payload;
}

static bool convert(tree_builder *build, tp_value *value);

static bool convert_child(tree_builder *build, const char *key, uint32_t index, tp_value *value) {
  build->path[build->depth].key = key;
  build->path[build->depth++].index = index;
  bool converted = convert(build, value);
  build->depth--;
  return converted;
}

static bool convert_list(tree_builder *build, uint32_t count, tp_value *value) {
  tp_value *items = take(build, count * sizeof *items);
  *value = (tp_value){TP_VALUE_LIST, count, .items = items};
  for (uint32_t i = 0; i < count; i++)
    if (!convert_child(build, NULL, i, &items[i])) return false;
  return true;
}

static bool is_key(const uint8_t *text, size_t size) {
  size_t plain = 0;
  while (plain < size && text[plain] && text[plain] < 0x80) plain++;
  return plain == size || (!memchr(text, 0, size) && tp_utf8_prefix(text, size) == size);
}

static bool convert_map(tree_builder *build, uint32_t count, tp_value *value) {
  tp_member *members = take(build, count * sizeof *members);
  *value = (tp_value){TP_VALUE_MAP, count, .members = members};
  for (uint32_t i = 0; i < count; i++) {
    tp_token key;
    const uint8_t *text = next_token(build, &key);
    if (key.type != TP_VALUE_STRING) return refuse(build, "a map's keys must be strings");
    members[i].key = copy(build, text, key.payload);
    if (!is_key(text, key.payload)) return refuse(build, "a map's keys must be UTF-8 without zero bytes");
    if (!convert_child(build, members[i].key, i, &members[i].value)) return false;
  }
  return check_keys(build, members, count);
}

static uint64_t big_endian(const uint8_t *bytes, size_t size) {
  uint64_t bits = 0;
  if (size == sizeof bits) {
    memcpy(&bits, bytes, sizeof bits);
    return be64toh(bits);
  }
  for (size_t i = 0; i < size; i++) bits = bits << 8 | bytes[i];
  return bits;
}

static tp_value read_integer(uint8_t tag, const uint8_t *payload, size_t size) {
  if (!size) return (tp_value){TP_VALUE_INTEGER, .integer = (int8_t)tag};
  uint64_t bits = big_endian(payload, size), sign = UINT64_C(1) << (8 * size - 1);
  if (tag >= FIRST_SIGNED_TAG) return (tp_value){TP_VALUE_INTEGER, .integer = (int64_t)((bits ^ sign) - sign)};
  return bits > INT64_MAX ? (tp_value){TP_VALUE_REAL, .real = (double)bits}
                          : (tp_value){TP_VALUE_INTEGER, .integer = (int64_t)bits};
}

static double read_real(const uint8_t *payload, size_t size) {
  uint64_t bits = big_endian(payload, size);
  double real;
  float single;
  memcpy(&real, &bits, sizeof real);
  memcpy(&single, &(uint32_t){(uint32_t)bits}, sizeof single);
  return size == sizeof real ? real : single;
}

static bool convert(tree_builder *build, tp_value *value) {
  uint8_t tag = *build->next;
  tp_token token;
  const uint8_t *payload = next_token(build, &token);
  switch (token.type) {
  case TP_VALUE_BOOLEAN: *value = (tp_value){TP_VALUE_BOOLEAN, .boolean = tag == TRUE_TAG}; return true;
  case TP_VALUE_INTEGER: *value = read_integer(tag, payload, token.payload); return true;
  case TP_VALUE_REAL:
    *value = (tp_value){TP_VALUE_REAL, .real = read_real(payload, token.payload)};
    if (isnan(value->real)) return refuse(build, "NaN is refused; numbers must be finite");
    return !isinf(value->real) || refuse(build, "infinity is refused; numbers must be finite");
  case TP_VALUE_STRING:
  case TP_VALUE_BYTES:
    *value = (tp_value){token.type, (uint32_t)token.payload, .string = copy(build, payload, token.payload)};
    return token.type == TP_VALUE_BYTES || tp_utf8_prefix(payload, value->count) == value->count ||
           refuse(build, "the string is not UTF-8");
  case TP_VALUE_LIST: return convert_list(build, (uint32_t)token.children, value);
  case TP_VALUE_MAP: return convert_map(build, (uint32_t)(token.children / 2), value);
  default:
    *value = (tp_value){0};
    return tag == NIL_TAG || refuse(build, "MessagePack's extension types have no meaning here");
  }
}

bool tp_parse_into(tp_value *root, const void *data, size_t size, tp_problem *problem) {
  tree_builder build;
  build.next = data;
  build.end = build.next + size;
  build.room = (uint8_t *)(root + 1);
  build.problem = problem;
  build.depth = 0;
  return convert(&build, root);
}

tp_value *tp_parse_scanned(const void *data, size_t size, size_t *bytes, tp_problem *problem) {
  *bytes = tp_parsed_size(data, size);
  tp_value *root = malloc(*bytes);
  if (!root) tp_problem_set(problem, true, "out of memory");
  if (!root || tp_parse_into(root, data, size, problem)) return root;
  free(root);
  return NULL;
}

tp_value *tp_parse_msgpack(const void *data, size_t size, const tp_parse_limits *limits, tp_problem *problem) {
  size_t bytes = 0;
  if (!tp_scan_whole(data, size, limits ? limits : &tp_no_limits, problem)) return NULL;
  return tp_parse_scanned(data, size, &bytes, problem);
}
