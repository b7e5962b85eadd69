#include "server/net/options.h"

#include "server/net/cgroup.h"
#include "server/schema/suggest.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>

typedef enum flag_kind { SWITCH, TEXT, TEXTS, COUNT, BYTES, SECONDS, SIMD, LEVEL, COMMAND } flag_kind;

typedef struct flag {
  const char *name, *value;
  flag_kind kind;
  size_t offset;
  double minimum, maximum;
  const char *help;
} flag;

#define AT(field) offsetof(tp_options, field)

static const flag flags[] = {
    {"--listen", "HOST:PORT", TEXT, AT(listen),
     .help = "default 127.0.0.1:7420; [::1]:7420 for IPv6; port 0 picks one"},
    {"--threads", "N", COUNT, AT(host.threads), 1, 256, "solver threads; default: the cores available"},
    {"--simd", "auto|baseline", SIMD, AT(host.playback.scene.simd), .help = "baseline forces the portable vector path"},
    {"--paused", NULL, SWITCH, AT(paused), .help = "load the scenes without playing them"},
    {"--example", "NAME", TEXTS, AT(examples), .help = "load a built-in example as a scene (repeatable)"},
    {"--data", "DIR", TEXT, AT(host.data), .help = "keep scenes on disk; without it they live in memory"},
    {"--token-file", "FILE", TEXT, AT(token_file), .help = "the token for full access; needed beyond loopback"},
    {"--viewer-token-file", "FILE", TEXT, AT(viewer_token_file), .help = "the token for read-only access"},
    {"--allow-origin", "ORIGIN", TEXTS, AT(allowed_origins), .help = "let pages of that origin connect (repeatable)"},
    {"--max-message", "BYTES", BYTES, AT(host.playback.max_message), 1024, 0x1p30, "the largest message; default 64M"},
    {"--max-memory", "BYTES", BYTES, AT(host.max_memory), 0x1p20, 0x1p50,
     "for scenes and buffers; default: half of what there is"},
    {"--max-connections", "N", COUNT, AT(max_connections), 1, 1e6, "default 4096"},
    {"--max-scenes", "N", COUNT, AT(host.max_scenes), 1, 1e6, "default 1024"},
    {"--max-elements", "N", COUNT, AT(host.playback.scene.max_elements), 1, 1e8, "in one scene; default 1000000"},
    {"--timeout", "SECONDS", SECONDS, AT(timeout), 0.1, 3600,
     "for a silent or unfinished start or message; default 30"},
    {"--log-level", "LEVEL", LEVEL, AT(log_level), .help = "error, warning, info (default) or debug"},
    {"--help", NULL, COMMAND, TP_COMMAND_HELP, .help = "print this"},
    {"--version", NULL, COMMAND, TP_COMMAND_VERSION, .help = "print the version"},
};

void tp_options_print_help(void) {
  puts("Usage: toppled [FLAG...] [SCENE_FILE...]\n\n"
       "Serves physics scenes. Each file is loaded as a scene named after its stem, and played.\n");
  for (const flag *row = flags; row < flags + TP_COUNT(flags); row++)
    printf("  %s %-*s %s\n", row->name, 24 - (int)strlen(row->name), row->value ? row->value : "", row->help);
  puts("\nBYTES may end in K, M or G, for powers of 1024.");
}

static double unit_size(const char *unit) {
  static const char prefixes[] = "KMGT";
  const char *prefix = unit[0] ? strchr(prefixes, toupper((uint8_t)unit[0])) : NULL;
  if (!prefix) return unit[0] ? NAN : 1;
  return !unit[1] || strcmp(unit + 1, "iB") == 0 || strcmp(unit + 1, "B") == 0
             ? pow(1024, (double)(prefix - prefixes + 1))
             : NAN;
}

static bool read_number(const flag *row, const char *text, void *field, tp_error *error) {
  char *end = NULL;
  double number = strtod(text, &end);
  if (*end) number *= row->kind == BYTES ? unit_size(end) : NAN;
  if (end == text || !(number >= row->minimum && number <= row->maximum) ||
      (row->kind == COUNT && number != floor(number)))
    return tp_invalid(error, "%s: expected a %s from %.16g to %.16g, not \"%s\"", row->name,
                      row->kind == COUNT ? "whole number" : "number", row->minimum, row->maximum, text);
  if (row->kind == COUNT) *(uint32_t *)field = (uint32_t)number;
  if (row->kind == BYTES) *(size_t *)field = (size_t)number;
  if (row->kind == SECONDS) *(double *)field = number;
  return true;
}

