#include "server/host/budget.h"

#include <malloc.h>

// Weighing walks the whole scene, so it waits this many seconds unless that many bytes may have come.
// Both grow with the number of objects, so that an edit costs the same in a scene of any size.
static const double WEIGHING_INTERVAL = 0.25;
enum { NOTABLE_GROWTH = 256 << 10, OBJECTS_PER_WAIT = 1000, LARGE_SHRINKING = 8 << 20 };

// For other scenes to thin their histories.
enum { PATIENCE_MILLISECONDS = 100, POLL_MILLISECONDS = 2 };

bool tp_method_takes_memory(const tp_method *method) {
  static const char *const names[] = {"mesh.add",   "object.add",  "object.set", "scene.batch",
                                      "scene.fork", "stream.open", "stream.set"};
  for (size_t i = 0; i < TP_COUNT(names); i++)
    if (strcmp(method->name, names[i]) == 0) return true;
  return false;
}

size_t tp_hosted_allowance(const tp_hosted_scene *hosted) {
  const tp_host *host = hosted->host;
  size_t used = tp_host_memory(host), limit = host->options.max_memory + host->figures.history_bytes;
  return used < limit ? limit - used : 1;
}

// glibc keeps the holes in its heaps until it is told otherwise.
static void return_free_pages(void) {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

void tp_hosted_set_bytes(tp_hosted_scene *hosted, size_t bytes, size_t history_bytes) {
  if (hosted->bytes > bytes + LARGE_SHRINKING) return_free_pages();
  hosted->host->figures.history_bytes += history_bytes - hosted->history_bytes;
  hosted->history_bytes = history_bytes;
  hosted->host->figures.scene_bytes += bytes - hosted->bytes;
  hosted->bytes = bytes;
}

static void measure(tp_hosted_scene *hosted) {
  tp_hosted_set_bytes(hosted, tp_playback_bytes(hosted->playback) + tp_streams_bytes(&hosted->streams),
                      tp_playback_history_bytes(hosted->playback));
}

static void weigh(tp_hosted_scene *hosted, double now, bool asked) {
  hosted->weighed_time = now;
  hosted->growth = 0;
  measure(hosted);
  size_t used = tp_host_memory(hosted->host), half = hosted->host->options.max_memory / 2;
  if (used <= half) return;
  tp_playback_thin(hosted->playback, used - half);
  measure(hosted);
  if (!tp_host_memory_left(hosted->host) && !asked) tp_host_ask_for_room(hosted->host);
}

static size_t patience(const tp_hosted_scene *hosted) {
  size_t by_size = tp_scene_object_count(tp_playback_scene(hosted->playback)) / OBJECTS_PER_WAIT;
  size_t by_room = tp_host_memory_left(hosted->host) / NOTABLE_GROWTH / 16;
  return 1 + (by_size < by_room ? by_size : by_room);
}

void tp_hosted_grew(tp_hosted_scene *hosted, size_t bytes) {
  hosted->growth += bytes + 1;
  if (!hosted->playback || hosted->growth <= NOTABLE_GROWTH) return;
  if (bytes > NOTABLE_GROWTH || hosted->growth > NOTABLE_GROWTH * patience(hosted)) weigh(hosted, tp_now(), false);
}

double tp_hosted_weigh(tp_hosted_scene *hosted, double now) {
  bool asked = hosted->must_thin && atomic_exchange(&hosted->must_thin, false);
  if (!hosted->playback || (!hosted->growth && !asked)) return INFINITY;
  double due = hosted->weighed_time + WEIGHING_INTERVAL * (double)patience(hosted);
  if (!asked && now < due) return due;
  weigh(hosted, now, asked);
  return INFINITY;
}

bool tp_hosted_make_room(tp_hosted_scene *hosted) {
  tp_host *host = hosted->host;
  if (tp_host_memory_left(host)) return true;
  tp_host_ask_for_room(host);
  for (int waited = 0; waited < PATIENCE_MILLISECONDS && !tp_host_memory_left(host); waited += POLL_MILLISECONDS)
    uv_sleep(POLL_MILLISECONDS);
  return tp_host_memory_left(host) > 0;
}
