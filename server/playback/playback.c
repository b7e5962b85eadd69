// A hosted scene's life: how it is made, copied, reset and ended.
#include "server/playback/internal.h"

#include "server/assets/scene_file.h"
#include "server/assets/text.h"
#include "server/document/document.h"
#include "server/edits/rules.h"
#include "server/memory/scope.h"
#include "solver/core/prefetch.h"

tp_playback *tp_playback_adopt(tp_scene *scene, const tp_playback_options *options, tp_error *error) {
  if (!scene) return NULL;
  tp_playback *playback = calloc(1, sizeof *playback);
  if (!playback) {
    tp_scene_destroy(scene);
    (void)tp_out_of_memory(error);
    return NULL;
  }
  playback->scene = scene;
  playback->step = tp_scene_step_number(scene);
  playback->options = *options;
  return playback;
}

tp_playback *tp_playback_create(const tp_value *document, const tp_file_finder *files,
                                const tp_playback_options *options, tp_error *error) {
  tp_scene *scene = tp_read_document(document, files, &options->scene, options->memory_left, tp_check_rules, error);
  if (!scene) tp_blame_strays(error);
  tp_playback *playback = tp_playback_adopt(scene, options, error);
  tp_snapshot *snapshot = playback ? tp_snapshot_of_start(scene, error) : NULL;
  if (!snapshot) {
    tp_playback_destroy(playback);
    return NULL;
  }
  tp_history_begin(&playback->history, 0, snapshot);
  tp_react_to_edit(&playback->reactions, scene);
  return playback;
}

tp_playback *tp_playback_import(const char *file, const tp_clip_choice *clip, const tp_file_finder *files,
                                const tp_playback_options *options, tp_error *error) {
  tp_value *document = tp_read_scene_file(file, files, clip, options->max_message, error);
  if (!document) return NULL;
  uint32_t first_warning = error->warning_count;
  tp_playback *playback = tp_playback_create(document, files, options, error);
  tp_error_locate(error, first_warning, "%s", file);
  free(document);
  return playback;
}

tp_playback *tp_playback_hand_over(tp_playback *playback, uint64_t caller, tp_error *error) {
  if (!playback) return NULL;
  if (!tp_owners_hand_over(&playback->owners, playback->scene, caller)) {
    tp_playback_destroy(playback);
    return (void)tp_out_of_memory(error), NULL;
  }
  tp_playback_sweep(playback);
  if (playback->scene) return playback;
  tp_playback_destroy(playback);
  return (void)tp_out_of_memory(error), NULL;
}

static bool copy_timetable(tp_roster *copy, const tp_roster *roster, tp_error *error) {
  tp_buffer notes = {0};
  tp_roster_write(roster, TP_ROSTER_TIMETABLE, &notes);
  bool copied = notes.failed ? tp_out_of_memory(error) : tp_roster_read(copy, notes.data, notes.size, error);
  tp_buffer_free(&notes);
  return copied;
}

tp_playback *tp_playback_fork(const tp_playback *playback, uint64_t caller, bool forgets_past, tp_error *error) {
  tp_snapshot *snapshot = tp_snapshot_of_present(playback->scene, error);
  if (!snapshot) return NULL;
  tp_scene *scene = tp_snapshot_build(snapshot, &playback->options.scene, error);
  tp_playback *fork = tp_playback_adopt(scene, &playback->options, error);
  if (!fork || !(tp_history_fork(&fork->history, &playback->history, !forgets_past) || tp_out_of_memory(error)) ||
      !copy_timetable(&fork->roster, &playback->roster, error)) {
    tp_snapshot_release(snapshot);
    tp_playback_destroy(fork);
    return NULL;
  }
  if (fork->history.checkpoint_count)
    tp_snapshot_release(snapshot);
  else
    tp_history_begin(&fork->history, tp_scene_step_number(scene), snapshot);
  fork->has_calls = playback->has_calls;
  fork->reactions.log.next = playback->reactions.log.next;
  fork->owners.last_number = playback->owners.last_number;
  return tp_playback_hand_over(fork, caller, error);
}

void tp_baked_clear(tp_baked *baked) {
  tp_cache *both[] = {baked->cache, baked->coming};
  for (size_t i = 0; i < TP_COUNT(both); i++) {
    if (both[i]) tp_cache_cancel(both[i]);
    tp_cache_release(both[i]);
  }
  tp_buffer_free(&baked->file);
  tp_buffer_free(&baked->file_key);
  *baked = (tp_baked){0};
}

