#include "server/host/durability.h"

#include "server/host/log.h"
#include "server/host/work.h"
#include "server/memory/scope.h"
#include "server/playback/storage.h"

// How often a moving scene's step is noted, in seconds.
static const double MARK_INTERVAL = 1;

enum { MAX_RETAKES = 8 };

static bool has_replies(const tp_messages *messages) {
  for (const tp_message *message = messages->first; message; message = message->next)
    if (message->kind == TP_MESSAGE_REPLY) return true;
  return false;
}

static bool can_queue(const tp_hosted_scene *hosted, bool is_whole) {
  return is_whole || !hosted->playback || hosted->owner || tp_playback_continues_journal(hosted->playback);
}

static bool queue(tp_hosted_scene *hosted, tp_store_need need, bool is_whole, uint64_t *ticket, tp_error *error) {
  tp_store *store = tp_commit_thread_store(hosted->host->commit_thread);
  bool was_stored = hosted->durability.is_stored;
  hosted->durability.is_stored = hosted->playback && !hosted->owner;
  *ticket = 0;
  if (!hosted->durability.is_stored) return !was_stored || tp_store_remove(store, hosted->name, ticket, error);
  tp_scope scope = {.account = tp_overdraft()};
  tp_scope_enter(&scope);
  bool queued =
      tp_playback_store(hosted->playback, store, hosted->name, hosted->clock.speed, need, is_whole, ticket, error);
  tp_scope_leave(&scope);
  return queued;
}

// Streams have gone on regardless, so their calls and frames stand. So do refusals, but not that of work which was
// ended part way: what it has done is lost too.
static void fail_replies(tp_messages *messages, const tp_error *error, bool is_stored) {
  for (tp_message *message = messages->first; message; message = message->next) {
    tp_request *request = (tp_request *)message;
    if (message->kind != TP_MESSAGE_REPLY || (request->failed && !request->was_cancelled)) continue;
    if (request->method->flags & TP_METHOD_STREAMS) continue;
    tp_request_fail(request, "storage", "%s; %s", error->message,
                    is_stored ? "the scene is paused as it was last stored" : "this daemon has no such scene now");
  }
}

static bool is_only_reply_to_peer(const tp_messages *messages, const tp_message *reply) {
  for (const tp_message *message = messages->first; message; message = message->next)
    if (message != reply && message->kind == TP_MESSAGE_REPLY && message->peer == reply->peer) return false;
  return true;
}

// A save that showed others' lost edits is served again, ahead of all calls. One that is pipelined with its own
// connection's calls fails with them, which keeps their order.
static void retake_saves(tp_hosted_scene *hosted) {
  for (tp_message *message = hosted->outgoing.first, *next; message; message = next) {
    next = message->next;
    tp_request *request = (tp_request *)message;
    if (message->kind != TP_MESSAGE_REPLY || !request->can_be_retaken || request->retakes == MAX_RETAKES) continue;
    if (!is_only_reply_to_peer(&hosted->outgoing, message) || !tp_request_reopen(request)) continue;
    request->can_be_retaken = false;
    request->retakes++;
    tp_messages_remove(&hosted->outgoing, message);
    tp_messages_insert(&hosted->fresh, message);
  }
}

bool tp_hosted_adopt_stored(tp_hosted_scene *hosted, const tp_store_entry *entries, size_t count, tp_error *error) {
  tp_account *account = tp_account_open();
  if (!account) return tp_out_of_memory(error);
  tp_playback *playback = tp_playback_dormant(entries, count, &hosted->host->options.playback, error);
  if (playback) tp_hosted_replace(hosted, playback, account);
  tp_account_release(account);
  hosted->durability.is_stored = playback != NULL;
  hosted->durability.has_changes = false;
  return playback != NULL;
}

static bool go_back(void *hosted, const char *name, const tp_store_entry *entries, size_t count, tp_error *error) {
  (void)name;
  return tp_hosted_adopt_stored(hosted, entries, count, error);
}

