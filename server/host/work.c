#include "server/host/work.h"

#include "server/host/participants.h"
#include "server/host/rebuild.h"
#include "server/host/watch.h"
#include "server/playback/job.h"
#include "server/streams/processor_time.h"
#include "solver/core/assert.h"

#include <inttypes.h>

// In seconds.
static const double BACKGROUND_SLICE = 0.002, PROGRESS_INTERVAL = 0.1, PATIENCE = 0.05;

static void free_work(tp_work *work) {
  if (work->written_off) tp_memory_write_off(-(ptrdiff_t)work->written_off);
  tp_account_release(work->account);
  if (work->may_last) free(work);
}

static void answer(tp_hosted_scene *hosted, tp_work *work, bool succeeded) {
  tp_scope overdraft = {.account = tp_overdraft()};
  bool saves = work->need == TP_NEED_SAVING;
  if (saves) tp_scope_enter(&overdraft);
  tp_running_end(&work->running, succeeded);
  if (saves) tp_scope_leave(&overdraft);
  work->running.request->message.is_overdrawn = saves;
  tp_messages_push(&hosted->outgoing, &work->running.request->message);
  free_work(work);
}

// What a departed connection left behind goes as soon as no calls lie ahead, as it would at a restart.
static void sweep(tp_hosted_scene *hosted) {
  if (!hosted->playback || !tp_playback_is_sweep_due(hosted->playback)) return;
  tp_scope scope = {.account = hosted->account};
  tp_scope_enter(&scope);
  if (tp_playback_sweep(hosted->playback)) hosted->edits++;
  tp_scope_leave(&scope);
}

// Requests that waited for it get another look, ahead of the newer ones.
static void end_job(tp_hosted_scene *hosted, tp_work *work) {
  if (work->disowned && work->running.call.job->done)
    tp_error_set(&work->running.error, TP_ERROR_CANCELLED, "the scene was deleted or replaced");
  tp_scope scope = tp_budget_scope(hosted->host, TP_NEED_ANSWERING, work->account);
  tp_scope_enter(&scope);
  bool succeeded = tp_job_end(&work->running.call);
  tp_stop stop = tp_scope_leave(&scope);
  if (!succeeded) tp_explain_stop(hosted->host, stop, &work->running.error);
  sweep(hosted);
  hosted->durability.has_changes = true;
  tp_hosted_publish(hosted, work->running.request->message.peer);
  answer(hosted, work, succeeded);
  tp_messages_move(&hosted->parked, &hosted->fresh);
  tp_messages_move(&hosted->fresh, &hosted->parked);
}

static tp_scope scope_of(const tp_work *work) {
  const tp_request *request = work->running.request;
  tp_scope scope = tp_budget_scope(request->host, work->need, work->account);
  // With the full token, one reply may take what the budget has.
  size_t share = tp_connection_share(request->host);
  if (work->account == request->message.peer->account &&
      (request->role < TP_ROLE_EDITOR || tp_account_bytes(work->account) > share / 2))
    scope.share = share;
  return scope;
}

// A job that is cancelled has no error of its own, and so names the step reached.
static void note_stop(tp_work *work, tp_stop stop) {
  if (!stop) return;
  work->running.call.job->done = false;
  work->running.error.code = TP_ERROR_NONE;
  tp_explain_stop(work->running.request->host, stop, &work->running.error);
}

static void send_progress(tp_work *work) {
  const tp_request *request = work->running.request;
  const tp_job *job = work->running.call.job;
  tp_rpc_number numbers[] = {{"step", (int64_t)job->step}, {"steps", (int64_t)job->last_step}};
  tp_messages messages = {0};
  if (job->ordered || request->message.peer->blocked) return;
  tp_notify_text(&messages, (tp_recipient){request->message.peer, request->id.json}, "cache.progress", numbers,
                 TP_COUNT(numbers), "scene", request->hosted->name);
  tp_host_post(request->host, &messages, false);
}

typedef struct background_turn {
  const tp_work *work;
  const tp_turn *turn;
} background_turn;

static bool is_unwanted(const tp_work *work) {
  const tp_request *request = work->running.request;
  return work->cancelled || request->message.peer->gone || tp_pool_is_stopping(request->host->pool);
}

static bool check_background(void *context) {
  const background_turn *at = context;
  while (!is_unwanted(at->work))
    if (tp_turn_give_way(at->turn, PATIENCE)) return false;
  return true;
}

