#include "server/playback/kept.h"

#include "server/edits/edits.h"
#include "server/memory/scope.h"
#include "server/playback/internal.h"

#include <inttypes.h>
#include <string.h>

// Spares the parsing of a long record that has none.
static bool may_have_kept(const tp_record *record) {
  static const char member[] = "\xa4keep\xc3";
  return tp_record_has_future(record) && memmem(tp_record_at(record, record->cursor),
                                                tp_record_end(record) - record->cursor, member, sizeof member - 1);
}

static bool is_kept(const tp_recorded_call *recorded) {
  const tp_value *keep = tp_value_get(recorded->arguments, "keep");
  return recorded->method == &tp_scene_batch_method && tp_value_is(keep, TP_VALUE_BOOLEAN) && keep->boolean;
}

// Whether the document holds all that a call did.
static bool is_in_document(const char *method, const tp_value *arguments) {
  static const tp_method *const writers[] = {
      &tp_object_set_method, &tp_object_add_method, &tp_object_remove_method,     &tp_object_rename_method,
      &tp_scene_set_method,  &tp_mesh_add_method,   &tp_set_initial_state_method, &tp_clear_initial_state_method};
  for (size_t i = 0; method && i < TP_COUNT(writers); i++)
    if (strcmp(method, writers[i]->name) == 0) return tp_value_is_absent(tp_value_get(arguments, "over"));
  return false;
}

static bool only_writes(const tp_recorded_call *recorded) {
  if (recorded->method != &tp_scene_batch_method) return is_in_document(recorded->method->name, recorded->arguments);
  const tp_value *calls = tp_value_get(recorded->arguments, "calls");
  for (uint32_t i = 0; tp_value_is(calls, TP_VALUE_LIST) && i < calls->count; i++) {
    const tp_value *entry = tp_value_at(calls, i);
    if (!is_in_document(tp_value_text(tp_value_get(entry, "method")), tp_value_get(entry, "arguments"))) return false;
  }
  return true;
}

static bool has_rule_for_players(const tp_scene *scene) {
  for (const tp_object *object = NULL; (object = tp_scene_next_authored(scene, object));) {
    const tp_definition *definition = tp_object_authored(object);
    if (definition->type != &tp_rule_type) continue;
    int event = ((const tp_rule_parameters *)definition->parameters)->when.event;
    if (tp_is_player_event(event)) return true;
  }
  return false;
}

bool tp_playback_can_start_over(const tp_playback *playback, uint64_t step, uint64_t *dropped) {
  const tp_history *history = &playback->history;
  // It borrows the record's bytes.
  tp_record calls = {.bytes = history->record.bytes, .start = history->record.start, .cursor = history->record.start};
  bool can = !history->checkpoints[0].step && !tp_history_horizon(history, playback->scene) && may_have_kept(&calls);
  bool passes_kept = false, guests_matter = can && has_rule_for_players(playback->scene);
  tp_error unread = {0};
  for (*dropped = 0; can && tp_record_has_future(&calls); tp_record_move(&calls, calls.cursor + calls.next_size)) {
    tp_recorded_call recorded = {0};
    can = tp_record_peek(&calls, &recorded, &unread);
    if (!can || (!guests_matter && tp_announces_player(recorded.method))) continue;
    bool is_ahead = recorded.step && recorded.step >= step, writes = only_writes(&recorded);
    can = is_kept(&recorded) ? writes : is_ahead || (writes && !recorded.step);
    passes_kept |= is_ahead && is_kept(&recorded);
    *dropped += !writes;
  }
  tp_error_clear(&unread);
  return can && passes_kept;
}

static bool make_again(tp_playback *playback, const tp_recorded_call *recorded, tp_call *seek) {
  tp_arena arena = {0};
  tp_buffer result = {0};
  tp_error problem = {0};
  tp_call call = {recorded->method, recorded->arguments, &arena, &result, .error = &problem, .caller = seek->caller};
  bool made = tp_playback_call(playback, &call);
  bool fatal = !made && (!playback->scene || tp_scope_stopped());
  if (fatal) tp_error_set(seek->error, TP_ERROR_TOO_LARGE, "%s", problem.message);
  if (!made && !fatal)
    tp_warn(seek->error, "the edits of step %" PRIu64 " could not be kept: %s", recorded->step, problem.message);
  tp_error_clear(&problem);
  tp_buffer_free(&result);
  tp_arena_free(&arena);
  return made;
}

bool tp_playback_bring_kept(tp_playback *playback, tp_call *seek) {
  const tp_record *record = &playback->history.record;
  if (!may_have_kept(record)) return true;
  tp_record ahead = {0};
  bool sound = tp_record_copy(&ahead, record, record->cursor, tp_record_end(record)) || tp_out_of_memory(seek->error);
  uint64_t brought = 0, left = 0;
  while (sound && tp_record_has_future(&ahead)) {
    tp_recorded_call recorded = {0};
    if (!(sound = tp_record_peek(&ahead, &recorded, seek->error))) break;
    bool made = is_kept(&recorded) && make_again(playback, &recorded, seek);
    brought += made;
    left += !made;
    sound = seek->error->code == TP_ERROR_NONE;
    tp_record_move(&ahead, ahead.cursor + ahead.next_size);
  }
  tp_record_free(&ahead);
  if (sound && brought) tp_result_dropped_calls(seek, left);
  return sound;
}
