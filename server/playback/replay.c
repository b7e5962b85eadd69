#include "server/playback/replay.h"

#include "server/memory/scope.h"

tp_playback *tp_replay_create(const tp_playback *playback, const tp_checkpoint *from, uint64_t end, tp_error *error) {
  tp_playback *replay = calloc(1, sizeof *replay);
  if (!replay || !tp_record_copy(&replay->history.record, &playback->history.record, from->position, end)) {
    tp_playback_destroy(replay);
    return (void)tp_out_of_memory(error), NULL;
  }
  replay->options = playback->options;
  replay->reactions.silent = true;
  tp_history_begin(&replay->history, from->step, tp_snapshot_retain(from->snapshot));
  return replay;
}

bool tp_replay_build(tp_playback *replay, tp_error *error) {
  if (replay->scene) return true;
  replay->scene = tp_snapshot_build(replay->history.checkpoints[0].snapshot, &replay->options.scene, error);
  if (!replay->scene) return false;
  replay->step = tp_scene_step_number(replay->scene);
  tp_react_to_edit(&replay->reactions, replay->scene);
  tp_history_drop_first(&replay->history);
  return !tp_scope_stopped() || tp_out_of_memory(error);
}

bool tp_playback_abandon(tp_playback *playback, uint64_t first_event, tp_error *error) {
  tp_scene_destroy(playback->scene);
  playback->scene = NULL;
  playback->reactions.rules_known = false;
  playback->reactions.met = false;
  tp_event_log_rewind(&playback->reactions.log, first_event);
  return error->code == TP_ERROR_NONE && tp_out_of_memory(error);
}

bool tp_playback_rebuild(tp_playback *playback, const tp_step_options *options, tp_error *error) {
  const tp_history *history = &playback->history;
  tp_playback *replay =
      tp_replay_create(playback, tp_history_base(history, playback->step), history->record.cursor, error);
  if (!replay) return false;
  replay->history.next_work = UINT64_MAX;
  bool rebuilt = tp_replay_build(replay, error);
  while (rebuilt && replay->step < playback->step) rebuilt = tp_playback_advance(replay, options, error);
  rebuilt = rebuilt && tp_playback_replay(replay, error);
  if (rebuilt) {
    playback->scene = replay->scene;
    playback->rebuilds++;
    replay->scene = NULL;
  }
  tp_playback_destroy(replay);
  return rebuilt;
}