static tp_plan work_in_background(tp_pool_task *task, const tp_turn *turn) {
  tp_work *work = (tp_work *)task;
  tp_step_options options = {turn->workers, tp_now, NULL};
  tp_scope scope = scope_of(work);
  scope.check = check_background;
  scope.context = &(background_turn){work, turn};
  double end = tp_now() + BACKGROUND_SLICE;
  bool goes_on = true;
  tp_scope_enter(&scope);
  do {
    goes_on = !is_unwanted(work) && tp_job_work(&work->running.call, &options) && !scope.stop;
  } while (goes_on && tp_now() < end);
  note_stop(work, tp_scope_leave(&scope));
  tp_host_tidy(work->running.request->host);
  if (!goes_on) return (tp_plan){TP_LANE_DONE, 0};
  if (end >= work->progress_time) {
    work->progress_time = end + PROGRESS_INTERVAL;
    send_progress(work);
  }
  return (tp_plan){TP_LANE_LATER, 0};
}

// The hosted scene is woken under its lock, because it may answer and be freed as soon as it sees the work back.
static void return_to_hosted_scene(tp_pool_task *task) {
  tp_work *work = (tp_work *)task;
  tp_hosted_scene *hosted = work->running.request->hosted;
  uv_mutex_lock(&hosted->lock);
  work->returned = true;
  tp_pool_wake(hosted->host->pool, &hosted->task);
  uv_mutex_unlock(&hosted->lock);
}

static void keep_job(tp_hosted_scene *hosted, tp_work *work) {
  if (!work->running.call.job->background) {
    hosted->work = work;
    return;
  }
  work->task = (tp_pool_task){.run = work_in_background, .end = return_to_hosted_scene};
  work->ordered = work->running.call.job->ordered;
  work->next = hosted->background_work;
  hosted->background_work = work;
  tp_pool_start_errand(hosted->host->pool, &work->task);
}

// A player's questions may take this share of its scene's time, and this many seconds at once.
static const double PLAYER_SHARE = 0.05, PLAYER_BURST = 0.5;

static bool check_time(tp_participant *player, tp_error *error) {
  return !player || tp_allowance_used(&player->time, PLAYER_SHARE, tp_now()) < PLAYER_BURST ||
         tp_fail(error, TP_ERROR_BUSY, "a player's calls may take %g%% of the scene's time; ask less often",
                 100 * PLAYER_SHARE);
}

// The participant that is charged for the request's time, or NULL. Inputs have their rates instead.
static tp_participant *find_payer(const tp_hosted_scene *hosted, const tp_request *request) {
  bool asks = (request->method->flags & (TP_METHOD_READ_ONLY | TP_METHOD_OVERTAKES)) == TP_METHOD_READ_ONLY;
  return asks && request->role == TP_ROLE_PLAYER ? tp_hosted_find_participant(hosted, request) : NULL;
}

static bool check(tp_hosted_scene *hosted, const tp_request *request, tp_error *error) {
  uint32_t flags = request->method->flags;
  tp_peer *peer = request->message.peer;
  bool changes = !(flags & TP_METHOD_READ_ONLY);
  if (request->invitation && request->invitation->ended)
    return tp_fail(error, TP_ERROR_UNAUTHORIZED, "%s", tp_invitation_objection(request->invitation));
  if (!hosted->playback && !(flags & TP_METHOD_CREATES))
    return tp_fail(error, TP_ERROR_NOT_FOUND, "there is no scene \"%s\"", hosted->name);
  if (peer->gone && !changes) return tp_fail(error, TP_ERROR_CANCELLED, "the caller has left");
  if (request->withdrawn) return tp_fail(error, TP_ERROR_CANCELLED, "it was ended by scene.cancel before it began");
  if (tp_hosted_awaits_rebuild(hosted) && !(flags & (TP_METHOD_STATELESS | TP_METHOD_CREATES)))
    return tp_fail(error, TP_ERROR_STORAGE, "the scene cannot be brought back, and is left as it is: %s",
                   hosted->fault);
  return !changes || (flags & TP_METHOD_HOSTED) || tp_hosted_admit(hosted, peer) || tp_out_of_memory(error);
}

static bool call_playback(tp_hosted_scene *hosted, tp_call *call) {
  uint32_t flags = call->method->flags;
  call->late_steps = hosted->clock.late_steps;
  call->scene_bytes = tp_account_bytes(hosted->account);
  call->memory_left = tp_host_allowance(hosted->host);
  if (!tp_playback_call(hosted->playback, call)) return false;
  if ((flags & TP_METHOD_READ_ONLY) || tp_call_is_timed(call)) return true;
  if (flags & (TP_METHOD_EDIT | TP_METHOD_RECORDED)) hosted->edits++;
  if ((flags & TP_METHOD_PAUSES) || tp_playback_held(hosted->playback)) tp_clock_pause(&hosted->clock);
  return true;
}

