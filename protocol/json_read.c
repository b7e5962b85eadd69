// Reads JSON, by way of cJSON and MessagePack.
#include "protocol/json.h"

#include "protocol/base64.h"
#include "protocol/json_fault.h"
#include "protocol/parse.h"
#include "protocol/writer.h"

#include <cjson/cJSON.h>
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

// Moves `at` from a string's opening quote to its closing one, or to the end of the text.
static bool skip_string(const char *text, size_t size, size_t *at, tp_problem *problem) {
  for (++*at; *at < size && text[*at] != '"'; ++*at) {
    if (text[*at] == '\n' || text[*at] == '\r')
      return tp_json_refuse_at(text, *at, "the line ends within a string: a quote is missing, or write \\n", problem);
    if ((uint8_t)text[*at] < ' ')
      return tp_json_refuse_at(text, *at, "a control character in a JSON string must be escaped", problem);
    if (text[*at] != '\\') continue;
    // cJSON would cut the string short at either of these.
    bool is_code = size - *at > 1 && text[*at + 1] == 'u';
    for (size_t digit = *at + 2; is_code && digit < *at + 6 && digit < size; digit++)
      if (!isxdigit((uint8_t)text[digit])) return tp_json_refuse(text, size, *at, false, problem);
    if (size - *at >= 6 && memcmp(text + *at, "\\u0000", 6) == 0)
      return tp_json_refuse_at(text, *at, "a JSON string cannot hold \\u0000", problem);
    ++*at;
  }
  return *at < size || tp_json_refuse(text, size, size, true, problem);
}

// Checks the limits before cJSON allocates.
static bool survey(const char *text, size_t size, const tp_parse_limits *limits, bool *is_open, tp_problem *problem) {
  if (size > limits->size) return tp_oversized(problem, "the message is larger than %zu bytes", limits->size);
  size_t values = 1;
  int64_t depth = 0;
  for (size_t at = 0; at < size; at++) {
    char c = text[at];
    if (c == '"' && !skip_string(text, size, &at, problem)) return false;
    bool opens = c == '[' || c == '{';
    values += opens || c == ',' || c == ':';
    depth += (int)opens - (int)(c == ']' || c == '}');
    if (depth > limits->depth)
      return tp_oversized(problem, "the message is nested more than %u levels deep", limits->depth);
    if (values > limits->values) return tp_oversized(problem, "the message holds more than %zu values", limits->values);
  }
  *is_open = depth > 0;
  return true;
}

static bool write_base64(tp_buffer *out, const cJSON *node, tp_problem *problem) {
  tp_buffer bytes = {0};
  bool decoded = tp_base64_decode(&bytes, node->child->valuestring, strlen(node->child->valuestring));
  tp_write_bytes(out, bytes.data, bytes.size);
  out->failed |= bytes.failed;
  tp_buffer_free(&bytes);
  return decoded || out->failed ||
         tp_malformed(problem, "%.80s.base64: the text is not padded base64", node->string ? node->string : "");
}

typedef struct json_conversion {
  tp_buffer *out;
  tp_problem *problem;
  const char *text;
  size_t size;
  const cJSON *root; // of a request or a batch; otherwise NULL
  uint32_t depth;
  size_t numbers;            // met in the tree so far
  size_t at, numbers_passed; // in the text
} json_conversion;

enum { MOST_DIGITS = 72, EXTENSION_8 = 0xc7 };

// cJSON rounds every number to a double, so this finds the latest one in the text. False unless it is a plain integer.
static bool find_digits(json_conversion *work, char digits[MOST_DIGITS + 1]) {
  const char *text = work->text;
  size_t start = work->at;
  while (work->numbers_passed < work->numbers && work->at < work->size) {
    if (text[work->at] == '"') skip_string(text, work->size, &work->at, work->problem);
    start = work->at++;
    if (text[start] != '-' && !isdigit((uint8_t)text[start])) continue;
    while (work->at < work->size && text[work->at] && strchr("0123456789+-.eE", text[work->at])) work->at++;
    work->numbers_passed++;
  }
  size_t length = work->at - start, sign = text[start] == '-';
  if (length > MOST_DIGITS) return false;
  memcpy(digits, text + start, length);
  digits[length] = 0;
  return digits[sign] != '0' && sign + strspn(digits + sign, "0123456789") == length;
}

static bool write_large_integer(json_conversion *work, const cJSON *node) {
  char digits[MOST_DIGITS + 1];
  if (!find_digits(work, digits)) return false;
  errno = 0;
  int64_t integer = strtoll(digits, NULL, 10);
  if (!errno) {
    tp_write_integer(work->out, integer);
    return true;
  }
  bool in_request = work->root && work->depth == (cJSON_IsArray(work->root) ? 2 : 1);
  if (!in_request || !node->string || strcmp(node->string, "id") != 0) return false;
  tp_buffer_append(work->out, (uint8_t[]){EXTENSION_8, (uint8_t)strlen(digits), 0}, 3);
  tp_buffer_append_text(work->out, digits);
  return true;
}

static void write_number(json_conversion *work, const cJSON *node) {
  double number = node->valuedouble;
  work->numbers++;
  if (fabs(number) >= 0x1p53 && write_large_integer(work, node)) return;
  if (fabs(number) <= 0x1p53 && number == floor(number) && !(number == 0 && signbit(number)))
    tp_write_integer(work->out, (int64_t)number);
  else
    tp_write_real(work->out, number);
}

