// One turn of a stage: its calls, its long work and the steps that its clock has due, for a slice of time.
#include "server/host/budget.h"
#include "server/host/durability.h"
#include "server/host/log.h"
#include "server/host/work.h"

// In seconds. A step or a call is never cut short, so a turn may take longer.
static const double SLICE = 0.002;

// Arguments this large take long enough to read that a worker should not be kept waiting.
enum { HEAVY_BYTES = 256 << 10 };

static bool must_follow_earlier_call(const tp_stage *stage, const tp_peer *peer) {
  if (tp_work_holds_up(stage, peer)) return true;
  for (const tp_letter *letter = stage->parked.first; letter; letter = letter->next)
    if (letter->peer == peer) return true;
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
  tp_buffer_free(&request->letter.text);
  tp_error_clear(&trial.error);
  tp_arena_free(&trial.arena);
  return acceptable;
}

// Returns whether the request must wait for long work. If not, ends the work that it interrupts.
static bool must_wait(tp_stage *stage, tp_request *request) {
  uint32_t flags = request->method->flags;
  if ((!stage->work && !stage->background_work) || (flags & TP_METHOD_OVERTAKES)) return false;
  if (must_follow_earlier_call(stage, request->letter.peer)) return true;
  if (!interrupts(flags)) return stage->work && (flags & TP_METHOD_PAUSES);
  if (!is_acceptable(request)) return false;
  tp_work_interrupt(stage);
  if (flags & TP_METHOD_CANCELS) tp_work_cancel_background(stage);
  return false;
}

static bool is_edit(const tp_letter *letter) {
  return letter && (((const tp_request *)letter)->method->flags & TP_METHOD_RECORDED);
}

// Returns false if the next request needs a background thread.
static bool serve_next(tp_stage *stage, const tp_turn *turn) {
  tp_request *request = (tp_request *)stage->fresh.first;
  request->needs_room = !tp_host_memory_left(stage->host) && tp_method_takes_memory(request->method);
  bool heavy = request->needs_room || (request->method->flags & TP_METHOD_CREATES) || request->bytes > HEAVY_BYTES;
  if (heavy && !turn->in_background) return false;
  tp_letters_pop(&stage->fresh);
  if (must_wait(stage, request)) {
    tp_letters_push(&stage->parked, &request->letter);
    return true;
  }
  // A run of pipelined edits makes one frame.
  bool run_goes_on = is_edit(&request->letter) && is_edit(stage->fresh.first);
  bool had_work = stage->work != NULL;
  tp_work_start(stage, request);
  if (stage->work && !had_work)
    tp_work_continue(stage, turn);
  else if (!run_goes_on)
    tp_stage_publish(stage);
  return true;
}

static void take_due_step(tp_stage *stage, const tp_turn *turn, double now) {
  tp_error error = {0};
  uint64_t late_before = stage->clock.late_steps;
  tp_clock_tick(&stage->clock, now);
  if (!tp_playback_advance(stage->playback, &(tp_step_options){turn->workers, tp_now}, &error)) {
    tp_log(TP_LOG_ERROR, "scene \"%s\" is paused: %s", stage->name, error.message);
    tp_clock_pause(&stage->clock);
    stage->keeping.has_changes = true;
  }
  tp_error_clear(&error);
  stage->host->figures.steps++;
  stage->host->figures.late_steps += stage->clock.late_steps - late_before;
  tp_stage_grew(stage, 0);
  tp_stage_publish(stage);
}

// Takes at least one step, if any is wanted, so that a flood of calls cannot stop the scene.
static double take_steps(tp_stage *stage, const tp_turn *turn, double end) {
  // The step rate may have been set since the clock started.
  if (tp_clock_is_playing(&stage->clock)) tp_stage_play(stage, stage->clock.speed);
  double now = tp_now();
  while (stage->work || tp_clock_due(&stage->clock) <= now) {
    if (stage->work)
      tp_work_continue(stage, turn);
    else
      take_due_step(stage, turn, now);
    now = tp_now();
    if (now >= end) break;
  }
  return now;
}

tp_plan tp_stage_take_turn(tp_task *task, const tp_turn *turn) {
  tp_stage *stage = (tp_stage *)task;
  bool has_departures = stage->has_departures && atomic_exchange(&stage->has_departures, false);
  uv_mutex_lock(&stage->lock);
  tp_letters_move(&stage->fresh, &stage->mailbox);
  uv_mutex_unlock(&stage->lock);
  tp_work_gather(stage);
  if (has_departures) tp_stage_see_off(stage);

  double end = tp_now() + SLICE;
  bool may_serve = true;
  while (stage->fresh.first && (may_serve = serve_next(stage, turn)) && tp_now() < end) continue;
  double now = take_steps(stage, turn, end);
  tp_stage_publish(stage);
  tp_stage_report(stage);
  double weighing_time = tp_stage_weigh(stage, now);
  tp_stage_send(stage, now);

  double due = tp_clock_due(&stage->clock);
  if (!may_serve && stage->fresh.first) return (tp_plan){TP_LANE_BACKGROUND, 0};
  if (stage->fresh.first || stage->has_departures || due <= now) return (tp_plan){TP_LANE_SOON, 0};
  if (stage->work) return (tp_plan){TP_LANE_LATER, 0};
  return (tp_plan){TP_LANE_ASLEEP, fmin(due, fmin(stage->publish_time, weighing_time))};
}