// False when memory runs out.
static bool choose_account(tp_hosted_scene *hosted, tp_work *work) {
  tp_request *request = work->running.request;
  uint32_t flags = request->method->flags;
  work->need = request->copy ? TP_NEED_NOTHING : tp_method_need(request->method);
  tp_account *account = hosted->account;
  if (flags & (TP_METHOD_CREATES | TP_METHOD_FORKS)) {
    if (!request->account) request->account = tp_account_open();
    account = request->account;
  }
  if (flags & TP_METHOD_READ_ONLY) account = request->message.peer->account;
  if (work->need == TP_NEED_SAVING) account = tp_overdraft();
  work->account = tp_account_retain(account);
  // A scene that is built beside the one that it will replace needs room only for itself.
  bool replaces = (flags & (TP_METHOD_CREATES | TP_METHOD_PAUSES)) && !(flags & TP_METHOD_STEPS);
  if (replaces) work->written_off = tp_account_bytes(hosted->account);
  if (work->written_off) tp_memory_write_off((ptrdiff_t)work->written_off);
  return account != NULL;
}

// A block stays on the account where it began, so a reply that is to grow on the scope's must begin anew.
static void begin_reply_anew(tp_request *request) {
  tp_buffer_free(&request->message.text);
  tp_rpc_begin_result(&request->message.text, &request->id);
}

static bool run(tp_hosted_scene *hosted, tp_work *work, tp_work_watch *watch, tp_stop *stop) {
  tp_running *running = &work->running;
  tp_scope scope = scope_of(work);
  tp_hosted_allow_a_little(hosted, &scope);
  if (work->need == TP_NEED_NOTHING)
    tp_scope_enter(&scope);
  else
    tp_watch_enter(watch, &scope);
  if (work->need == TP_NEED_SAVING) begin_reply_anew(running->request);
  bool is_hosted = running->request->method->flags & TP_METHOD_HOSTED;
  bool succeeded = is_hosted ? tp_running_run(running) : call_playback(hosted, &running->call);
  if (succeeded && !running->call.job) tp_arena_free(&running->arena); // in the scope, where it costs least
  *stop = tp_scope_leave(&scope);
  if (succeeded || !watch->moves_to_a_copy) return succeeded;
  tp_error_clear(&running->error);
  tp_scope copying = scope_of(work);
  tp_scope_enter(&copying);
  succeeded = tp_playback_call_on_copy(hosted->playback, &running->call);
  *stop = tp_scope_leave(&copying);
  return succeeded;
}

static bool tries_again(tp_hosted_scene *hosted, tp_work *work, tp_stop stop) {
  tp_request *request = work->running.request;
  if (stop != TP_STOP_LIMIT || request->retried || (request->method->flags & TP_METHOD_READ_ONLY)) return false;
  request->retried = tp_hosted_make_room(hosted);
  return request->retried;
}

// A save that takes no hold must not wait for the disk, which may be full.
static bool changes_scene(const tp_request *request) {
  if (request->method->flags & TP_METHOD_SAVES) return tp_request_says(request, "hold");
  return !(request->method->flags & TP_METHOD_READ_ONLY);
}

void tp_work_start(tp_hosted_scene *hosted, tp_request *request, const tp_turn *turn) {
  bool may_last = request->method->flags & (TP_METHOD_LONG | TP_METHOD_SEARCHES);
  tp_work brief, *work = may_last ? malloc(sizeof *work) : &brief;
  if (!work) {
    tp_request_fail(request, "too_large", "out of memory");
    tp_messages_push(&hosted->outgoing, &request->message);
    return;
  }
  *work = (tp_work){.may_last = may_last};
  tp_running *running = &work->running;
  tp_running_begin(running, request);
  tp_work_watch watch = {hosted, turn, TP_WATCHED_CALL, .request = request};
  tp_stop stop = TP_STOP_NONE;
  tp_participant *payer = find_payer(hosted, request);
  double start = payer ? tp_processor_time() : 0;
  bool succeeded = check(hosted, request, &running->error) && check_time(payer, &running->error) &&
                   (choose_account(hosted, work) || tp_out_of_memory(&running->error)) &&
                   run(hosted, work, &watch, &stop);
  if (payer) payer->time.used += tp_processor_time() - start;
  if (!succeeded && tries_again(hosted, work, stop)) {
    tp_running_undo(running);
    free_work(work);
    tp_messages_insert(&hosted->fresh, &request->message);
    return;
  }
  if (!succeeded) tp_explain_stop(hosted->host, stop, &running->error);
  if (!succeeded && stop == TP_STOP_SHARE && work->need == TP_NEED_SAVING)
    tp_error_set(&running->error, TP_ERROR_TOO_LARGE,
                 "this and the other saves that are under way or unread would take more than %zu bytes; try again "
                 "when they are done, or raise --max-memory",
                 tp_host_most_saved(hosted->host));
  if (!succeeded && stop == TP_STOP_CANCELLED)
    tp_error_set(&running->error, TP_ERROR_CANCELLED, "%s was ended by %s, and has changed nothing",
                 request->method->name, watch.reason);
  if (succeeded && running->call.job) {
    TP_ASSERT(may_last);
    keep_job(hosted, work);
    return;
  }
  if (succeeded && changes_scene(request)) {
    sweep(hosted);
    hosted->durability.has_changes = true;
    if (hosted->playback && tp_playback_held(hosted->playback)) tp_work_interrupt(hosted);
  }
  request->can_be_retaken = (request->method->flags & TP_METHOD_SAVES) && !changes_scene(request) &&
                            !request->invitation && (succeeded || stop == TP_STOP_CANCELLED);
  answer(hosted, work, succeeded);
}

