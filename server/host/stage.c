#include "server/host/stage.h"

#include "server/host/work.h"

#include <stdio.h>

// Weighing walks the whole scene, so it is done at most this often, in seconds.
static const double WEIGHING_INTERVAL = 0.25;

static void drop_requests(tp_letters *requests) {
  for (tp_letter *letter; (letter = tp_letters_pop(requests));) tp_request_destroy((tp_request *)letter);
}

static void destroy(tp_task *task) {
  tp_stage *stage = (tp_stage *)task;
  tp_work_abandon_all(stage);
  tp_stage_vacate(stage, NULL);
  drop_requests(&stage->mailbox);
  drop_requests(&stage->fresh);
  drop_requests(&stage->parked);
  tp_letters_clear(&stage->outgoing);
  uv_mutex_destroy(&stage->lock);
  free(stage);
}

tp_stage *tp_stage_create(tp_host *host, const char *name) {
  tp_stage *stage = calloc(1, sizeof *stage);
  if (!stage || uv_mutex_init(&stage->lock)) {
    free(stage);
    return NULL;
  }
  stage->task = (tp_task){.run = tp_stage_take_turn, .end = destroy};
  stage->host = host;
  (void)snprintf(stage->name, sizeof stage->name, "%s", name);
  stage->streams.letters = &stage->outgoing;
  stage->revision = 1;
  return stage;
}

void tp_stage_deliver(tp_stage *stage, tp_letters *requests) {
  uv_mutex_lock(&stage->lock);
  tp_letters_move(&stage->mailbox, requests);
  uv_mutex_unlock(&stage->lock);
  tp_pool_wake(stage->host->pool, &stage->task);
}

static void set_bytes(tp_stage *stage, size_t bytes) {
  stage->host->figures.scene_bytes += bytes - stage->bytes;
  stage->bytes = bytes;
}

static void drop_scene(tp_stage *stage) {
  while (stage->guests.count) tp_peer_release(stage->guests.items[--stage->guests.count]);
  TP_RELEASE(stage->guests);
  if (stage->playback) stage->past_jumps += tp_playback_jumps(stage->playback) + 1;
  tp_playback_destroy(stage->playback);
  stage->playback = NULL;
  stage->clock = (tp_clock){0};
}

bool tp_stage_install(tp_stage *stage, tp_playback *playback, tp_error *error) {
  size_t bytes = tp_playback_bytes(playback), before = stage->bytes, limit = stage->host->options.max_memory;
  set_bytes(stage, bytes);
  if (tp_host_memory(stage->host) > limit) {
    set_bytes(stage, before);
    tp_playback_destroy(playback);
    return tp_fail(error, TP_ERROR_TOO_LARGE,
                   "the scene needs %zu bytes, and %zu of the %zu that --max-memory allows are in use", bytes,
                   tp_host_memory(stage->host), limit);
  }
  drop_scene(stage);
  stage->playback = playback;
  return true;
}

void tp_stage_vacate(tp_stage *stage, const char *reason) {
  tp_streams_close_all(&stage->streams, reason);
  drop_scene(stage);
  set_bytes(stage, 0);
}

void tp_stage_play(tp_stage *stage, double speed) {
  tp_clock_play(&stage->clock, speed, tp_scene_settings(tp_stage_scene(stage))->step_rate, tp_now());
}

void tp_stage_publish(tp_stage *stage) {
  stage->publish_time = INFINITY;
  if (!stage->streams.subscribers.count) return;
  const tp_scene *scene = tp_stage_scene(stage);
  tp_moment moment = {stage->past_jumps + tp_playback_jumps(stage->playback), tp_scene_step_number(scene), stage->edits,
                      tp_scene_stamps(scene)};
  if (memcmp(&moment, &stage->moment, sizeof moment) != 0) stage->revision++;
  stage->moment = moment;
  tp_view view = {scene, moment.jumps, stage->revision, tp_clock_is_playing(&stage->clock), tp_now()};
  stage->publish_time = tp_streams_publish(&stage->streams, &view);
}

bool tp_stage_admit(tp_stage *stage, tp_peer *peer) {
  if (peer->gone) stage->has_departures = true;
  for (uint32_t i = stage->guests.count; i--;)
    if (stage->guests.items[i] == peer) return true;
  if (!TP_PUSH(stage->guests, peer)) return false;
  tp_peer_retain(peer);
  return true;
}

void tp_stage_see_off(tp_stage *stage) {
  for (uint32_t i = stage->guests.count; i--;) {
    tp_peer *peer = stage->guests.items[i];
    if (!peer->gone) continue;
    stage->edits += tp_playback_disconnect(stage->playback, peer->id);
    stage->guests.items[i] = stage->guests.items[--stage->guests.count];
    tp_peer_release(peer);
  }
}

static void report_streams(tp_stage *stage) {
  tp_figures *figures = &stage->host->figures;
  tp_streams *streams = &stage->streams;
  if (!stage->counted_streams && !streams->subscribers.count && !streams->frames_sent) return;
  figures->streams += (uint64_t)streams->subscribers.count - stage->counted_streams;
  figures->frames_sent += streams->frames_sent;
  figures->frames_skipped += streams->frames_skipped;
  stage->counted_streams = streams->subscribers.count;
  streams->frames_sent = streams->frames_skipped = 0;
}

double tp_stage_report(tp_stage *stage, double now) {
  report_streams(stage);
  if (stage->playback) {
    stage->summary.step = tp_scene_step_number(tp_stage_scene(stage));
    stage->summary.element_count = tp_scene_element_count(tp_stage_scene(stage));
    stage->summary.speed = stage->clock.speed;
  }
  stage->summary.exists = stage->playback != NULL;
  if (!stage->playback || !stage->needs_weighing) return INFINITY;
  if (now < stage->weighed_time + WEIGHING_INTERVAL) return stage->weighed_time + WEIGHING_INTERVAL;
  set_bytes(stage, tp_playback_bytes(stage->playback) + tp_streams_bytes(&stage->streams));
  stage->weighed_time = now;
  stage->needs_weighing = false;
  return INFINITY;
}
