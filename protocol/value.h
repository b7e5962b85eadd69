// The tree of values that MessagePack and JSON both parse into.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum tp_value_type {
  TP_VALUE_NIL,
  TP_VALUE_BOOLEAN,
  TP_VALUE_INTEGER,
  TP_VALUE_REAL,
  TP_VALUE_STRING,
  TP_VALUE_BYTES,
  TP_VALUE_LIST,
  TP_VALUE_MAP,
} tp_value_type;

// In a parsed tree reals are finite, strings are UTF-8, and a map's keys are distinct and hold no zero byte. Strings,
// keys and bytes are followed by a terminator, and aligned to 8 bytes. A string may hold zero bytes of its own.
typedef struct tp_value {
  tp_value_type type;
  uint32_t count; // of bytes, items or members
  union {
    bool boolean;
    int64_t integer;
    double real;
    const char *string;
    const uint8_t *bytes;
    const struct tp_value *items;
    const struct tp_member *members; // in the order written
  };
} tp_value;

typedef struct tp_member {
  const char *key;
  tp_value value;
} tp_member;

// For names, which are short and mostly differ at once, so that a call of strcmp would cost more.
static inline bool tp_same_text(const char *text, const char *other) {
  for (; *text == *other; text++, other++)
    if (!*text) return true;
  return false;
}

// For qsort and bsearch, over pointers to texts.
int tp_compare_texts(const void *text, const void *other);

// All of these take NULL for a value that is not there.

// NULL if `map` is not a map or lacks the key.
const tp_value *tp_value_get(const tp_value *map, const char *key);

// NULL if `list` is not a list or is too short.
const tp_value *tp_value_at(const tp_value *list, size_t index);

static inline bool tp_value_is(const tp_value *value, tp_value_type type) { return value && value->type == type; }
static inline bool tp_value_is_absent(const tp_value *value) { return !value || value->type == TP_VALUE_NIL; }

// An integer or a real.
bool tp_value_real(const tp_value *value, double *real);

// An integer, or a whole real that fits.
bool tp_value_integer(const tp_value *value, int64_t *integer);

// NULL unless it is a string without zero bytes.
const char *tp_value_text(const tp_value *value);

bool tp_value_equal(const tp_value *value, const tp_value *other);

// For messages: "a number", "a list" and so on.
const char *tp_value_type_name(const tp_value *value);

// The length of the longest prefix that is well-formed UTF-8.
size_t tp_utf8_prefix(const void *data, size_t size);

// What a parser accepts.
typedef struct tp_parse_limits {
  size_t size;    // in bytes
  size_t values;  // in all, keys included
  uint32_t depth; // at most TP_MAX_DEPTH
} tp_parse_limits;

enum { TP_MESSAGE_DEPTH = 32, TP_MAX_DEPTH = 48, TP_PROBLEM_SIZE = 320 };

// For what we have written ourselves, or trust.
extern const tp_parse_limits tp_no_limits;

// The protocol's limits for messages of at most `size` bytes.
static inline tp_parse_limits tp_message_limits(size_t size) {
  return (tp_parse_limits){size, size / 16, TP_MESSAGE_DEPTH};
}

// Why a parser refused its input.
typedef struct tp_problem {
  bool too_large; // past a limit, or out of memory
  char message[TP_PROBLEM_SIZE];
} tp_problem;

void tp_problem_set(tp_problem *problem, bool too_large, const char *format, ...) __attribute__((format(printf, 3, 4)));

// These set the problem and are false.
#define tp_malformed(problem, ...) (tp_problem_set(problem, false, __VA_ARGS__), false)
#define tp_oversized(problem, ...) (tp_problem_set(problem, true, __VA_ARGS__), false)
