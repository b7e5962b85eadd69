#include "server/playback/replay.h"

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
  tp_react_to_edit(&replay->reactions, replay->scene);
  tp_history_drop_first(&replay->history);
  return true;
}
