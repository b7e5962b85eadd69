#include "server/host/rebuild.h"

#include "server/host/budget.h"
#include "server/host/log.h"
#include "server/host/participants.h"
#include "server/host/watch.h"
#include "server/playback/storage.h"

// In seconds, after a failure.
static const double RETRY_INTERVAL = 5;

bool tp_hosted_is_broken(const tp_hosted_scene *hosted) {
  return tp_hosted_awaits_rebuild(hosted) && hosted->fault && tp_now() < hosted->fault_time + RETRY_INTERVAL;
}

bool tp_hosted_wants_rebuild(const tp_hosted_scene *hosted) {
  if (!tp_hosted_awaits_rebuild(hosted) || tp_hosted_is_broken(hosted)) return false;
  // Reading the store drops what is queued for it.
  if (tp_playback_is_dormant(hosted->playback) && hosted->durability.deposit.ticket) return false;
  return !hosted->fault || hosted->fresh.first || hosted->work;
}

static bool recover(tp_hosted_scene *hosted, const tp_step_options *options, tp_error *error) {
  tp_host *host = hosted->host;
  tp_playback *playback =
      tp_recover(tp_commit_thread_store(host->commit_thread), hosted->name, &host->options.playback, options, error);
  if (!playback) return false;
  hosted->past_jumps += tp_playback_jumps(hosted->playback) + 1;
  tp_playback_destroy(hosted->playback);
  hosted->playback = playback;
  hosted->next_event = tp_playback_next_event(playback);
  tp_scope_commit();
  tp_hosted_follow_roster(hosted);
  tp_hosted_restart_linger(hosted, tp_now());
  for (uint32_t i = 0; i < error->warning_count; i++)
    tp_log(TP_LOG_WARNING, "scene \"%s\": %s", hosted->name, error->warnings[i]);
  return true;
}

static void note_fault(tp_hosted_scene *hosted, const tp_error *error) {
  tp_log(TP_LOG_ERROR, "scene \"%s\" cannot be brought back, and is left as it is: %s", hosted->name, error->message);
  free(hosted->fault);
  hosted->fault = strdup(error->message);
  hosted->fault_time = tp_now();
}

void tp_hosted_rebuild(tp_hosted_scene *hosted, const tp_turn *turn) {
  tp_error error = {0};
  tp_step_options options = {turn->workers, NULL, NULL};
  tp_work_watch watch = {hosted, turn, .what = TP_WATCHED_REBUILD};
  tp_scope scope = {.account = hosted->account};
  tp_watch_enter(&watch, &scope);
  bool rebuilt = tp_playback_is_dormant(hosted->playback) ? recover(hosted, &options, &error)
                                                          : tp_playback_rebuild(hosted->playback, &options, &error);
  tp_stop stop = tp_scope_leave(&scope);
  tp_explain_stop(hosted->host, stop, &error);
  if (!rebuilt && stop != TP_STOP_CANCELLED) note_fault(hosted, &error);
  tp_error_clear(&error);
  if (!rebuilt) return;
  free(hosted->fault);
  hosted->fault = NULL;
  if (!tp_clock_is_playing(&hosted->clock) && !hosted->work) tp_playback_free_room(hosted->playback);
  // The time that it took is not made up.
  double speed = hosted->clock.speed;
  tp_clock_pause(&hosted->clock);
  if (speed > 0) tp_hosted_play(hosted, speed);
  if (hosted->guests.count) hosted->has_departures = true;
}
