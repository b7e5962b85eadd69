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

size_t tp_stage_allowance(const tp_stage *stage) {
  const tp_host *host = stage->host;
  size_t used = tp_host_memory(host), limit = host->options.max_memory + host->figures.history_bytes;
  return used < limit ? limit - used : 1;
}

// glibc keeps the holes in its heaps until it is told otherwise.
static void return_free_pages(void) {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

void tp_stage_set_bytes(tp_stage *stage, size_t bytes, size_t history_bytes) {
  if (stage->bytes > bytes + LARGE_SHRINKING) return_free_pages();
  stage->host->figures.history_bytes += history_bytes - stage->history_bytes;
  stage->history_bytes = history_bytes;
  stage->host->figures.scene_bytes += bytes - stage->bytes;
  stage->bytes = bytes;
}

static void measure(tp_stage *stage) {
  tp_stage_set_bytes(stage, tp_playback_bytes(stage->playback) + tp_streams_bytes(&stage->streams),
                     tp_playback_history_bytes(stage->playback));
}

static void weigh(tp_stage *stage, double now, bool asked) {
  stage->weighed_time = now;
  stage->growth = 0;
  measure(stage);
  size_t used = tp_host_memory(stage->host), half = stage->host->options.max_memory / 2;
  if (used <= half) return;
  tp_playback_thin(stage->playback, used - half);
  measure(stage);
  if (!tp_host_memory_left(stage->host) && !asked) tp_host_ask_for_room(stage->host);
}

static size_t patience(const tp_stage *stage) {
  size_t by_size = tp_scene_object_count(tp_playback_scene(stage->playback)) / OBJECTS_PER_WAIT;
  size_t by_room = tp_host_memory_left(stage->host) / NOTABLE_GROWTH / 16;
  return 1 + (by_size < by_room ? by_size : by_room);
}

void tp_stage_grew(tp_stage *stage, size_t bytes) {
  stage->growth += bytes + 1;
  if (!stage->playback || stage->growth <= NOTABLE_GROWTH) return;
  if (bytes > NOTABLE_GROWTH || stage->growth > NOTABLE_GROWTH * patience(stage)) weigh(stage, tp_now(), false);
}

double tp_stage_weigh(tp_stage *stage, double now) {
  bool asked = stage->must_thin && atomic_exchange(&stage->must_thin, false);
  if (!stage->playback || (!stage->growth && !asked)) return INFINITY;
  double due = stage->weighed_time + WEIGHING_INTERVAL * (double)patience(stage);
  if (!asked && now < due) return due;
  weigh(stage, now, asked);
  return INFINITY;
}

bool tp_stage_make_room(tp_stage *stage) {
  tp_host *host = stage->host;
  if (tp_host_memory_left(host)) return true;
  tp_host_ask_for_room(host);
  for (int waited = 0; waited < PATIENCE_MILLISECONDS && !tp_host_memory_left(host); waited += POLL_MILLISECONDS)
    uv_sleep(POLL_MILLISECONDS);
  return tp_host_memory_left(host) > 0;
}
