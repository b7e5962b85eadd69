#include "server/host/durability.h"

#include "server/host/log.h"
#include "server/host/work.h"
#include "server/playback/storage.h"

// How often a moving scene's step is noted, in seconds.
static const double MARK_INTERVAL = 1;

static bool has_replies(const tp_messages *messages) {
  for (const tp_message *message = messages->first; message; message = message->next)
    if (message->kind == TP_MESSAGE_REPLY) return true;
  return false;
}

static bool queue(tp_hosted_scene *hosted, tp_store_need need, uint64_t *ticket, tp_error *error) {
  tp_store *store = tp_commit_thread_store(hosted->host->commit_thread);
  bool was_stored = hosted->durability.is_stored;
  hosted->durability.is_stored = hosted->playback && !hosted->owner;
  *ticket = 0;
  if (hosted->durability.is_stored)
    return tp_playback_store(hosted->playback, store, hosted->name, hosted->clock.speed, need, ticket, error);
  return !was_stored || tp_store_remove(store, hosted->name, ticket, error);
}

// Streams have gone on regardless, so their calls and frames stand.
static void fail_replies(tp_messages *messages, const tp_error *error) {
  for (tp_message *message = messages->first; message; message = message->next) {
    tp_request *request = (tp_request *)message;
    if (message->kind != TP_MESSAGE_REPLY || request->failed || (request->method->flags & TP_METHOD_STREAMS)) continue;
    tp_request_fail(request, "storage", "%s; the scene is paused as it was last stored", error->message);
  }
}

static void fall_back(tp_hosted_scene *hosted, const tp_error *cause) {
  tp_log(TP_LOG_ERROR, "scene \"%s\" goes back to its last stored state: %s", hosted->name, cause->message);
  tp_work_interrupt(hosted);
  tp_messages_move(&hosted->durability.held, &hosted->outgoing);
  fail_replies(&hosted->durability.held, cause);
  tp_messages_move(&hosted->outgoing, &hosted->durability.held);

  tp_error error = {0};
  tp_playback *playback = NULL;
  if (!tp_recover(tp_commit_thread_store(hosted->host->commit_thread), hosted->name, &hosted->host->options.playback,
                  &playback, &error))
    tp_log(TP_LOG_ERROR, "scene \"%s\" is left on disk until the next start: %s", hosted->name, error.message);
  tp_error_clear(&error);
  if (playback)
    tp_hosted_replace(hosted, playback);
  else
    tp_hosted_vacate(hosted, "the scene could not be stored");
  hosted->durability.is_stored = playback != NULL;
  hosted->durability.has_changes = false;
  tp_hosted_publish(hosted);
  tp_hosted_report(hosted);
}

// Returns whether the last deposit is settled.
static bool collect_deposit(tp_hosted_scene *hosted) {
  tp_durability *durability = &hosted->durability;
  if (!durability->deposit.ticket) return true;
  tp_error error = {0};
  tp_fate fate = tp_commit_thread_fate(hosted->host->commit_thread, &durability->deposit, &error);
  if (fate == TP_FATE_PENDING) return false;
  durability->deposit.ticket = 0;
  if (fate == TP_FATE_LOST) fall_back(hosted, &error);
  tp_host_post(hosted->host, &durability->held, !hosted->playback);
  return true;
}

static void make_deposit(tp_hosted_scene *hosted, double now) {
  tp_durability *durability = &hosted->durability;
  bool marks = (hosted->work || tp_clock_is_playing(&hosted->clock)) && now >= durability->mark_time;
  if (!marks && !durability->has_changes) return;
  if (marks) durability->mark_time = now + MARK_INTERVAL;
  durability->has_changes = false;
  tp_error error = {0};
  tp_commit_thread_prepare(hosted->host->commit_thread, &durability->deposit);
  if (!queue(hosted, marks ? TP_STORE_MARK : TP_STORE_CHANGES, &durability->deposit.ticket, &error)) {
    durability->deposit.ticket = 0;
    fall_back(hosted, &error);
  }
  tp_error_clear(&error);
  if (!durability->deposit.ticket) return;
  if (has_replies(&hosted->outgoing)) tp_messages_move(&durability->held, &hosted->outgoing);
  tp_commit_thread_watch(hosted->host->commit_thread, &durability->deposit);
}

void tp_hosted_send(tp_hosted_scene *hosted, double now) {
  if (hosted->host->commit_thread && collect_deposit(hosted)) make_deposit(hosted, now);
  // Frames need not wait for a mark, but may not overtake a reply.
  if (hosted->durability.deposit.ticket && (hosted->durability.held.first || has_replies(&hosted->outgoing))) return;
  tp_host_post(hosted->host, &hosted->outgoing, !hosted->playback);
}

bool tp_hosted_keep_finally(tp_hosted_scene *hosted, tp_error *error) {
  uint64_t ticket = 0;
  tp_work_interrupt(hosted);
  return queue(hosted, TP_STORE_CHECKPOINT, &ticket, error);
}
