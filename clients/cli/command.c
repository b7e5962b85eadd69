#include "clients/cli/command.h"

#include "protocol/file.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TOKEN_SIZE = 4096 };

bool tp_run_fail(tp_run *run, const char *code, const char *format, ...) {
  topple_error error;
  snprintf(error.code, sizeof error.code, "%s", code);
  va_list values;
  va_start(values, format);
  vsnprintf(error.message, sizeof error.message, format, values);
  va_end(values);
  run->error = error;
  return false;
}

bool tp_run_number(tp_run *run, const char *what, const char *text, double *number) {
  char *end;
  *number = strtod(text, &end);
  return (end != text && !*end && isfinite(*number)) ||
         tp_run_fail(run, "usage", "%s must be a number, not \"%s\"", what, text);
}

void tp_run_put_number(tp_run *run, topple_arguments *arguments, const char *key, const char *text) {
  double number;
  if (text && tp_run_number(run, key, text, &number)) topple_put_real(arguments, key, number);
}

void tp_run_put_value(tp_run *run, topple_arguments *arguments, const char *key, const char *text) {
  topple_error error;
  topple_value *value = topple_from_json(text, &error);
  char *list;
  if (!value && strchr(text, ',') && asprintf(&list, "[%s]", text) >= 0) {
    value = topple_from_json(list, NULL);
    free(list);
  }
  if (value)
    topple_put_value(arguments, key, value);
  else if (*text == '[' || *text == '{')
    tp_run_fail(run, "usage", "the value of %s: %s", key, error.message);
  else
    topple_put_text(arguments, key, text);
  topple_value_free(value);
}

static int compare_words(const void *word, const void *other) {
  return strcmp(*(char *const *)word, *(char *const *)other);
}

// Nests sorted assignments whose paths agree in their first `offset` bytes. It cuts the words up as it goes.
static void put_assignments(tp_run *run, topple_arguments *arguments, char **words, int count, size_t offset) {
  for (int first = 0, end = 1; first < count; first = end++) {
    char *key = words[first] + offset;
    size_t length = strcspn(key, ".=");
    bool nested = key[length] == '.';
    while (nested && end < count && strncmp(words[end] + offset, key, length + 1) == 0) end++;
    key[length] = 0;
    if (!nested) {
      tp_run_put_value(run, arguments, key, key + length + 1);
      continue;
    }
    topple_begin_map(arguments, key);
    put_assignments(run, arguments, words + first, end - first, offset + length + 1);
    topple_end(arguments);
  }
}

void tp_run_put_assignments(tp_run *run, topple_arguments *arguments, int first) {
  for (int i = first; i < run->word_count; i++) {
    if (strchr(run->words[i], '=')) continue;
    tp_run_fail(run, "usage", "\"%s\" is not PATH=VALUE", run->words[i]);
    return;
  }
  qsort(run->words + first, run->word_count - first, sizeof *run->words, compare_words);
  put_assignments(run, arguments, run->words + first, run->word_count - first, 0);
}

void tp_run_put_scene_file(const tp_run *run, topple_arguments *arguments) {
  const char *animation = run->flags[TP_FLAG_ANIMATION];
  if (animation && *animation && !animation[strspn(animation, "0123456789")])
    topple_put_integer(arguments, "animation", strtoll(animation, NULL, 10));
  else if (animation)
    topple_put_text(arguments, "animation", animation);
  topple_put_scene_file(arguments, run->words[0]);
}

void tp_run_put_objects(const tp_run *run, topple_arguments *arguments, int first) {
  if (run->word_count <= first) return;
  topple_begin_list(arguments, "objects");
  for (int i = first; i < run->word_count; i++) topple_put_text(arguments, NULL, run->words[i]);
  topple_end(arguments);
}

bool tp_run_read_file(tp_run *run, const char *path, tp_buffer *bytes) {
  return tp_read_file(path, SIZE_MAX, bytes) || tp_run_fail(run, "file", "cannot read %s: %s", path, strerror(errno));
}

static bool read_token(tp_run *run, const char *path, char token[TOKEN_SIZE]) {
  FILE *file = fopen(path, "r");
  if (!file) return tp_run_fail(run, "file", "cannot read %s: %s", path, strerror(errno));
  bool found = fscanf(file, " %4095[^\r\n]", token) == 1;
  fclose(file);
  for (size_t length = found ? strlen(token) : 0; length && strchr(" \t", token[length - 1]);) token[--length] = 0;
  return found || tp_run_fail(run, "file", "%s holds no token", path);
}

topple_client *tp_run_connect_to(tp_run *run, const char *address) {
  char token[TOKEN_SIZE];
  const char *token_file = run->flags[TP_FLAG_TOKEN_FILE], *timeout = run->flags[TP_FLAG_TIMEOUT];
  topple_options options = {
      .token = token_file ? token : getenv("TOPPLE_TOKEN"), .ca_file = run->flags[TP_FLAG_CA_FILE], .timeout = -1};
  if (token_file && !read_token(run, token_file, token)) return NULL;
  if (timeout && !tp_run_number(run, "--timeout", timeout, &options.timeout)) return NULL;
  return topple_connect(address, &options, &run->error);
}

bool tp_run_connect(tp_run *run) {
  if (!run->client) run->client = tp_run_connect_to(run, run->flags[TP_FLAG_SERVER]);
  return run->client != NULL;
}

// An error that is already set came from a bad word on the command line, so the arguments are incomplete.
topple_value *tp_run_call(tp_run *run, const char *method, topple_arguments *arguments) {
  bool ready = !run->error.code[0] && tp_run_connect(run);
  topple_value *result = ready ? topple_call(run->client, method, arguments, &run->error) : NULL;
  topple_arguments_free(arguments);
  const topple_value *warnings = topple_get(result, "warnings");
  for (size_t i = 0; i < topple_count(warnings); i++)
    fprintf(stderr, "topple: warning: %s\n", topple_text(topple_at(warnings, i)));
  return result;
}

bool tp_run_do(tp_run *run, const char *method, topple_arguments *arguments) {
  topple_value *result = tp_run_call(run, method, arguments);
  bool done = result != NULL;
  topple_value_free(result);
  return done;
}

bool tp_run_report(tp_run *run, const char *method, topple_arguments *arguments, const char *scene) {
  topple_value *result = tp_run_call(run, method, arguments);
  if (!result || run->flags[TP_FLAG_JSON]) return tp_run_print(run, result);
  if (strcmp(method, "scene.delete") == 0)
    printf("%s: deleted\n", scene);
  else
    printf("%s: step %" PRId64 "\n", scene, topple_integer(topple_get(result, "step")));
  topple_value_free(result);
  return true;
}

bool tp_run_print_part(tp_run *run, const topple_value *value) {
  char *json = topple_to_json(value, !run->flags[TP_FLAG_JSON]);
  if (!json) return tp_run_fail(run, "too_large", "out of memory");
  printf("%s%s", json, json[strlen(json) - 1] == '\n' ? "" : "\n");
  free(json);
  return true;
}

bool tp_run_print(tp_run *run, topple_value *value) {
  bool printed = value && tp_run_print_part(run, value);
  topple_value_free(value);
  return printed;
}
