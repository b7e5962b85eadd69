#include "server/playback/replay.h"

tp_playback *tp_rehearsal_create(const tp_playback *playback, const tp_checkpoint *from, uint64_t end,
                                 tp_error *error) {
  tp_playback *rehearsal = calloc(1, sizeof *rehearsal);
  if (!rehearsal || !tp_record_copy(&rehearsal->history.record, &playback->history.record, from->position, end)) {
    tp_playback_destroy(rehearsal);
    return (void)tp_out_of_memory(error), NULL;
  }
  rehearsal->options = playback->options;
  rehearsal->reactions.silent = true;
  tp_history_begin(&rehearsal->history, from->step, tp_snapshot_retain(from->snapshot));
  return rehearsal;
}

bool tp_rehearsal_build(tp_playback *rehearsal, tp_error *error) {
  if (rehearsal->scene) return true;
  rehearsal->scene = tp_snapshot_build(rehearsal->history.checkpoints[0].snapshot, &rehearsal->options.scene, error);
  if (!rehearsal->scene) return false;
  tp_react_to_edit(&rehearsal->reactions, rehearsal->scene);
  tp_history_drop_first(&rehearsal->history);
  return true;
}