bool tp_work_continue(tp_hosted_scene *hosted, const tp_turn *turn) {
  tp_work *work = hosted->work;
  const tp_request *request = work->running.request;
  uint64_t before = tp_playback_step(hosted->playback);
  tp_work_watch watch = {hosted, turn, TP_WATCHED_JOB, .request = request};
  tp_scope scope = scope_of(work);
  tp_hosted_allow_a_little(hosted, &scope);
  tp_watch_enter(&watch, &scope);
  bool goes_on = tp_job_work(&work->running.call, &(tp_step_options){turn->workers, tp_now, NULL});
  tp_stop stop = tp_scope_leave(&scope);
  bool stepped = tp_playback_step(hosted->playback) == before + 1;
  if (stepped) tp_hosted_note_step(hosted);
  // The call that interrupts may yet be refused. The step is then taken again, and the run goes on.
  bool can_repeat = stop && !stepped && (request->method->flags & TP_METHOD_STEPS) && !request->message.peer->gone;
  if (can_repeat && (stop == TP_STOP_CANCELLED || tries_again(hosted, work, stop))) {
    work->running.error.code = TP_ERROR_NONE;
    return false;
  }
  note_stop(work, stop);
  if (work->running.error.code == TP_ERROR_TOO_LARGE && !stepped && (request->method->flags & TP_METHOD_STEPS))
    tp_error_locate(&work->running.error, work->running.error.warning_count, "the scene stays at step %" PRIu64,
                    before);
  if (goes_on && !stop && !request->message.peer->gone)
    tp_hosted_publish(hosted, request->message.peer);
  else
    tp_work_interrupt(hosted);
  return !stop;
}

void tp_work_interrupt(tp_hosted_scene *hosted) {
  tp_work *work = hosted->work;
  hosted->work = NULL;
  if (work) end_job(hosted, work);
}

void tp_work_cancel_background(tp_hosted_scene *hosted) {
  for (tp_work *work = hosted->background_work; work; work = work->next) work->cancelled = true;
}

void tp_work_gather(tp_hosted_scene *hosted) {
  for (tp_work **link = &hosted->background_work; *link;) {
    tp_work *work = *link;
    uv_mutex_lock(&hosted->lock);
    bool returned = work->returned;
    uv_mutex_unlock(&hosted->lock);
    if (returned) {
      *link = work->next;
      end_job(hosted, work);
    } else {
      link = &work->next;
    }
  }
}

void tp_work_disown(tp_hosted_scene *hosted) {
  tp_work_interrupt(hosted);
  for (tp_work *work = hosted->background_work; work; work = work->next) work->cancelled = work->disowned = true;
}

void tp_work_withdraw(tp_hosted_scene *hosted, const tp_peer *peer) {
  for (tp_message *message = hosted->parked.first; message; message = message->next) {
    tp_request *request = (tp_request *)message;
    if (message->peer == peer && (request->method->flags & TP_METHOD_LONG)) request->withdrawn = true;
  }
  for (tp_work *work = hosted->background_work; work; work = work->next)
    if (work->running.request->message.peer == peer) work->cancelled = true;
  if (hosted->work && hosted->work->running.request->message.peer == peer) tp_work_interrupt(hosted);
}

bool tp_work_holds_up(const tp_hosted_scene *hosted, const tp_request *request) {
  const tp_peer *peer = request->message.peer;
  if (request->method->flags & TP_METHOD_OVERTAKES) return false;
  for (const tp_work *work = hosted->background_work; work; work = work->next)
    if (work->ordered && work->running.request->message.peer == peer) return true;
  for (const tp_message *message = hosted->parked.first; message; message = message->next)
    if (message->peer == peer) return true;
  return hosted->work && hosted->work->running.request->message.peer == peer;
}