static void fall_back(tp_hosted_scene *hosted, const tp_error *cause) {
  tp_log(TP_LOG_ERROR, "scene \"%s\" goes back to its last stored state: %s", hosted->name, cause->message);
  tp_work_interrupt(hosted);
  tp_messages_move(&hosted->durability.held, &hosted->outgoing);
  tp_messages_move(&hosted->outgoing, &hosted->durability.held);

  tp_error error = {0};
  hosted->durability.is_stored = false;
  if (!tp_store_read(tp_commit_thread_store(hosted->host->commit_thread), hosted->name, go_back, hosted, &error))
    tp_log(TP_LOG_ERROR, "scene \"%s\" is left on disk until the next start: %s", hosted->name, error.message);
  tp_error_clear(&error);
  if (hosted->durability.is_stored) retake_saves(hosted);
  fail_replies(&hosted->outgoing, cause, hosted->durability.is_stored);
  if (!hosted->durability.is_stored) tp_hosted_vacate(hosted, "the scene could not be stored");
  hosted->durability.has_changes = false;
  tp_hosted_report(hosted);
}

// False if it is lost, which sets the error and leaves the deposit as it is.
static bool collect_deposit(tp_hosted_scene *hosted, tp_error *error) {
  tp_durability *durability = &hosted->durability;
  if (!durability->deposit.ticket) return true;
  tp_fate fate = tp_commit_thread_fate(hosted->host->commit_thread, &durability->deposit, error);
  if (fate != TP_FATE_KEPT) return fate == TP_FATE_PENDING;
  durability->deposit.ticket = 0;
  tp_host_post(hosted->host, &durability->held, !hosted->playback);
  return true;
}

static bool make_deposit(tp_hosted_scene *hosted, double now, bool is_whole, tp_error *error) {
  tp_durability *durability = &hosted->durability;
  bool marks = (hosted->work || tp_clock_is_playing(&hosted->clock)) && now >= durability->mark_time;
  if (durability->deposit.ticket || (!marks && !durability->has_changes) || !can_queue(hosted, is_whole)) return true;
  uint64_t ticket = 0;
  tp_commit_thread_prepare(hosted->host->commit_thread, &durability->deposit);
  if (!queue(hosted, marks ? TP_STORE_MARK : TP_STORE_CHANGES, is_whole, &ticket, error)) return false;
  if (marks) durability->mark_time = now + MARK_INTERVAL;
  durability->has_changes = false;
  durability->deposit.ticket = ticket;
  if (!ticket) return true;
  if (has_replies(&hosted->outgoing)) tp_messages_move(&durability->held, &hosted->outgoing);
  tp_commit_thread_watch(hosted->host->commit_thread, &durability->deposit);
  return true;
}

static bool deposit(tp_hosted_scene *hosted, double now, bool is_whole, tp_error *error) {
  return !hosted->host->commit_thread || (collect_deposit(hosted, error) && make_deposit(hosted, now, is_whole, error));
}

// Frames need not wait for a mark, but may not overtake a reply.
static void post(tp_hosted_scene *hosted) {
  const tp_durability *durability = &hosted->durability;
  bool is_behind = hosted->host->commit_thread && (durability->deposit.ticket || durability->has_changes);
  if (is_behind && (durability->held.first || has_replies(&hosted->outgoing))) return;
  tp_host_post(hosted->host, &hosted->outgoing, !hosted->playback);
}

static bool has_whole_scene(const tp_hosted_scene *hosted) { return hosted->playback && tp_hosted_simulation(hosted); }

void tp_hosted_send(tp_hosted_scene *hosted, double now) {
  tp_error error = {0};
  if (!deposit(hosted, now, has_whole_scene(hosted), &error)) {
    hosted->durability.deposit.ticket = 0;
    fall_back(hosted, &error);
  }
  tp_error_clear(&error);
  post(hosted);
}

bool tp_hosted_send_meanwhile(tp_hosted_scene *hosted, double now) {
  tp_error error = {0};
  bool deposited = deposit(hosted, now, false, &error);
  tp_error_clear(&error);
  if (deposited) post(hosted);
  return deposited;
}

// A scene whose step was given up gets a mark in its journal. If even that needs the scene, then nothing since the last
// commit has been answered.
bool tp_hosted_keep_finally(tp_hosted_scene *hosted, tp_error *error) {
  uint64_t ticket = 0;
  tp_work_interrupt(hosted);
  bool is_whole = has_whole_scene(hosted);
  return !can_queue(hosted, is_whole) || queue(hosted, TP_STORE_CHECKPOINT, is_whole, &ticket, error);
}