static bool write_node(json_conversion *work, const cJSON *node);

static bool write_children(json_conversion *work, const cJSON *node) {
  tp_buffer *out = work->out;
  bool is_map = cJSON_IsObject(node);
  size_t count = (size_t)cJSON_GetArraySize(node);
  if (is_map && count == 1 && strcmp(node->child->string, "base64") == 0 && cJSON_IsString(node->child))
    return write_base64(out, node, work->problem);
  (is_map ? tp_write_map : tp_write_list)(out, count);
  work->depth++;
  for (const cJSON *child = node->child; child; child = child->next) {
    if (is_map) tp_write_text(out, child->string);
    if (!write_node(work, child)) return false;
  }
  work->depth--;
  return true;
}

static bool write_node(json_conversion *work, const cJSON *node) {
  tp_buffer *out = work->out;
  if (cJSON_IsNumber(node))
    write_number(work, node);
  else if (cJSON_IsString(node))
    tp_write_text(out, node->valuestring);
  else if (cJSON_IsBool(node))
    tp_write_boolean(out, cJSON_IsTrue(node));
  else if (cJSON_IsNull(node))
    tp_write_nil(out);
  else
    return write_children(work, node);
  return true;
}

static bool convert(tp_buffer *out, const void *text, size_t size, bool is_request, const tp_parse_limits *limits,
                    tp_problem *problem) {
  if (!size) return tp_malformed(problem, "the JSON is empty");
  bool is_open = false;
  if (!survey(text, size, limits ? limits : &tp_no_limits, &is_open, problem)) return false;
  const char *end = text;
  // cJSON is safe on many threads at once, says its manual, as long as errors are found from `end`.
  cJSON *root = cJSON_ParseWithLengthOpts(text, size, &end, false);
  size_t at = (size_t)(end - (const char *)text);
  if (!root) return tp_json_refuse(text, size, at, is_open, problem);
  at = tp_json_skip_space(text, size, at);
  json_conversion work = {out, problem, text, size, .root = is_request ? root : NULL};
  bool written = at == size ? write_node(&work, root) : tp_json_refuse_at(text, at, "text follows the JSON", problem);
  cJSON_Delete(root);
  return written && (!out->failed || tp_oversized(problem, "out of memory"));
}

bool tp_json_request_to_msgpack(tp_buffer *out, const void *text, size_t size, const tp_parse_limits *limits,
                                tp_problem *problem) {
  return convert(out, text, size, true, limits, problem);
}

typedef struct placed_key {
  const char *key;
  size_t place; // among the text's strings
} placed_key;

static int compare_placed_keys(const void *a, const void *b) {
  const placed_key *key = a, *other = b;
  int order = strcmp(key->key, other->key);
  return order ? order : key->place > other->place ? 1 : -1;
}

// Gives a key that its map has had before, or none. `strings` counts those of the text that have been passed.
static placed_key find_twin(const cJSON *node, size_t *strings) {
  *strings += cJSON_IsString(node);
  placed_key twin = {0},
             *keys = cJSON_IsObject(node) ? calloc((size_t)cJSON_GetArraySize(node) + 1, sizeof *keys) : NULL;
  size_t count = 0;
  for (const cJSON *child = node->child; child && !twin.key; child = child->next) {
    if (keys) keys[count++] = (placed_key){child->string, *strings};
    *strings += cJSON_IsObject(node);
    twin = find_twin(child, strings);
  }
  if (count) qsort(keys, count, sizeof *keys, compare_placed_keys);
  for (size_t i = 1; i < count && !twin.key; i++)
    if (strcmp(keys[i - 1].key, keys[i].key) == 0) twin = keys[i];
  free(keys);
  return twin;
}

// For sound JSON whose values were refused: if that can be for a repeated key, says where in the text it stands.
static void locate_twin(const char *text, size_t size, tp_problem *problem) {
  enum { SHOWN_KEY = 60 };
  cJSON *root = cJSON_ParseWithLengthOpts(text, size, &(const char *){NULL}, false);
  placed_key twin = root ? find_twin(root, &(size_t){0}) : (placed_key){0};
  size_t at = 0;
  for (size_t passed = 0; twin.key && at < size && (text[at] != '"' || passed++ < twin.place); at++)
    if (text[at] == '"') skip_string(text, size, &at, problem);
  if (twin.key) {
    char cause[2 * SHOWN_KEY];
    int shown = (int)tp_utf8_prefix(twin.key, strnlen(twin.key, SHOWN_KEY));
    (void)snprintf(cause, sizeof cause, "the key \"%.*s\" is given twice", shown, twin.key);
    tp_json_refuse_at(text, at, cause, problem);
  }
  cJSON_Delete(root);
}

tp_value *tp_parse_json(const void *text, size_t size, const tp_parse_limits *limits, tp_problem *problem) {
  tp_buffer packed = {0};
  size_t bytes = 0;
  bool converted = convert(&packed, text, size, false, limits, problem);
  tp_value *root = converted ? tp_parse_scanned(packed.data, packed.size, &bytes, problem) : NULL;
  tp_buffer_free(&packed);
  if (converted && !root && !problem->too_large) locate_twin(text, size, problem);
  return root;
}
