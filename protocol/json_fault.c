#include "protocol/json_fault.h"

#include <string.h>
#include <strings.h>

typedef struct cursor {
  const char *text;
  size_t size, at;
} cursor;

static const char cut_off[] = "the JSON is cut off here: a quote, a bracket or a comment is not closed";

bool tp_json_refuse_at(const char *text, size_t at, const char *cause, tp_problem *problem) {
  size_t line = 1, column = 1;
  for (size_t i = 0; i < at; i++) {
    bool ends_line = text[i] == '\r' || text[i] == '\n';
    line += ends_line && !(text[i] == '\n' && i && text[i - 1] == '\r');
    column = ends_line ? 1 : column + ((text[i] & 0xc0) != 0x80);
  }
  return tp_malformed(problem, "line %zu, column %zu: %s", line, column, cause);
}

size_t tp_json_skip_space(const char *text, size_t size, size_t at) {
  while (at < size && (text[at] == ' ' || text[at] == '\n' || text[at] == '\r' || text[at] == '\t')) at++;
  return at;
}

static bool is_at(const cursor *in, const char *word, int (*compare)(const char *, const char *, size_t)) {
  return in->size - in->at >= strlen(word) && compare(in->text + in->at, word, strlen(word)) == 0;
}

static bool take_one_of(cursor *in, const char *set) {
  bool found = in->at < in->size && in->text[in->at] && strchr(set, in->text[in->at]);
  in->at += found;
  return found;
}

static bool take(cursor *in, const char *word) {
  in->at = tp_json_skip_space(in->text, in->size, in->at);
  bool found = is_at(in, word, strncmp);
  if (found) in->at += strlen(word);
  return found;
}

// What people type in JSON's place, or else what was expected.
static const char *unexpected(const cursor *in, const char *expected) {
  static const struct {
    const char *starts[5], *cause;
  } slips[] = {
      {{"NaN", "-NaN", "Inf", "-Inf"}, "NaN and infinity are refused; numbers must be finite"},
      {{"'", "“", "”", "‘", "„"}, "text needs plain double quotes"},
      {{"\xC2\xA0"}, "this is a no-break space; type a plain one"},
      {{"#", "/"}, "only scene files take comments, which start with // or lie between /* and */"},
      {{"```"}, "this is a Markdown fence, not JSON"},
  };
  for (size_t i = 0; i < sizeof slips / sizeof *slips; i++)
    for (size_t k = 0; k < 5 && slips[i].starts[k]; k++)
      if (is_at(in, slips[i].starts[k], strncmp)) return slips[i].cause;
  return in->at == in->size ? cut_off : expected;
}

// These three give the cause, with the cursor at its place, or NULL.
static const char *check_string(cursor *in) {
  for (; in->at < in->size; in->at++) {
    if (take_one_of(in, "\"")) return NULL;
    if (in->text[in->at] != '\\') continue;
    cursor escape = {in->text, in->size, in->at + 1};
    bool sound = take_one_of(&escape, "\"\\/bfnrt"), is_code = !sound && take_one_of(&escape, "u");
    for (int i = 0; is_code && i < 4; i++) is_code = take_one_of(&escape, "0123456789abcdefABCDEF");
    if (!sound && !is_code && escape.at < in->size) return "a backslash must be doubled; in a path, / does as well";
    in->at = escape.at - 1;
  }
  return cut_off;
}

static const char *check_value(cursor *in);

static const char *check_children(cursor *in, bool is_map) {
  const char *end = is_map ? "}" : "]", *cause = NULL;
  if (take(in, end)) return NULL;
  do {
    if (is_map && !take(in, "\"")) return unexpected(in, "expected a key in double quotes");
    if (is_map) cause = check_string(in);
    if (is_map && !cause && !take(in, ":")) return unexpected(in, "expected a colon");
    if (!cause) cause = check_value(in);
  } while (!cause && take(in, ","));
  if (cause || take(in, end)) return cause;
  return unexpected(in, is_map ? "expected a comma or }" : "expected a comma or ]");
}

static const char *check_value(cursor *in) {
  if (take(in, "{")) return check_children(in, true);
  if (take(in, "[")) return check_children(in, false);
  if (take(in, "\"")) return check_string(in);
  if (take(in, "true") || take(in, "false") || take(in, "null")) return NULL;
  if (is_at(in, "true", strncasecmp) || is_at(in, "false", strncasecmp) || is_at(in, "null", strncasecmp) ||
      is_at(in, "None", strncmp))
    return "write true, false or null, in lower case";
  cursor number = *in;
  take_one_of(&number, "-");
  if (!take_one_of(&number, "0123456789"))
    return unexpected(in, take_one_of(&number, "+.") ? "a number starts with a digit or a minus, as in 0.5"
                                                     : "expected a value; text needs double quotes");
  while (take_one_of(&number, "0123456789.eE+-")) continue;
  *in = number;
  return NULL;
}

bool tp_json_refuse(const char *text, size_t size, size_t rough, tp_problem *problem) {
  cursor in = {text, size, 0};
  take(&in, "\xEF\xBB\xBF");
  if (tp_json_skip_space(text, size, in.at) == size) return tp_malformed(problem, "the JSON is empty");
  const char *cause = check_value(&in);
  return tp_json_refuse_at(text, cause ? in.at : rough, cause ? cause : "this is not valid JSON", problem);
}
