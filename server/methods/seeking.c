// Seeking: a replay runs from the nearest checkpoint to the step, and only then takes the scene's place.
#include "server/methods/scene_rows.h"

#include "server/playback/job.h"
#include "server/playback/kept.h"
#include "server/playback/replay.h"

#include <inttypes.h>

// The argument, and then the job that it starts.
typedef struct seeking {
  int64_t step;
  tp_job job;
  tp_playback *replay;
  uint64_t edits, jumps;
  tp_snapshot *start; // today's document, if the replay runs that in place of the history
  uint64_t dropped;
} seeking;

static const tp_parameter seek_rows[] = {
    TP_ROW(INTEGER, seeking, step, .flags = TP_REQUIRED, TP_RANGE(0, 1e15), .help = "The step to go to."),
};
static const tp_table seek_table = TP_TABLE(seeking, seek_rows);

static bool refuse_step(tp_call *call) {
  const tp_history *history = &call->playback->history;
  uint64_t first = history->checkpoints[0].step + history->checkpoints[0].has_calls;
  uint64_t horizon = tp_history_horizon(history, call->playback->scene);
  if (horizon > first) first = horizon;
  return tp_invalid(call->error,
                    "step: %" PRId64 " is no longer reachable; steps %" PRIu64 " to %" PRIu64
                    " are, and later ones by simulating on%s",
                    ((const seeking *)call->arguments)->step, first,
                    history->furthest_step > first ? history->furthest_step : first,
                    horizon ? " (settings.history)" : "");
}

static bool go_on(tp_call *call, const tp_step_options *options) {
  seeking *seek = call->arguments;
  if (!tp_replay_build(seek->replay, call->error)) return false;
  // Step 0 has the calls made there, since a scene is often built by calls.
  if (!seek->job.last_step && !tp_playback_replay(seek->replay, call->error)) return false;
  if (seek->job.step < seek->job.last_step && !tp_playback_advance(seek->replay, options, call->error)) return false;
  seek->job.step = tp_scene_step_number(seek->replay->scene);
  seek->job.done = seek->job.step == seek->job.last_step;
  return true;
}

// The calls of this step and later ones are not made by the seek.
static uint64_t first_step_ahead(const seeking *seek) { return seek->step ? (uint64_t)seek->step : 1; }

static void take_checkpoints(tp_history *history, seeking *seek) {
  tp_history *made = &seek->replay->history;
  if (history->furthest_step < seek->job.step) history->furthest_step = seek->job.step;
  while (made->checkpoint_count)
    tp_history_insert(history, made->checkpoints[--made->checkpoint_count], seek->job.step);
}

static bool arrive_anew(tp_call *call) {
  seeking *seek = call->arguments;
  tp_playback_start_over(call->playback, seek->replay->scene, tp_snapshot_retain(seek->start));
  seek->replay->scene = NULL;
  take_checkpoints(&call->playback->history, seek);
  tp_result_step(call);
  tp_write_boolean(tp_result(call, "started_over"), true);
  tp_result_dropped_calls(call, seek->dropped);
  return true;
}

// Grabs end where the scene was left, so that a replay lets go there too. Until the seek arrives it may yet fail, and
// they hold.
static bool record_release(tp_playback *playback) {
  if (!tp_playback_has_open_grabs(playback)) return true;
  size_t size = tp_playback_stage_release(playback, &playback->history.record);
  if (!size) return false;
  tp_history_keep(&playback->history, playback->step, size);
  playback->edits++;
  return true;
}

// A replay that passes that place gets the same call, at the same position, ahead of the scene.
static bool foresee_release(const tp_playback *playback, tp_record *record) {
  size_t size = tp_playback_stage_release(playback, record);
  record->bytes.size += size;
  return size > 0;
}

static bool arrive(tp_call *call) {
  seeking *seek = call->arguments;
  tp_playback *playback = call->playback, *replay = seek->replay;
  tp_history *history = &playback->history;
  // An edit at or after the step only adds to the future, but one before it has changed the past.
  bool changed = playback->edits != seek->edits && (seek->start || playback->step < first_step_ahead(seek));
  if (changed || playback->jumps != seek->jumps || playback->held)
    return tp_fail(call->error, TP_ERROR_CANCELLED, "the scene was changed during the seek, and stays at step %" PRIu64,
                   playback->step);
  if (seek->start) return arrive_anew(call);
  if (!tp_history_find(history, seek->job.step)) return refuse_step(call);
  if (!record_release(playback)) return tp_out_of_memory(call->error);
  tp_playback_jump(playback, replay->scene);
  playback->has_calls = replay->has_calls;
  replay->scene = NULL;
  tp_record_move(&history->record, replay->history.record.cursor);
  take_checkpoints(history, seek);
  tp_result_step(call);
  return tp_playback_bring_kept(playback, call);
}

static void release(tp_call *call) {
  seeking *seek = call->arguments;
  tp_playback_destroy(seek->replay);
  tp_snapshot_release(seek->start);
}

// A position in the record that is after all the calls before the step.
static uint64_t position_after(const tp_history *history, uint64_t step) {
  for (uint32_t i = 0; i < history->checkpoint_count; i++)
    if (history->checkpoints[i].step >= step) return history->checkpoints[i].position;
  return tp_record_end(&history->record);
}

static bool start(tp_call *call) {
  seeking *seek = call->arguments;
  tp_playback *playback = call->playback;
  tp_history *history = &playback->history;
  uint64_t step = (uint64_t)seek->step, present_step = tp_scene_step_number(playback->scene);
  if (step < tp_history_horizon(history, playback->scene) || (present_step >= step && !tp_history_find(history, step)))
    return refuse_step(call);
  const tp_checkpoint *from = tp_history_find(history, step);
  tp_checkpoint own = {present_step, history->record.cursor, NULL, false};
  uint64_t end = position_after(history, first_step_ahead(seek));
  bool starts_over = step <= present_step && tp_playback_can_start_over(playback, step, &seek->dropped);
  bool releases = !starts_over && present_step < first_step_ahead(seek) && tp_playback_has_open_grabs(playback);
  if (starts_over) {
    own = (tp_checkpoint){.snapshot = tp_snapshot_of_start(playback->scene, call->error)};
    from = &own;
    end = 0;
  } else if (present_step < step && (releases || !from || from->step < present_step || from->position < own.position)) {
    own.snapshot = tp_snapshot_of_present(playback->scene, call->error);
    from = &own;
  }
  seek->replay = from->snapshot ? tp_replay_create(playback, from, end, call->error) : NULL;
  if (seek->replay && starts_over) seek->start = tp_snapshot_retain(own.snapshot);
  tp_snapshot_release(own.snapshot);
  if (!seek->replay) return false;
  if (releases && !foresee_release(playback, &seek->replay->history.record)) {
    release(call);
    return tp_out_of_memory(call->error);
  }
  seek->edits = playback->edits;
  seek->jumps = playback->jumps;
  seek->job = (tp_job){go_on, arrive, release, .step = from->step, .last_step = step};
  call->job = &seek->job;
  return true;
}

const tp_method tp_scene_seek_method = {
    "scene.seek",
    "Pauses at the scene as it stood on first reaching a step, before the calls made there; step 0 has its calls. "
    "Stepping on replays the recorded calls. A new edit drops those ahead, and counts them in `dropped_calls`.",
    &seek_table, TP_METHOD_SCENE | TP_METHOD_PAUSES | TP_METHOD_LONG | TP_METHOD_FOR_COPIES, start};
