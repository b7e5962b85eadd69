// One turn of a hosted scene: its calls, its long work and the steps that its clock has due, for a slice of time.
#include "server/host/durability.h"
#include "server/host/invitations.h"
#include "server/host/log.h"
#include "server/host/participants.h"
#include "server/host/rebuild.h"
#include "server/host/watch.h"
#include "server/host/work.h"

#include <inttypes.h>

// In seconds. A turn ends only between steps and calls, so it may take longer.
static const double SLICE = 0.002, PRESSED_SLICE = 0.0001;

// Helpers spin, so a playing scene does without them while its steps take under so long, and this share of its time.
static const double EASY_STEP = 0.004, EASY_SHARE = 0.25;

static double slice_of(const tp_turn *turn) { return turn->is_pressed ? PRESSED_SLICE : SLICE; }

// Returns whether the request must wait for long work. If not, ends the work that it interrupts.
static bool must_wait(tp_hosted_scene *hosted, tp_request *request) {
  uint32_t flags = request->method->flags;
  if ((!hosted->work && !hosted->background_work) || (flags & TP_METHOD_OVERTAKES)) return false;
  if (tp_work_holds_up(hosted, request)) return true;
  if (!tp_method_interrupts(request->method)) return hosted->work && (flags & TP_METHOD_PAUSES);
  if (!tp_request_is_acceptable(request)) return false;
  tp_work_interrupt(hosted);
  if (flags & TP_METHOD_CANCELS) tp_work_cancel_background(hosted);
  return false;
}

static bool is_edit(const tp_message *message) {
  return message && (((const tp_request *)message)->method->flags & TP_METHOD_RECORDED);
}

// NULL if none can be served now.
static tp_request *next_request(const tp_hosted_scene *hosted) {
  tp_message *message = hosted->room_time ? NULL : hosted->fresh.first;
  if (!tp_hosted_awaits_rebuild(hosted) || tp_hosted_is_broken(hosted)) return (tp_request *)message;
  while (message && !tp_hosted_can_serve(hosted, (tp_request *)message)) message = message->next;
  return (tp_request *)message;
}

static bool can_step(const tp_hosted_scene *hosted) {
  return hosted->playback && !tp_hosted_awaits_rebuild(hosted) && !hosted->interrupter && !hosted->room_time;
}

static void serve(tp_hosted_scene *hosted, tp_request *request, const tp_turn *turn) {
  tp_messages_remove(&hosted->fresh, &request->message);
  if (hosted->interrupter == request) hosted->interrupter = NULL;
  double now = request->invitation ? tp_now() : 0;
  if (tp_hosted_welcome(hosted, request, now)) tp_hosted_settle_players(hosted, now);
  if (must_wait(hosted, request)) {
    tp_messages_push(&hosted->parked, &request->message);
    return;
  }
  // A run of pipelined edits makes one frame.
  bool run_goes_on = is_edit(&request->message) && is_edit(hosted->fresh.first);
  bool had_work = hosted->work != NULL;
  const tp_peer *caller = request->message.peer;
  tp_work_start(hosted, request, turn);
  if (isfinite(tp_hosted_settling_time(hosted))) tp_hosted_settle_players(hosted, tp_now());
  if (hosted->work && !had_work && can_step(hosted))
    tp_work_continue(hosted, turn);
  else if (!run_goes_on)
    tp_hosted_publish(hosted, caller);
}

// The connection that was served last in a turn comes last in the next, so that all take turns.
static void send_to_the_back(tp_messages *requests, uint64_t peer) {
  tp_messages others = {0}, own = {0};
  for (tp_message *message; (message = tp_messages_pop(requests));)
    tp_messages_push(message->peer->id == peer ? &own : &others, message);
  tp_messages_move(requests, &others);
  tp_messages_move(requests, &own);
}

static double serve_calls(tp_hosted_scene *hosted, const tp_turn *turn, double now) {
  double end = now + slice_of(turn);
  for (tp_request *request; (request = next_request(hosted));) {
    uint64_t peer = request->message.peer->id;
    bool is_retaken = request->retakes > 0;
    serve(hosted, request, turn);
    now = tp_now();
    if (is_retaken) break; // its reply must leave before the next edit, or it would wait for the disk again
    if (now < end) continue;
    tp_hosted_take_mail(hosted);
    send_to_the_back(&hosted->fresh, peer);
    break;
  }
  return now;
}