void tp_playback_destroy(tp_playback *playback) {
  if (!playback) return;
  tp_scene_destroy(playback->scene);
  tp_history_free(&playback->history);
  tp_reactions_free(&playback->reactions);
  tp_baked_clear(&playback->baked);
  TP_RELEASE(playback->owners.connected);
  tp_roster_free(&playback->roster);
  free(playback);
}

void tp_playback_jump(tp_playback *playback, tp_scene *scene) {
  tp_scene_destroy(playback->scene);
  playback->scene = scene;
  playback->step = tp_scene_step_number(scene);
  playback->has_calls = false;
  playback->jumps++;
  playback->reactions.rules_known = false;
  playback->unswept = true;
  tp_owners_let_go(&playback->owners);
  tp_roster_forget_paces(&playback->roster);
}

void tp_playback_start_over(tp_playback *playback, tp_scene *scene, tp_snapshot *start) {
  playback->edits += tp_record_end(&playback->history.record) > 0;
  tp_playback_jump(playback, scene);
  tp_roster_restart(&playback->roster);
  tp_history_free(&playback->history);
  tp_history_begin(&playback->history, 0, start);
}

bool tp_playback_reset(tp_playback *playback, tp_error *error) {
  tp_snapshot *snapshot = tp_snapshot_of_start(playback->scene, error);
  tp_scene *scene = snapshot ? tp_snapshot_build(snapshot, &playback->options.scene, error) : NULL;
  if (!scene) {
    tp_snapshot_release(snapshot);
    return false;
  }
  tp_playback_start_over(playback, scene, snapshot);
  uint64_t first_event = playback->reactions.log.next;
  tp_react_to_edit(&playback->reactions, scene);
  if (tp_scope_stopped()) tp_playback_abandon(playback, first_event, &(tp_error){0});
  tp_playback_sweep(playback);
  return true;
}

void tp_playback_prefetch(const tp_playback *playback) { tp_prefetch(playback, sizeof *playback); }
const tp_scene *tp_playback_scene(const tp_playback *playback) { return playback->scene; }
uint64_t tp_playback_jumps(const tp_playback *playback) { return playback->jumps + playback->rebuilds; }
uint64_t tp_playback_step(const tp_playback *playback) { return playback->step; }
bool tp_playback_held(const tp_playback *playback) { return playback->held; }
uint64_t tp_playback_next_event(const tp_playback *playback) { return playback->reactions.log.next; }

void tp_playback_hold(tp_playback *playback, uint64_t locker) {
  playback->held = true;
  if (locker) playback->locker = locker;
}

bool tp_playback_is_locked_by(const tp_playback *playback, uint64_t caller) {
  return caller && playback->locker == caller;
}

void tp_playback_release_hold(tp_playback *playback) {
  playback->held = false;
  playback->locker = 0;
}

bool tp_playback_check_unlocked(const tp_playback *playback, uint64_t caller, tp_error *error) {
  return !playback->locker || playback->locker == caller ||
         tp_fail(error, TP_ERROR_BUSY,
                 "the scene is held and locked by scene.save, as for a move; try again when that has ended");
}

bool tp_playback_check_unheld(const tp_playback *playback, tp_error *error) {
  return tp_playback_check_unlocked(playback, 0, error) &&
         (!playback->held || tp_fail(error, TP_ERROR_BUSY, "the scene is held by scene.save; scene.play releases it"));
}

void tp_playback_write_events(const tp_playback *playback, uint64_t since, tp_buffer *out) {
  tp_event_log_write(&playback->reactions.log, since, out);
}

size_t tp_playback_spare_bytes(const tp_playback *playback) {
  return playback->scene ? tp_history_spare_bytes(&playback->history, playback->scene) : 0;
}

size_t tp_playback_record_bytes(const tp_playback *playback) { return playback->history.record.bytes.capacity; }

void tp_playback_free_room(tp_playback *playback) { tp_scene_free_room(playback->scene); }

void tp_playback_thin(tp_playback *playback, size_t bytes) {
  if (playback->scene) tp_history_thin(&playback->history, playback->scene, playback->has_calls, bytes);
}
