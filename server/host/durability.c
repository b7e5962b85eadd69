#include "server/host/durability.h"

#include "server/host/log.h"
#include "server/host/work.h"
#include "server/playback/storage.h"

// How often a moving scene's step is noted, in seconds.
static const double MARK_INTERVAL = 1;

static bool has_replies(const tp_letters *letters) {
  for (const tp_letter *letter = letters->first; letter; letter = letter->next)
    if (letter->kind == TP_LETTER_REPLY) return true;
  return false;
}

static bool queue(tp_hosted_scene *hosted, tp_store_need need, uint64_t *ticket, tp_error *error) {
  tp_store *store = tp_keeper_store(hosted->host->keeper);
  bool was_stored = hosted->keeping.is_stored;
  hosted->keeping.is_stored = hosted->playback && !hosted->owner;
  *ticket = 0;
  if (hosted->keeping.is_stored)
    return tp_playback_store(hosted->playback, store, hosted->name, hosted->clock.speed, need, ticket, error);
  return !was_stored || tp_store_remove(store, hosted->name, ticket, error);
}

// Streams have gone on regardless, so their calls and frames stand.
static void fail_replies(tp_letters *letters, const tp_error *error) {
  for (tp_letter *letter = letters->first; letter; letter = letter->next) {
    tp_request *request = (tp_request *)letter;
    if (letter->kind != TP_LETTER_REPLY || request->failed || (request->method->flags & TP_METHOD_STREAMS)) continue;
    tp_request_fail(request, "storage", "%s; the scene is paused as it was last stored", error->message);
  }
}

static void fall_back(tp_hosted_scene *hosted, const tp_error *cause) {
  tp_log(TP_LOG_ERROR, "scene \"%s\" goes back to its last stored state: %s", hosted->name, cause->message);
  tp_work_interrupt(hosted);
  tp_letters_move(&hosted->keeping.held, &hosted->outgoing);
  fail_replies(&hosted->keeping.held, cause);
  tp_letters_move(&hosted->outgoing, &hosted->keeping.held);

  tp_error error = {0};
  tp_playback *playback = NULL;
  if (!tp_recover(tp_keeper_store(hosted->host->keeper), hosted->name, &hosted->host->options.playback, &playback,
                  &error))
    tp_log(TP_LOG_ERROR, "scene \"%s\" is left on disk until the next start: %s", hosted->name, error.message);
  tp_error_clear(&error);
  if (playback)
    tp_hosted_replace(hosted, playback);
  else
    tp_hosted_vacate(hosted, "the scene could not be stored");
  hosted->keeping.is_stored = playback != NULL;
  hosted->keeping.has_changes = false;
  tp_hosted_publish(hosted);
  tp_hosted_report(hosted);
}

// Returns whether the last deposit is settled.
static bool collect_deposit(tp_hosted_scene *hosted) {
  tp_keeping *keeping = &hosted->keeping;
  if (!keeping->deposit.ticket) return true;
  tp_error error = {0};
  tp_fate fate = tp_keeper_fate(hosted->host->keeper, &keeping->deposit, &error);
  if (fate == TP_FATE_PENDING) return false;
  keeping->deposit.ticket = 0;
  if (fate == TP_FATE_LOST) fall_back(hosted, &error);
  tp_host_post(hosted->host, &keeping->held, !hosted->playback);
  return true;
}

static void make_deposit(tp_hosted_scene *hosted, double now) {
  tp_keeping *keeping = &hosted->keeping;
  bool marks = (hosted->work || tp_clock_is_playing(&hosted->clock)) && now >= keeping->mark_time;
  if (!marks && !keeping->has_changes) return;
  if (marks) keeping->mark_time = now + MARK_INTERVAL;
  keeping->has_changes = false;
  tp_error error = {0};
  tp_keeper_prepare(hosted->host->keeper, &keeping->deposit);
  if (!queue(hosted, marks ? TP_STORE_MARK : TP_STORE_CHANGES, &keeping->deposit.ticket, &error)) {
    keeping->deposit.ticket = 0;
    fall_back(hosted, &error);
  }
  tp_error_clear(&error);
  if (!keeping->deposit.ticket) return;
  if (has_replies(&hosted->outgoing)) tp_letters_move(&keeping->held, &hosted->outgoing);
  tp_keeper_watch(hosted->host->keeper, &keeping->deposit);
}

void tp_hosted_send(tp_hosted_scene *hosted, double now) {
  if (hosted->host->keeper && collect_deposit(hosted)) make_deposit(hosted, now);
  // Frames need not wait for a mark, but may not overtake a reply.
  if (hosted->keeping.deposit.ticket && (hosted->keeping.held.first || has_replies(&hosted->outgoing))) return;
  tp_host_post(hosted->host, &hosted->outgoing, !hosted->playback);
}

bool tp_hosted_keep_finally(tp_hosted_scene *hosted, tp_error *error) {
  uint64_t ticket = 0;
  tp_work_interrupt(hosted);
  return queue(hosted, TP_STORE_CHECKPOINT, &ticket, error);
}
