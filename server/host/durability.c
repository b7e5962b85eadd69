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

static bool queue(tp_stage *stage, tp_store_need need, uint64_t *ticket, tp_error *error) {
  tp_store *store = tp_keeper_store(stage->host->keeper);
  bool was_stored = stage->keeping.is_stored;
  stage->keeping.is_stored = stage->playback && !stage->owner;
  *ticket = 0;
  if (stage->keeping.is_stored)
    return tp_playback_store(stage->playback, store, stage->name, stage->clock.speed, need, ticket, error);
  return !was_stored || tp_store_remove(store, stage->name, ticket, error);
}

// Streams have gone on regardless, so their calls and frames stand.
static void fail_replies(tp_letters *letters, const tp_error *error) {
  for (tp_letter *letter = letters->first; letter; letter = letter->next) {
    tp_request *request = (tp_request *)letter;
    if (letter->kind != TP_LETTER_REPLY || request->failed || (request->method->flags & TP_METHOD_STREAMS)) continue;
    tp_request_fail(request, "storage", "%s; the scene is paused as it was last stored", error->message);
  }
}

static void fall_back(tp_stage *stage, const tp_error *cause) {
  tp_log(TP_LOG_ERROR, "scene \"%s\" goes back to its last stored state: %s", stage->name, cause->message);
  tp_work_interrupt(stage);
  tp_letters_move(&stage->keeping.held, &stage->outgoing);
  fail_replies(&stage->keeping.held, cause);
  tp_letters_move(&stage->outgoing, &stage->keeping.held);

  tp_error error = {0};
  tp_playback *playback = NULL;
  if (!tp_recover(tp_keeper_store(stage->host->keeper), stage->name, &stage->host->options.playback, &playback, &error))
    tp_log(TP_LOG_ERROR, "scene \"%s\" is left on disk until the next start: %s", stage->name, error.message);
  tp_error_clear(&error);
  if (playback)
    tp_stage_replace(stage, playback);
  else
    tp_stage_vacate(stage, "the scene could not be stored");
  stage->keeping.is_stored = playback != NULL;
  stage->keeping.has_changes = false;
  tp_stage_publish(stage);
  tp_stage_report(stage);
}

// Returns whether the last deposit is settled.
static bool collect_deposit(tp_stage *stage) {
  tp_keeping *keeping = &stage->keeping;
  if (!keeping->deposit.ticket) return true;
  tp_error error = {0};
  tp_fate fate = tp_keeper_fate(stage->host->keeper, &keeping->deposit, &error);
  if (fate == TP_FATE_PENDING) return false;
  keeping->deposit.ticket = 0;
  if (fate == TP_FATE_LOST) fall_back(stage, &error);
  tp_host_post(stage->host, &keeping->held, !stage->playback);
  return true;
}

static void make_deposit(tp_stage *stage, double now) {
  tp_keeping *keeping = &stage->keeping;
  bool marks = (stage->work || tp_clock_is_playing(&stage->clock)) && now >= keeping->mark_time;
  if (!marks && !keeping->has_changes) return;
  if (marks) keeping->mark_time = now + MARK_INTERVAL;
  keeping->has_changes = false;
  tp_error error = {0};
  tp_keeper_prepare(stage->host->keeper, &keeping->deposit);
  if (!queue(stage, marks ? TP_STORE_MARK : TP_STORE_CHANGES, &keeping->deposit.ticket, &error)) {
    keeping->deposit.ticket = 0;
    fall_back(stage, &error);
  }
  tp_error_clear(&error);
  if (!keeping->deposit.ticket) return;
  if (has_replies(&stage->outgoing)) tp_letters_move(&keeping->held, &stage->outgoing);
  tp_keeper_watch(stage->host->keeper, &keeping->deposit);
}

void tp_stage_send(tp_stage *stage, double now) {
  if (stage->host->keeper && collect_deposit(stage)) make_deposit(stage, now);
  // Frames need not wait for a mark, but may not overtake a reply.
  if (stage->keeping.deposit.ticket && (stage->keeping.held.first || has_replies(&stage->outgoing))) return;
  tp_host_post(stage->host, &stage->outgoing, !stage->playback);
}

bool tp_stage_keep_finally(tp_stage *stage, tp_error *error) {
  uint64_t ticket = 0;
  tp_work_interrupt(stage);
  return queue(stage, TP_STORE_CHECKPOINT, &ticket, error);
}
