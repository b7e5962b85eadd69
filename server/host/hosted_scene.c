#include "server/host/hosted_scene.h"

#include "server/host/budget.h"
#include "server/host/participants.h"
#include "server/host/work.h"

#include <stdio.h>

static void destroy(tp_pool_task *task) {
  tp_hosted_scene *hosted = (tp_hosted_scene *)task;
  tp_hosted_vacate(hosted, NULL);
  tp_work_gather(hosted);
  hosted->host->figures.spare_bytes -= hosted->spare_bytes;
  tp_set_reserve(&hosted->reserve, 0);
  tp_requests_clear(&hosted->mailbox);
  tp_requests_clear(&hosted->fresh);
  tp_requests_clear(&hosted->parked);
  tp_requests_clear(&hosted->outgoing);
  tp_requests_clear(&hosted->durability.held);
  if (hosted->durability.deposit.ticket)
    tp_commit_thread_forget(hosted->host->commit_thread, &hosted->durability.deposit);
  uv_mutex_destroy(&hosted->lock);
  free(hosted);
}

tp_hosted_scene *tp_hosted_create(tp_host *host, const char *name) {
  tp_hosted_scene *hosted = calloc(1, sizeof *hosted);
  if (!hosted || uv_mutex_init(&hosted->lock)) {
    free(hosted);
    return NULL;
  }
  hosted->task = (tp_pool_task){.run = tp_hosted_take_turn, .end = destroy, .size = sizeof *hosted};
  hosted->host = host;
  (void)snprintf(hosted->name, sizeof hosted->name, "%s", name);
  hosted->streams.messages = &hosted->outgoing;
  hosted->revision = 1;
  hosted->durability.deposit.task = &hosted->task;
  return hosted;
}

// Whether the scene's last turns tell nothing of how long these calls will take.
static bool are_doubtful(const tp_hosted_scene *hosted, const tp_messages *requests) {
  enum { OPEN_ENDED = TP_METHOD_CREATES | TP_METHOD_FORKS | TP_METHOD_ADDS | TP_METHOD_SAVES | TP_METHOD_SEARCHES };
  for (const tp_message *message = requests->first; message; message = message->next) {
    uint32_t flags = ((const tp_request *)message)->method->flags;
    if (flags & TP_METHOD_STEPS ? !hosted->summary.is_tried : flags & (OPEN_ENDED | TP_METHOD_PAUSES)) return true;
  }
  return false;
}

void tp_hosted_deliver(tp_hosted_scene *hosted, tp_messages *requests) {
  bool is_doubtful = are_doubtful(hosted, requests);
  uv_mutex_lock(&hosted->lock);
  tp_messages_move(&hosted->mailbox, requests);
  uv_mutex_unlock(&hosted->lock);
  (is_doubtful ? tp_pool_wake_doubtful : tp_pool_wake)(hosted->host->pool, &hosted->task);
}

void tp_hosted_take_mail(tp_hosted_scene *hosted) {
  uv_mutex_lock(&hosted->lock);
  tp_messages_move(&hosted->fresh, &hosted->mailbox);
  uv_mutex_unlock(&hosted->lock);
}

bool tp_hosted_can_serve(const tp_hosted_scene *hosted, const tp_request *request) {
  if (!(request->method->flags & (TP_METHOD_STATELESS | TP_METHOD_CREATES))) return false;
  const tp_message *first = hosted->fresh.first;
  while (first->peer != request->message.peer) first = first->next;
  return first == &request->message;
}

static void drop_scene(tp_hosted_scene *hosted) {
  tp_work_disown(hosted);
  hosted->owner = NULL;
  hosted->durability.has_changes = true;
  while (hosted->guests.count) tp_peer_release(hosted->guests.items[--hosted->guests.count]);
  TP_RELEASE(hosted->guests);
  if (hosted->playback) hosted->past_jumps += tp_playback_jumps(hosted->playback) + 1;
  tp_playback_destroy(hosted->playback);
  tp_account_release(hosted->account);
  free(hosted->fault);
  hosted->playback = NULL;
  hosted->account = NULL;
  hosted->fault = NULL;
  hosted->tried_stamp = hosted->calm_bytes = 0;
  hosted->clock = (tp_clock){0};
}

void tp_hosted_replace(tp_hosted_scene *hosted, tp_playback *playback, tp_account *account) {
  tp_account_retain(account);
  drop_scene(hosted);
  hosted->playback = playback;
  hosted->account = account;
  hosted->next_event = tp_playback_next_event(playback);
  tp_hosted_follow_roster(hosted);
}

void tp_hosted_vacate(tp_hosted_scene *hosted, const char *reason) {
  drop_scene(hosted);
  tp_hosted_follow_roster(hosted);
  tp_streams_close_all(&hosted->streams, reason);
  tp_hosted_drop_participants(hosted);
}

void tp_hosted_play(tp_hosted_scene *hosted, double speed) {
  tp_clock_play(&hosted->clock, speed, tp_scene_settings(tp_hosted_simulation(hosted))->step_rate, tp_now());
}

