#include "server/host/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

const char *const tp_log_level_names[] = {"error", "warning", "info", "debug", NULL};

static tp_log_level most_detailed = TP_LOG_INFO;

void tp_log_set_level(tp_log_level level) { most_detailed = level; }
bool tp_log_wants(tp_log_level level) { return level <= most_detailed; }

void tp_log(tp_log_level level, const char *format, ...) {
  if (!tp_log_wants(level)) return;
  char text[2 * TP_MESSAGE_SIZE], stamp[32];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  for (char *c = text; *c; c++)
    if ((unsigned char)*c < ' ' || *c == 0x7f) *c = '?';
  time_t now = time(NULL);
  struct tm parts;
  (void)strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &parts));
  (void)fprintf(stderr, "%s %s: %s\n", stamp, tp_log_level_names[level], text);
}
