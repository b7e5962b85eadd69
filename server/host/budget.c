#include "server/host/budget.h"

// Weighing walks the whole scene, so it waits this many seconds unless that many bytes may have come.
static const double WEIGHING_INTERVAL = 0.25;
enum { NOTABLE_GROWTH = 256 << 10 };

// For other scenes to thin their histories.
enum { PATIENCE_MILLISECONDS = 100, POLL_MILLISECONDS = 2 };

bool tp_method_takes_memory(const tp_method *method) {
  static const char *const names[] = {"mesh.add",    "object.add", "object.set",
                                      "scene.batch", "scene.fork", "stream.open"};
  for (size_t i = 0; i < TP_COUNT(names); i++)
    if (strcmp(method->name, names[i]) == 0) return true;
  return false;
}

void tp_stage_set_bytes(tp_stage *stage, size_t bytes) {
  stage->host->figures.scene_bytes += bytes - stage->bytes;
  stage->bytes = bytes;
}

static void weigh(tp_stage *stage, double now) {
  stage->weighed_time = now;
  stage->growth = 0;
  size_t streams = tp_streams_bytes(&stage->streams);
  tp_stage_set_bytes(stage, tp_playback_bytes(stage->playback) + streams);
  size_t used = tp_host_memory(stage->host), half = stage->host->options.max_memory / 2;
  if (used <= half) return;
  tp_playback_thin(stage->playback, used - half);
  tp_stage_set_bytes(stage, tp_playback_bytes(stage->playback) + streams);
}

void tp_stage_grew(tp_stage *stage, size_t bytes) {
  stage->growth += bytes + 1;
  if (stage->playback && stage->growth > NOTABLE_GROWTH) weigh(stage, tp_now());
}

double tp_stage_weigh(tp_stage *stage, double now) {
  bool asked = stage->must_thin && atomic_exchange(&stage->must_thin, false);
  if (!stage->playback || (!stage->growth && !asked)) return INFINITY;
  if (!asked && now < stage->weighed_time + WEIGHING_INTERVAL) return stage->weighed_time + WEIGHING_INTERVAL;
  weigh(stage, now);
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
