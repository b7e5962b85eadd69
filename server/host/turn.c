// One turn of a hosted scene: its calls, its long work and the steps that its clock has due, for a slice of time.
#include "server/host/budget.h"
#include "server/host/durability.h"
#include "server/host/log.h"
#include "server/host/work.h"

// In seconds. A step or a call is never cut short, so a turn may take longer.
static const double SLICE = 0.002;

// Arguments this large take long enough to read that a worker should not be kept waiting.
enum { HEAVY_BYTES = 256 << 10 };

static bool must_follow_earlier_call(const tp_hosted_scene *hosted, const tp_peer *peer) {
  if (tp_work_holds_up(hosted, peer)) return true;
  for (const tp_message *message = hosted->parked.first; message; message = message->next)
    if (message->peer == peer) return true;
  return false;
}

static bool interrupts(uint32_t flags) {
  return (flags & TP_METHOD_INTERRUPTS) || (flags & (TP_METHOD_PAUSES | TP_METHOD_LONG)) == TP_METHOD_PAUSES;
}

// A call that is going to be refused must not end anyone's work.
static bool is_acceptable(tp_request *request) {
  tp_running trial = {0};
  tp_running_begin(&trial, request);
  bool acceptable = tp_call_begin(&trial.call);
  tp_buffer_free(&request->message.text);
  tp_error_clear(&trial.error);
  tp_arena_free(&trial.arena);
  return acceptable;
}

// Returns whether the request must wait for long work. If not, ends the work that it interrupts.
static bool must_wait(tp_hosted_scene *hosted, tp_request *request) {
  uint32_t flags = request->method->flags;
  if ((!hosted->work && !hosted->background_work) || (flags & TP_METHOD_OVERTAKES)) return false;
  if (must_follow_earlier_call(hosted, request->message.peer)) return true;
  if (!interrupts(flags)) return hosted->work && (flags & TP_METHOD_PAUSES);
  if (!is_acceptable(request)) return false;
  tp_work_interrupt(hosted);
  if (flags & TP_METHOD_CANCELS) tp_work_cancel_background(hosted);
  return false;
}

static bool is_edit(const tp_message *message) {
  return message && (((const tp_request *)message)->method->flags & TP_METHOD_RECORDED);
}

// Returns false if the next request needs a background thread.
static bool serve_next(tp_hosted_scene *hosted, const tp_turn *turn) {
  tp_request *request = (tp_request *)hosted->fresh.first;
  request->needs_room = !tp_host_memory_left(hosted->host) && tp_method_takes_memory(request->method);
  bool heavy = request->needs_room || (request->method->flags & TP_METHOD_CREATES) || request->bytes > HEAVY_BYTES;
  if (heavy && !turn->in_background) return false;
  tp_messages_pop(&hosted->fresh);
  if (must_wait(hosted, request)) {
    tp_messages_push(&hosted->parked, &request->message);
    return true;
  }
  // A run of pipelined edits makes one frame.
  bool run_goes_on = is_edit(&request->message) && is_edit(hosted->fresh.first);
  bool had_work = hosted->work != NULL;
  tp_work_start(hosted, request);
  if (hosted->work && !had_work)
    tp_work_continue(hosted, turn);
  else if (!run_goes_on)
    tp_hosted_publish(hosted);
  return true;
}

static void take_due_step(tp_hosted_scene *hosted, const tp_turn *turn, double now) {
  tp_error error = {0};
  uint64_t late_before = hosted->clock.late_steps;
  tp_clock_tick(&hosted->clock, now);
  if (!tp_playback_advance(hosted->playback, &(tp_step_options){turn->workers, tp_now}, &error)) {
    tp_log(TP_LOG_ERROR, "scene \"%s\" is paused: %s", hosted->name, error.message);
    tp_clock_pause(&hosted->clock);
    hosted->durability.has_changes = true;
  }
  tp_error_clear(&error);
  hosted->host->figures.steps++;
  hosted->host->figures.late_steps += hosted->clock.late_steps - late_before;
  tp_hosted_grew(hosted, 0);
  tp_hosted_publish(hosted);
}

// Takes at least one step, if any is wanted, so that a flood of calls cannot stop the scene.
static double take_steps(tp_hosted_scene *hosted, const tp_turn *turn, double end) {
  // The step rate may have been set since the clock started.
  if (tp_clock_is_playing(&hosted->clock)) tp_hosted_play(hosted, hosted->clock.speed);
  double now = tp_now();
  while (hosted->work || tp_clock_due(&hosted->clock) <= now) {
    if (hosted->work)
      tp_work_continue(hosted, turn);
    else
      take_due_step(hosted, turn, now);
    now = tp_now();
    if (now >= end) break;
  }
  return now;
}

tp_plan tp_hosted_take_turn(tp_pool_task *task, const tp_turn *turn) {
  tp_hosted_scene *hosted = (tp_hosted_scene *)task;
  bool has_departures = hosted->has_departures && atomic_exchange(&hosted->has_departures, false);
  uv_mutex_lock(&hosted->lock);
  tp_messages_move(&hosted->fresh, &hosted->mailbox);
  uv_mutex_unlock(&hosted->lock);
  tp_work_gather(hosted);
  if (has_departures) tp_hosted_see_off(hosted);

  double end = tp_now() + SLICE;
  bool may_serve = true;
  while (hosted->fresh.first && (may_serve = serve_next(hosted, turn)) && tp_now() < end) continue;
  double now = take_steps(hosted, turn, end);
  tp_hosted_publish(hosted);
  tp_hosted_report(hosted);
  double weighing_time = tp_hosted_weigh(hosted, now);
  tp_hosted_send(hosted, now);

  double due = tp_clock_due(&hosted->clock);
  if (!may_serve && hosted->fresh.first) return (tp_plan){TP_LANE_BACKGROUND, 0};
  if (hosted->fresh.first || hosted->has_departures || due <= now) return (tp_plan){TP_LANE_SOON, 0};
  if (hosted->work) return (tp_plan){TP_LANE_LATER, 0};
  return (tp_plan){TP_LANE_ASLEEP, fmin(due, fmin(hosted->publish_time, weighing_time))};
}