static void publish_events(tp_hosted_scene *hosted) {
  uint64_t since = hosted->next_event;
  hosted->next_event = tp_playback_next_event(hosted->playback);
  if (since == hosted->next_event || !tp_streams_want_events(&hosted->streams)) return;
  tp_buffer list = {0};
  tp_playback_write_events(hosted->playback, since, &list);
  tp_streams_publish_events(&hosted->streams, tp_hosted_simulation(hosted), &list);
  tp_buffer_free(&list);
}

// Streams that hold back changes of motion need a frame to send them with, which a playing scene brings by itself.
static double next_release(const tp_hosted_scene *hosted) {
  return tp_clock_is_playing(&hosted->clock) ? INFINITY
                                             : tp_streams_release_time(&hosted->streams, hosted->release_time);
}

void tp_hosted_publish(tp_hosted_scene *hosted, const tp_peer *caller) {
  hosted->publish_time = INFINITY;
  if (hosted->playback && tp_hosted_simulation(hosted)) publish_events(hosted);
  const tp_scene *scene = hosted->streams.subscribers.count ? tp_hosted_simulation(hosted) : NULL;
  if (!scene) return;
  tp_moment moment = {hosted->past_jumps + tp_playback_jumps(hosted->playback), tp_scene_step_number(scene),
                      hosted->edits, tp_scene_stamps(scene)};
  if (memcmp(&moment, &hosted->moment, sizeof moment) != 0) hosted->revision++;
  hosted->moment = moment;
  double now = tp_now();
  if (next_release(hosted) <= now) {
    hosted->revision++;
    hosted->release_time = now;
  }
  tp_view view = {scene, moment.jumps,           hosted->revision, tp_clock_is_playing(&hosted->clock),
                  now,   &hosted->streams.bounds};
  tp_scope limits = tp_budget_scope(hosted->host, TP_NEED_ANSWERING, NULL);
  limits.share = tp_connection_share(hosted->host);
  hosted->publish_time = tp_streams_publish(&hosted->streams, &view, caller, &limits);
  hosted->publish_time = fmin(hosted->publish_time, next_release(hosted));
}

bool tp_hosted_admit(tp_hosted_scene *hosted, tp_peer *peer) {
  if (peer->gone) hosted->has_departures = true;
  for (uint32_t i = hosted->guests.count; i--;)
    if (hosted->guests.items[i] == peer) return true;
  if (!TP_PUSH(hosted->guests, peer)) return false;
  tp_peer_retain(peer);
  return true;
}

void tp_hosted_see_off(tp_hosted_scene *hosted) {
  hosted->streams.has_departures = true;
  tp_hosted_drop_departed(hosted, tp_now());
  if (hosted->owner && hosted->owner->gone) tp_hosted_vacate(hosted, "the scene was transient, and its owner has left");
  if (!hosted->playback || !tp_hosted_simulation(hosted)) return;
  tp_scope scope = {.account = hosted->account};
  tp_scope_enter(&scope);
  for (uint32_t i = hosted->guests.count; i--;) {
    tp_peer *peer = hosted->guests.items[i];
    if (!peer->gone) continue;
    if (tp_playback_disconnect(hosted->playback, peer->id)) {
      hosted->edits++;
      hosted->durability.has_changes = true;
    }
    hosted->guests.items[i] = hosted->guests.items[--hosted->guests.count];
    tp_peer_release(peer);
  }
  tp_scope_leave(&scope);
}

static void report_streams(tp_hosted_scene *hosted) {
  tp_figures *figures = &hosted->host->figures;
  tp_streams *streams = &hosted->streams;
  if (!hosted->counted_streams && !streams->subscribers.count && !streams->frames_sent) return;
  figures->streams += (uint64_t)streams->subscribers.count - hosted->counted_streams;
  figures->frames_sent += streams->frames_sent;
  figures->frames_skipped += streams->frames_skipped;
  hosted->counted_streams = streams->subscribers.count;
  streams->frames_sent = streams->frames_skipped = 0;
}

void tp_hosted_note_step(tp_hosted_scene *hosted) {
  const tp_scene *scene = tp_hosted_simulation(hosted);
  hosted->host->figures.steps++;
  if (scene) hosted->tried_stamp = tp_scene_stamps(scene).defined + 1;
}

void tp_hosted_report(tp_hosted_scene *hosted) {
  report_streams(hosted);
  if (hosted->playback) {
    const tp_scene *scene = tp_hosted_simulation(hosted);
    hosted->summary.step = tp_playback_step(hosted->playback);
    if (scene) hosted->summary.element_count = tp_scene_element_count(scene);
    hosted->summary.is_tried = scene && hosted->tried_stamp == tp_scene_stamps(scene).defined + 1;
    hosted->summary.held = tp_playback_held(hosted->playback);
    hosted->summary.speed = hosted->clock.speed;
  }
  hosted->summary.exists = hosted->playback != NULL;
}
