#include "server/host/log.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <uv.h>

const char *const tp_log_level_names[] = {"error", "warning", "info", "debug", NULL};

static tp_log_level most_detailed = TP_LOG_INFO;

void tp_log_set_level(tp_log_level level) { most_detailed = level; }

// Lines wait here for the writer's thread, so that a reader of the log who stalls holds up no scene.
enum { MOST_WAITING = 1 << 20 };

// In nanoseconds: how long a line is waited for unless others are ahead of it, so that it is usually out before the
// reply that goes with it; and how long the daemon's end waits for all.
static const uint64_t USUAL_WAIT = 5000000, LAST_WAIT = 1000000000;

static struct {
  uv_mutex_t lock;
  uv_cond_t has_lines, is_done;
  bool runs;
  uint64_t dropped;
  size_t size;
  char text[MOST_WAITING];
} backlog;

static void write_lines(void *unused) {
  (void)unused;
  uv_mutex_lock(&backlog.lock);
  for (;;) {
    while (!backlog.size) {
      uv_cond_broadcast(&backlog.is_done);
      uv_cond_wait(&backlog.has_lines, &backlog.lock);
    }
    size_t size = backlog.size;
    uv_mutex_unlock(&backlog.lock);
    ssize_t written = write(STDERR_FILENO, backlog.text, size);
    bool is_held_up = written < 0 && (errno == EAGAIN || errno == EINTR);
    if (is_held_up) poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, -1);
    uv_mutex_lock(&backlog.lock);
    size_t done = written >= 0 ? (size_t)written : is_held_up ? 0 : size;
    memmove(backlog.text, backlog.text + done, backlog.size -= done);
  }
}

void tp_log_start(void) {
  uv_thread_t thread;
  backlog.runs = !uv_mutex_init(&backlog.lock) && !uv_cond_init(&backlog.has_lines) &&
                 !uv_cond_init(&backlog.is_done) && !uv_thread_create(&thread, write_lines, NULL);
}

void tp_log_finish(void) {
  if (!backlog.runs) return;
  uv_mutex_lock(&backlog.lock);
  while (backlog.size && uv_cond_timedwait(&backlog.is_done, &backlog.lock, LAST_WAIT) == 0) continue;
  uv_mutex_unlock(&backlog.lock);
}

static void add_line(const char *stamp, tp_log_level level, const char *text) {
  char *end = backlog.text + backlog.size;
  size_t room = MOST_WAITING - backlog.size, length = 0;
  if (backlog.dropped)
    length = (size_t)snprintf(end, room, "%s warning: %" PRIu64 " lines are left out, since the log was not read\n",
                              stamp, backlog.dropped);
  if (length < room)
    length += (size_t)snprintf(end + length, room - length, "%s %s: %s\n", stamp, tp_log_level_names[level], text);
  backlog.dropped = length < room ? 0 : backlog.dropped + 1;
  if (length < room) backlog.size += length;
}

void tp_log(tp_log_level level, const char *format, ...) {
  if (level > most_detailed) return;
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
  if (!backlog.runs) {
    (void)fprintf(stderr, "%s %s: %s\n", stamp, tp_log_level_names[level], text);
    return;
  }
  uv_mutex_lock(&backlog.lock);
  bool is_read = !backlog.size;
  add_line(stamp, level, text);
  uv_cond_signal(&backlog.has_lines);
  if (is_read) (void)uv_cond_timedwait(&backlog.is_done, &backlog.lock, USUAL_WAIT);
  uv_mutex_unlock(&backlog.lock);
}