static bool read_value(const flag *row, const char *text, tp_options *options, tp_error *error) {
  void *field = (char *)options + row->offset;
  switch (row->kind) {
  case SWITCH: *(bool *)field = true; return true;
  case TEXT: *(const char **)field = text; return true;
  case TEXTS: return TP_PUSH(*(tp_texts *)field, text) || tp_out_of_memory(error);
  case SIMD:
    *(tp_simd *)field = strcmp(text, "auto") == 0 ? tp_simd_best() : TP_SIMD_BASELINE;
    return strcmp(text, "auto") == 0 || strcmp(text, "baseline") == 0 ||
           tp_invalid(error, "--simd: expected auto or baseline, not \"%s\"", text);
  case LEVEL:
    for (options->log_level = 0; tp_log_level_names[options->log_level]; options->log_level++)
      if (strcmp(text, tp_log_level_names[options->log_level]) == 0) return true;
    return tp_invalid(error, "--log-level: expected error, warning, info or debug, not \"%s\"", text);
  default: return read_number(row, text, field, error);
  }
}

enum { NOT_A_FLAG = 1, FIRST_FLAG = 256 }; // as getopt_long returns them

// Says what getopt_long has found wrong. `word` is the one that it was reading.
static void refuse_flag(const char *word, tp_error *error) {
  if (optopt >= FIRST_FLAG) {
    const flag *row = &flags[optopt - FIRST_FLAG];
    tp_error_set(error, TP_ERROR_INVALID_ARGUMENT, "%s takes %s", row->name, row->value ? row->value : "no value");
    return;
  }
  tp_suggestion suggestion = {.given = word, .length = strcspn(word, "=")};
  char meanings[200] = "";
  for (const flag *row = flags; suggestion.length > 2 && row < flags + TP_COUNT(flags); row++)
    if (strncmp(row->name, word, suggestion.length) == 0)
      (void)snprintf(meanings + strlen(meanings), sizeof meanings - strlen(meanings), ", %s", row->name);
  if (*meanings) {
    tp_error_set(error, TP_ERROR_INVALID_ARGUMENT, "%.*s is ambiguous: write one of %s", (int)suggestion.length, word,
                 meanings + 2);
    return;
  }
  for (const flag *row = flags; row < flags + TP_COUNT(flags); row++) tp_suggestion_offer(&suggestion, row->name);
  tp_error_set(error, TP_ERROR_INVALID_ARGUMENT, "unknown flag %.*s%s; --help lists them", (int)suggestion.length, word,
               tp_suggestion_text(&suggestion));
}

static tp_daemon_command read_flags(tp_options *options, int count, char **arguments, tp_error *error) {
  struct option known[TP_COUNT(flags) + 1] = {0};
  for (int i = 0; i < (int)TP_COUNT(flags); i++)
    known[i] = (struct option){flags[i].name + 2, flags[i].value != NULL, NULL, FIRST_FLAG + i};
  bool read = true;
  for (int word = optind, found; read && (found = getopt_long(count, arguments, "-:", known, NULL)) != -1;
       word = optind) {
    if (found == NOT_A_FLAG) {
      read = TP_PUSH(options->files, optarg) || tp_out_of_memory(error);
    } else if (found < FIRST_FLAG) {
      refuse_flag(arguments[word], error);
      read = false;
    } else if (flags[found - FIRST_FLAG].kind == COMMAND) {
      return (tp_daemon_command)flags[found - FIRST_FLAG].offset;
    } else {
      read = read_value(&flags[found - FIRST_FLAG], optarg, options, error);
    }
  }
  // What follows "--" are files, whatever they start with.
  for (int i = optind; read && i < count; i++) read = TP_PUSH(options->files, arguments[i]) || tp_out_of_memory(error);
  return read ? TP_COMMAND_SERVE : TP_COMMAND_REFUSED;
}

// Pairs grow with the square of the bodies that overlap. This limit says so, where the budget would only say "no room".
static uint32_t affordable_pairs(size_t max_memory) {
  enum { BYTES_OF_A_PAIR = 1024, FEWEST = 1 << 16, MOST = 1 << 30 };
  size_t count = max_memory / BYTES_OF_A_PAIR;
  return (uint32_t)(count < FEWEST ? FEWEST : count > MOST ? MOST : count);
}

enum { LEAST_SAVE = 64 << 20 };

tp_daemon_command tp_options_read(tp_options *options, int count, char **arguments, tp_error *error) {
  tp_cgroup_limits limits = tp_read_cgroup_limits("/proc/self/cgroup", "/sys/fs/cgroup");
  *options = (tp_options){
      .listen = "127.0.0.1:7420",
      .log_level = TP_LOG_INFO,
      .max_connections = 4096,
      .timeout = 30,
      .host = {.threads = (uint32_t)fmin(uv_available_parallelism(), ceil(limits.cores)),
               .max_scenes = 1024,
               .max_memory = (size_t)fmin((double)uv_get_total_memory(), limits.memory) / 2,
               .playback = {.scene = {.simd = tp_simd_best(), .max_elements = 1000000}, .max_message = 64 << 20}},
  };
  tp_daemon_command command = read_flags(options, count, arguments, error);
  options->host.playback.scene.max_pairs = affordable_pairs(options->host.max_memory);
  options->host.playback.max_save = options->host.max_memory > LEAST_SAVE ? options->host.max_memory : LEAST_SAVE;
  return command;
}

void tp_options_free(tp_options *options) {
  TP_RELEASE(options->allowed_origins);
  TP_RELEASE(options->files);
  TP_RELEASE(options->examples);
}
