#include "server/host/hosted_scene.h"

#include "server/host/budget.h"
#include "server/host/work.h"

#include <stdio.h>

// What a feed is taken to cost for each element, until the scene is weighed.
enum { FEED_BYTES = 128 };

static void destroy(tp_task *task) {
  tp_stage *stage = (tp_stage *)task;
  tp_stage_vacate(stage, NULL);
  tp_work_gather(stage);
  tp_requests_clear(&stage->mailbox);
  tp_requests_clear(&stage->fresh);
  tp_requests_clear(&stage->parked);
  tp_requests_clear(&stage->outgoing);
  tp_requests_clear(&stage->keeping.held);
  if (stage->keeping.deposit.ticket) tp_keeper_forget(stage->host->keeper, &stage->keeping.deposit);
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
  stage->keeping.deposit.task = &stage->task;
  return stage;
}

void tp_stage_deliver(tp_stage *stage, tp_letters *requests) {
  uv_mutex_lock(&stage->lock);
  tp_letters_move(&stage->mailbox, requests);
  uv_mutex_unlock(&stage->lock);
  tp_pool_wake(stage->host->pool, &stage->task);
}

static void drop_scene(tp_stage *stage) {
  tp_work_disown(stage);
  stage->owner = NULL;
  stage->keeping.has_changes = true;
  while (stage->guests.count) tp_peer_release(stage->guests.items[--stage->guests.count]);
  TP_RELEASE(stage->guests);
  if (stage->playback) stage->past_jumps += tp_playback_jumps(stage->playback) + 1;
  tp_playback_destroy(stage->playback);
  stage->playback = NULL;
  stage->clock = (tp_clock){0};
}

bool tp_stage_install(tp_stage *stage, tp_playback *playback, tp_error *error) {
  size_t bytes = tp_playback_bytes(playback), before = stage->bytes, limit = stage->host->options.max_memory;
  tp_stage_set_bytes(stage, bytes, stage->history_bytes);
  if (!tp_stage_make_room(stage)) {
    tp_stage_set_bytes(stage, before, stage->history_bytes);
    tp_playback_destroy(playback);
    return tp_fail(error, TP_ERROR_TOO_LARGE,
                   "the scene needs %zu bytes, and %zu of the %zu that --max-memory allows are in use", bytes,
                   tp_host_memory(stage->host), limit);
  }
  tp_stage_replace(stage, playback);
  return true;
}

void tp_stage_replace(tp_stage *stage, tp_playback *playback) {
  drop_scene(stage);
  stage->playback = playback;
  stage->next_event = tp_playback_next_event(playback);
  tp_stage_grew(stage, 0);
}

void tp_stage_vacate(tp_stage *stage, const char *reason) {
  drop_scene(stage);
  tp_streams_close_all(&stage->streams, reason);
  tp_stage_set_bytes(stage, 0, 0);
}

void tp_stage_play(tp_stage *stage, double speed) {
  tp_clock_play(&stage->clock, speed, tp_scene_settings(tp_stage_scene(stage))->step_rate, tp_now());
}

static void publish_events(tp_stage *stage) {
  uint64_t since = stage->next_event;
  stage->next_event = tp_playback_next_event(stage->playback);
  if (since == stage->next_event || !tp_streams_want_events(&stage->streams)) return;
  tp_buffer members = {0};
  tp_write_text(&members, "events");
  tp_playback_write_events(stage->playback, since, &members);
  tp_streams_publish_events(&stage->streams, &members);
}

void tp_stage_publish(tp_stage *stage) {
  stage->publish_time = INFINITY;
  if (stage->playback) publish_events(stage);
  if (!stage->streams.subscribers.count) return;
  const tp_scene *scene = tp_stage_scene(stage);
  tp_moment moment = {stage->past_jumps + tp_playback_jumps(stage->playback), tp_scene_step_number(scene), stage->edits,
                      tp_scene_stamps(scene)};
  if (memcmp(&moment, &stage->moment, sizeof moment) != 0) stage->revision++;
  stage->moment = moment;
  tp_view view = {scene, moment.jumps, stage->revision, tp_clock_is_playing(&stage->clock), tp_now()};
  stage->publish_time = tp_streams_publish(&stage->streams, &view);
  if (stage->streams.new_feeds)
    tp_stage_grew(stage, stage->streams.new_feeds * tp_scene_element_count(scene) * FEED_BYTES);
  stage->streams.new_feeds = 0;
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
  if (stage->owner && stage->owner->gone) tp_stage_vacate(stage, "the scene was transient, and its owner has left");
  for (uint32_t i = stage->guests.count; i--;) {
    tp_peer *peer = stage->guests.items[i];
    if (!peer->gone) continue;
    if (tp_playback_disconnect(stage->playback, peer->id)) {
      stage->edits++;
      stage->keeping.has_changes = true;
    }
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
  if (streams->subscribers.count < stage->counted_streams) tp_stage_grew(stage, 0);
  stage->counted_streams = streams->subscribers.count;
  streams->frames_sent = streams->frames_skipped = 0;
}

void tp_stage_report(tp_stage *stage) {
  report_streams(stage);
  if (stage->playback) {
    stage->summary.step = tp_scene_step_number(tp_stage_scene(stage));
    stage->summary.element_count = tp_scene_element_count(tp_stage_scene(stage));
    stage->summary.speed = stage->clock.speed;
  }
  stage->summary.exists = stage->playback != NULL;
}