// Returns whether it was taken.
static bool take_due_step(tp_hosted_scene *hosted, const tp_turn *turn, double now) {
  tp_error error = {0};
  uint64_t late_before = hosted->clock.late_steps;
  tp_clock_tick(&hosted->clock, now);
  tp_work_watch watch = {hosted, turn, .what = TP_WATCHED_CLOCK_STEP};
  tp_scope scope = tp_budget_scope(hosted->host, TP_NEED_STEPPING, hosted->account);
  tp_hosted_allow_a_little(hosted, &scope);
  tp_watch_enter(&watch, &scope);
  bool has_time = hosted->summary.is_tried && hosted->step_length < fmin(EASY_STEP, EASY_SHARE * hosted->clock.period);
  bool borrows = has_time && !tp_budget_is_short(hosted->host); // the thread may have to allocate its room anew
  tp_step_options options = {has_time ? NULL : turn->workers, tp_now, borrows ? turn->room : NULL};
  bool taken = tp_playback_advance(hosted->playback, &options, &error);
  tp_stop stop = tp_scope_leave(&scope);
  double length = tp_now() - now; // the system may have held it up, so the one before counts too
  hosted->step_length = hosted->last_step_length ? fmin(length, hosted->last_step_length) : length;
  hosted->last_step_length = length;
  hosted->step_was_retried = stop == TP_STOP_LIMIT && !hosted->step_was_retried && tp_hosted_make_room(hosted);
  if (!taken && stop != TP_STOP_CANCELLED && !hosted->step_was_retried) {
    tp_explain_stop(hosted->host, stop, &error);
    tp_log(TP_LOG_ERROR, "scene \"%s\" is paused at step %" PRIu64 ": %s", hosted->name,
           tp_playback_step(hosted->playback), error.message);
    tp_clock_pause(&hosted->clock);
    hosted->durability.has_changes = true;
  }
  tp_error_clear(&error);
  if (taken) tp_hosted_note_step(hosted);
  hosted->host->figures.late_steps += hosted->clock.late_steps - late_before;
  tp_hosted_publish(hosted, NULL);
  return taken;
}

// Takes at least one step, if any is wanted, so that a flood of calls cannot stop the scene.
static double take_steps(tp_hosted_scene *hosted, const tp_turn *turn, double now, double end) {
  // The step rate may have been set since the clock started.
  if (can_step(hosted) && tp_clock_is_playing(&hosted->clock)) tp_hosted_play(hosted, hosted->clock.speed);
  while (can_step(hosted) && (hosted->work || tp_clock_due(&hosted->clock) <= now)) {
    bool taken = hosted->work ? tp_work_continue(hosted, turn) : take_due_step(hosted, turn, now);
    now = tp_now();
    if (!taken || now >= end) break;
  }
  return now;
}

static tp_plan plan_next_turn(const tp_hosted_scene *hosted, double now) {
  if (hosted->room_time) return (tp_plan){TP_LANE_ASLEEP, now + SLICE};
  double due = can_step(hosted) ? tp_clock_due(&hosted->clock) : INFINITY;
  if (next_request(hosted) || hosted->has_departures || due <= now) return (tp_plan){TP_LANE_SOON, 0};
  if (tp_hosted_wants_rebuild(hosted)) return (tp_plan){hosted->fresh.first ? TP_LANE_SOON : TP_LANE_LATER, 0};
  if (hosted->work && can_step(hosted)) return (tp_plan){TP_LANE_LATER, 0};
  return (tp_plan){TP_LANE_ASLEEP, fmin(fmin(due, hosted->publish_time), tp_hosted_settling_time(hosted))};
}

tp_plan tp_hosted_take_turn(tp_pool_task *task, const tp_turn *turn) {
  tp_hosted_scene *hosted = (tp_hosted_scene *)task;
  if (tp_clock_is_playing(&hosted->clock)) tp_playback_prefetch(hosted->playback);
  bool has_departures = hosted->has_departures && atomic_exchange(&hosted->has_departures, false);
  tp_hosted_take_mail(hosted);
  tp_work_gather(hosted);
  if (has_departures) tp_hosted_see_off(hosted);

  double start = tp_now();
  tp_hosted_check_room(hosted, start);
  bool rebuilds = !next_request(hosted) && tp_hosted_wants_rebuild(hosted);
  if (rebuilds) tp_hosted_rebuild(hosted, turn);
  if (tp_hosted_is_broken(hosted)) tp_work_interrupt(hosted);
  tp_hosted_settle_players(hosted, start);
  double now = rebuilds ? tp_now() : serve_calls(hosted, turn, start);
  // Steps get as much time as calls have had.
  if (!rebuilds)
    now = take_steps(hosted, turn, now, fmax(start + (hosted->work ? SLICE : slice_of(turn)), now + (now - start)));
  tp_hosted_publish(hosted, NULL);
  tp_hosted_report(hosted);
  tp_scope_flush();
  tp_hosted_send(hosted, now);
  if (hosted->has_endings) tp_host_announce_endings(hosted->host);
  hosted->has_endings = false;
  tp_hosted_tidy(hosted);
  task->least_length = tp_clock_is_playing(&hosted->clock) ? hosted->step_length : 0;
  task->doubts_next =
      !hosted->summary.is_tried && (tp_clock_is_playing(&hosted->clock) || tp_hosted_awaits_rebuild(hosted));
  return plan_next_turn(hosted, now);
}
