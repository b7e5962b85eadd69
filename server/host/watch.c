#include "server/host/watch.h"

#include "server/host/durability.h"
#include "server/host/work.h"

// In seconds. Work that ends within the grace is spared, since giving it up means rebuilding the scene.
static const double FIRST_LOOK = 0.01, LOOK_INTERVAL = 0.05, GRACE = 0.3;

// About what a copy of the scene costs, for each element.
static const double COPY_SECONDS = 2e-6;

// A step that has run for this many seconds makes way for a save, and is taken again. The time doubles whenever that
// happens to the same step, so that frequent saves cannot keep it from ending.
static const double SAVE_PATIENCE = 1;

static bool replaces(const tp_request *request) {
  return (request->method->flags & TP_METHOD_CREATES) && tp_request_says(request, "replace");
}

static bool saves(const tp_request *request) { return request->method->flags & TP_METHOD_SAVES; }

static double save_patience(const tp_hosted_scene *hosted) {
  return fmax(SAVE_PATIENCE, hosted->saved_step == tp_playback_step(hosted->playback) ? hosted->save_patience : 0);
}

static bool yields_to_save(const tp_work_watch *watch, const tp_request *waiting) {
  if (!saves(waiting)) return false;
  bool is_step = !watch->request || (watch->request->method->flags & TP_METHOD_STEPS);
  return tp_request_says(waiting, "hold") || (is_step && tp_now() - watch->first_check > save_patience(watch->hosted));
}

static bool would_end(const tp_work_watch *watch, const tp_request *waiting) {
  uint32_t flags = waiting->method->flags;
  const tp_peer *peer = waiting->message.peer;
  if (watch->request && watch->request->message.peer == peer) return flags & TP_METHOD_WITHDRAWS;
  bool ends_all = flags & TP_METHOD_CANCELS;
  switch (watch->what) {
  // A backup must not fail because someone pauses.
  case TP_WATCHED_CALL: return ends_all && !saves(watch->request);
  case TP_WATCHED_JOB:
    return ends_all || replaces(waiting) || tp_method_interrupts(waiting->method) || yields_to_save(watch, waiting);
  case TP_WATCHED_CLOCK_STEP:
    return ends_all || replaces(waiting) || (flags & TP_METHOD_PAUSES) || yields_to_save(watch, waiting);
  default: return (ends_all || replaces(waiting)) && tp_hosted_can_serve(watch->hosted, waiting);
  }
}

static const char *find_reason(const tp_work_watch *watch) {
  tp_hosted_scene *hosted = watch->hosted;
  const tp_request *request = watch->request;
  if (tp_pool_is_stopping(hosted->host->pool)) return "the daemon's stopping";
  // An edit that was sent as a notification is made even if its caller has left.
  if (request && request->message.peer->gone &&
      (request->id.wanted || watch->what == TP_WATCHED_JOB || (request->method->flags & TP_METHOD_READ_ONLY)))
    return "its caller's leaving";
  for (tp_message *message = hosted->fresh.first; message; message = message->next) {
    tp_request *waiting = (tp_request *)message;
    if (!would_end(watch, waiting) || tp_work_holds_up(hosted, waiting) || !tp_request_is_acceptable(waiting)) continue;
    hosted->interrupter = waiting;
    if (saves(waiting)) {
      hosted->save_patience = 2 * save_patience(hosted);
      hosted->saved_step = tp_playback_step(hosted->playback);
    }
    return waiting->method->name;
  }
  return NULL;
}

static bool keeps_others_waiting(const tp_work_watch *watch) {
  const tp_hosted_scene *hosted = watch->hosted;
  for (const tp_message *message = hosted->fresh.first; message; message = message->next)
    if (message->peer != watch->request->message.peer) return true;
  return hosted->work || tp_clock_is_playing(&hosted->clock);
}

static bool should_move_to_a_copy(const tp_work_watch *watch, double now) {
  return watch->what == TP_WATCHED_CALL && (watch->request->method->flags & TP_METHOD_SEARCHES) &&
         now - watch->first_check > COPY_SECONDS * watch->hosted->summary.element_count && keeps_others_waiting(watch);
}

// Returns whether to give up.
static bool look(tp_work_watch *watch, double now) {
  tp_hosted_take_mail(watch->hosted);
  tp_hosted_report(watch->hosted);
  if (!tp_hosted_send_meanwhile(watch->hosted, now)) {
    watch->reason = "a failure of the store";
    return true;
  }
  if (watch->what == TP_WATCHED_REBUILD && watch->hosted->fresh.first) tp_turn_hurry(watch->turn);
  watch->moves_to_a_copy = should_move_to_a_copy(watch, now);
  if (!watch->reason) {
    watch->reason = find_reason(watch);
    watch->end_time = now + GRACE;
  }
  return watch->moves_to_a_copy || (watch->reason && now >= watch->end_time);
}

static bool check(void *context) {
  tp_work_watch *watch = context;
  do {
    double now = tp_now();
    if (!watch->first_check) {
      watch->first_check = now;
      watch->next_look = now + FIRST_LOOK;
    }
    if (now < watch->next_look) continue;
    watch->next_look = now + LOOK_INTERVAL;
    tp_scope own = {0};
    tp_scope_enter(&own);
    bool gives_up = look(watch, now);
    tp_scope_leave(&own);
    if (gives_up) return true;
  } while (!tp_turn_give_way(watch->turn, 2 * LOOK_INTERVAL));
  return false;
}

void tp_watch_enter(tp_work_watch *watch, tp_scope *scope) {
  scope->check = check;
  scope->context = watch;
  if (scope->account == watch->hosted->account) scope->reserve = &watch->hosted->reserve;
  tp_scope_enter(scope);
}
