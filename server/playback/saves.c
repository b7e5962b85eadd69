#include "server/playback/saves.h"

bool tp_playback_save(const tp_playback *playback, tp_buffer *out, tp_save_facts *facts, tp_error *error) {
  *facts = (tp_save_facts){.next_event = playback->reactions.log.next, .last_owner = playback->owners.last_number};
  return tp_write_save(out, playback->scene, facts, error);
}

tp_playback *tp_playback_open_save(const void *data, size_t size, size_t most_bytes, const tp_playback_options *options,
                                   tp_save_facts *facts, tp_error *error) {
  tp_scene *scene = tp_read_save(data, size, most_bytes, &options->scene, options->memory_left, facts, error);
  tp_playback *playback = tp_playback_adopt(scene, options, error);
  tp_snapshot *snapshot = playback ? tp_snapshot_of_present(scene, error) : NULL;
  if (!snapshot) {
    tp_playback_destroy(playback);
    return NULL;
  }
  tp_history_begin(&playback->history, tp_scene_step_number(scene), snapshot);
  playback->reactions.log.next = facts->next_event;
  playback->owners.last_number = facts->last_owner;
  return playback;
}

tp_playback *tp_playback_restore(const void *data, size_t size, uint64_t caller, const tp_playback_options *options,
                                 tp_error *error) {
  tp_save_facts facts;
  size_t most_bytes = options->max_message * TP_SAVE_EXPANSION;
  return tp_playback_hand_over(tp_playback_open_save(data, size, most_bytes, options, &facts, error), caller, error);
}
