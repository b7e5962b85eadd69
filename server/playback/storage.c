#include "server/playback/storage.h"

#include "server/playback/saves.h"

// A checkpoint is due when the journal would take about a second to replay, or has outgrown the checkpoint. Both
// allowances grow with the checkpoint, so that taking it stays a small share of the time.
enum { REPLAY_WORK = 1000000, BYTES_PER_WORK = 4, JOURNAL_BYTES = 4 << 20, ENTRY_BYTES = 128 };

static void note_entry(tp_playback *playback, const tp_store_entry *entry) {
  tp_stored *stored = &playback->stored;
  if (entry->link.number == 0) {
    stored->next_work = playback->work + REPLAY_WORK + entry->size / BYTES_PER_WORK;
    stored->journal_room = JOURNAL_BYTES + 4 * (int64_t)entry->size;
  } else {
    stored->journal_room -= (int64_t)entry->size + ENTRY_BYTES;
  }
  stored->exists = true;
  stored->entry = *entry;
  stored->position = tp_record_end(&playback->history.record);
  stored->jumps = playback->jumps;
}

bool tp_playback_store(tp_playback *playback, tp_store *store, const char *name, double speed, tp_store_need need,
                       uint64_t *ticket, tp_error *error) {
  const tp_stored *stored = &playback->stored;
  const tp_record *record = &playback->history.record;
  tp_store_entry entry = {.step = tp_scene_step_number(playback->scene), .speed = speed, .held = playback->held};
  bool continues = stored->exists && stored->jumps == playback->jumps && stored->position >= record->start;
  bool is_new = !continues || tp_record_end(record) != stored->position || speed != stored->entry.speed ||
                entry.held != stored->entry.held || (entry.step != stored->entry.step && (need || speed == 0));
  *ticket = 0;
  if (!is_new && (need != TP_STORE_CHECKPOINT || stored->entry.link.number == 0)) return true;
  bool whole =
      need == TP_STORE_CHECKPOINT || !continues || playback->work > stored->next_work || stored->journal_room < 0;
  tp_buffer save = {0};
  bool put = !whole || tp_playback_save(playback, &save, &(tp_save_facts){0}, error);
  entry.data = whole ? save.data : tp_record_at(record, stored->position);
  entry.size = whole ? save.size : tp_record_end(record) - stored->position;
  put = put && tp_store_put(store, name, whole ? NULL : &stored->entry.link, &entry, ticket, error);
  if (put) note_entry(playback, &entry);
  tp_buffer_free(&save);
  return put;
}

static bool replay_journal(tp_playback *playback, const tp_store_entry *entries, size_t count, tp_error *error) {
  note_entry(playback, &entries[0]);
  for (size_t i = 1; i < count; i++) {
    tp_buffer_append(&playback->history.record.bytes, entries[i].data, entries[i].size);
    if (playback->history.record.bytes.failed) return tp_out_of_memory(error);
    while (tp_scene_step_number(playback->scene) < entries[i].step)
      if (!tp_playback_advance(playback, &(tp_step_options){0}, error)) return false;
    // The journal's calls have been made, but those that the checkpoint had ahead wait for the step to be taken.
    if (entries[i].size && !tp_playback_replay(playback, error)) return false;
    note_entry(playback, &entries[i]);
  }
  return true;
}

typedef struct recovery {
  const tp_playback_options *options;
  tp_recovery_visitor *visit;
  void *context;
} recovery;

static bool recover_scene(void *context, const char *name, const tp_store_entry *entries, size_t count,
                          tp_error *error) {
  const recovery *work = context;
  tp_save_facts facts = {0};
  tp_playback *playback =
      tp_playback_open_save(entries[0].data, entries[0].size, SIZE_MAX / 2, work->options, &facts, error);
  if (!playback || !replay_journal(playback, entries, count, error)) {
    tp_playback_destroy(playback);
    return false;
  }
  // An inexact replay is no base for more of the journal.
  playback->stored.exists = facts.exact;
  playback->held = entries[count - 1].held;
  tp_playback_sweep(playback);
  return work->visit(work->context, name, playback, entries[count - 1].speed, error);
}

bool tp_recover_all(tp_store *store, const tp_playback_options *options, tp_recovery_visitor *visit, void *context,
                    tp_error *error) {
  return tp_store_read_all(store, recover_scene, &(recovery){options, visit, context}, error);
}

static bool hand_back(void *context, const char *name, tp_playback *playback, double speed, tp_error *error) {
  (void)name, (void)speed, (void)error;
  *(tp_playback **)context = playback;
  return true;
}

bool tp_recover(tp_store *store, const char *name, const tp_playback_options *options, tp_playback **playback,
                tp_error *error) {
  *playback = NULL;
  return tp_store_read(store, name, recover_scene, &(recovery){options, hand_back, playback}, error);
}
