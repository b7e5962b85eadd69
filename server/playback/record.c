#include "server/playback/record.h"

#include "protocol/parse.h"
#include "protocol/scan.h"
#include "server/edits/edits.h"
#include "server/memory/scope.h"
#include "server/playback/owners.h"
#include "server/playback/players.h"

static void write_call(tp_buffer *out, const tp_recorded_call *call) {
  const tp_value *arguments = call->arguments;
  uint32_t count = tp_value_is(arguments, TP_VALUE_MAP) ? arguments->count : 0;
  const tp_value *scene = tp_value_get(arguments, "scene");
  tp_write_list(out, 4);
  tp_write_integer(out, (int64_t)call->step);
  tp_write_integer(out, (int64_t)call->owner);
  tp_write_text(out, call->method->name);
  tp_write_map(out, count - (scene != NULL));
  for (uint32_t i = 0; i < count; i++) {
    if (&arguments->members[i].value == scene) continue;
    tp_write_text(out, arguments->members[i].key);
    tp_write_value(out, &arguments->members[i].value);
  }
}

// The call waits in the buffer's spare room.
size_t tp_record_stage(tp_record *record, const tp_recorded_call *call) {
  tp_buffer *bytes = &record->bytes;
  size_t end = bytes->size;
  tp_scope_defer_check();
  write_call(bytes, call);
  size_t size = bytes->failed ? 0 : bytes->size - end;
  bytes->size = end;
  bytes->failed = false;
  tp_scope_resume_check();
  return size;
}

void tp_record_keep(tp_record *record, size_t size) {
  tp_buffer *bytes = &record->bytes;
  size_t place = record->cursor - record->start;
  if (place < bytes->size) memmove(bytes->data + place, bytes->data + bytes->size, size);
  bytes->size = place + size;
  tp_record_move(record, tp_record_end(record));
}

uint64_t tp_record_count_ahead(const tp_record *record) {
  uint64_t count = 0, end = tp_record_end(record);
  tp_problem problem;
  tp_scan scan;
  for (uint64_t at = record->cursor; at < end; at += scan.size, count++) {
    tp_scan_reset(&scan);
    if (tp_scan_advance(&scan, tp_record_at(record, at), end - at, &tp_no_limits, &problem) != TP_COMPLETE) break;
  }
  return count;
}

static const tp_method *find_method(const char *name, tp_error *error) {
  static const tp_method *const others[] = {
      &tp_scene_batch_method, &tp_object_grab_method, &tp_object_release_method, &tp_leave_method, &tp_action_method,
      &tp_join_method,        &tp_part_method,        &tp_clear_player_method,   &tp_away_method,  &tp_back_method};
  for (size_t i = 0; i < TP_COUNT(others); i++)
    if (strcmp(others[i]->name, name) == 0) return others[i];
  return tp_find_edit(name, error);
}

static bool parse_next(tp_record *record, tp_error *error) {
  const uint8_t *data = tp_record_at(record, record->cursor);
  tp_problem problem = {false, "it is cut off"};
  tp_scan scan;
  tp_scan_reset(&scan);
  size_t bytes;
  if (tp_scan_advance(&scan, data, tp_record_end(record) - record->cursor, &tp_no_limits, &problem) == TP_COMPLETE)
    record->next = tp_parse_scanned(data, scan.size, &bytes, &problem);
  record->next_size = scan.size;
  return record->next || tp_fail(error, problem.too_large ? TP_ERROR_TOO_LARGE : TP_ERROR_INVALID_ARGUMENT,
                                 "cannot read a recorded call: %s", problem.message);
}

bool tp_record_peek(tp_record *record, tp_recorded_call *call, tp_error *error) {
  if (!record->next && !parse_next(record, error)) return false;
  int64_t step, owner;
  const char *name = tp_value_text(tp_value_at(record->next, 2));
  if (!tp_value_integer(tp_value_at(record->next, 0), &step) ||
      !tp_value_integer(tp_value_at(record->next, 1), &owner) || !name)
    return tp_invalid(error, "a recorded call is not [step, owner, method, arguments]");
  *call = (tp_recorded_call){(uint64_t)step, (uint64_t)owner, find_method(name, error), tp_value_at(record->next, 3)};
  return call->method;
}

void tp_record_move(tp_record *record, uint64_t cursor) {
  free(record->next);
  record->next = NULL;
  record->cursor = cursor;
}

bool tp_record_copy(tp_record *copy, const tp_record *record, uint64_t from, uint64_t to) {
  copy->start = copy->cursor = from;
  if (to > from) tp_buffer_append(&copy->bytes, tp_record_at(record, from), to - from);
  return !copy->bytes.failed;
}

void tp_record_forget(tp_record *record, uint64_t position) {
  if (position == record->start) return;
  tp_buffer *bytes = &record->bytes;
  tp_buffer_consume(bytes, position - record->start);
  record->start = position;
  uint8_t *smaller = realloc(bytes->data, bytes->size + 1);
  if (!smaller) return;
  bytes->data = smaller;
  bytes->capacity = bytes->size + 1;
}

void tp_record_free(tp_record *record) {
  tp_buffer_free(&record->bytes);
  free(record->next);
  *record = (tp_record){0};
}
