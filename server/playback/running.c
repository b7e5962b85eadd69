// Calls and steps: the one way by which a hosted scene changes, whether it plays, seeks, bakes or recovers.
#include "server/playback/internal.h"

#include "protocol/parse.h"
#include "server/edits/edits.h"
#include "server/edits/holds.h"
#include "server/memory/scope.h"
#include "server/playback/storage.h"
#include "server/schema/method.h"

#include <inttypes.h>
#include <time.h>

enum { WORK_PER_STEP = 2, WORK_PER_CALL = 2, BYTES_PER_WORK = 32 };

// No estimate knows a chain's iterations, or a shell's pieces. Work that takes longer than this counts as it was timed.
enum { NOTABLE_WORK = 100 };

// Calls are many and short, so the cheap clock that ticks every few milliseconds does for their sum.
enum { CALL_CLOCK = CLOCK_MONOTONIC_COARSE, STEP_CLOCK = CLOCK_MONOTONIC };

static uint64_t microseconds(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (uint64_t)time.tv_sec * 1000000 + (uint64_t)time.tv_nsec / 1000;
}

static void add_work(tp_playback *playback, uint64_t estimate, uint64_t timed) {
  playback->work += timed > NOTABLE_WORK && timed > estimate ? timed : estimate;
}

// A commit cannot fail, but makes do when memory runs out, as rules do after it. Such a scene is not kept.
static bool commit(tp_playback *playback, const tp_editing *editing, tp_error *advice, tp_error *error) {
  uint64_t before = tp_scene_stamps(playback->scene).defined, first_event = playback->reactions.log.next;
  tp_edit_commit(editing->edit, advice);
  uint64_t stamp = tp_scene_stamps(playback->scene).defined;
  if (editing->adds_rules) playback->reactions.rules_known = false;
  if (editing->announced && !tp_scope_stopped())
    tp_react_to_player(&playback->reactions, playback->scene, editing->announced, editing->announcement);
  else if (!tp_scope_stopped())
    tp_react_to_edit(&playback->reactions, playback->scene);
  bool from_start = editing->is_kept && tp_scene_step_number(playback->scene);
  if (stamp != before && !tp_scope_stopped() && tp_keep_new_holds(playback->scene, stamp, from_start))
    tp_react_to_edit(&playback->reactions, playback->scene);
  if (tp_scope_stopped()) return tp_playback_abandon(playback, first_event, error);
  playback->has_calls = true;
  return true;
}

void tp_result_dropped_calls(tp_call *call, uint64_t count) {
  if (!count) return;
  tp_write_integer(tp_result(call, "dropped_calls"), (int64_t)count);
  tp_warn(call->error, "this dropped %" PRIu64 " recorded call%s that lay ahead, since the scene had been sought back",
          count, count > 1 ? "s" : "");
}

// Adds to a result that has been closed.
static bool report_dropped_calls(tp_call *call, uint64_t count) {
  if (!count) return true;
  call->result->size = call->warnings_start;
  call->result_count -= call->error->warning_count > 0;
  tp_result_dropped_calls(call, count);
  return tp_call_end(call, true);
}

static bool is_authored(const tp_method *method) { return !(method->flags & TP_METHOD_SIMULATED); }

// The step of the first of the calls that lie ahead.
static uint64_t first_step_ahead(tp_record *record) {
  tp_recorded_call next = {.step = UINT64_MAX};
  if (tp_record_has_future(record)) tp_record_peek(record, &next, &(tp_error){0});
  return next.step;
}

bool tp_playback_edit(tp_playback *playback, tp_call *call) {
  uint64_t start = microseconds(CALL_CLOCK);
  tp_owner owner;
  if (!tp_owners_offer(&playback->owners, call->caller, &owner)) return tp_out_of_memory(call->error);
  tp_editing editing = {playback->scene, is_authored(call->method), .owner = call->caller ? owner.number : 0,
                        .memory_left = call->memory_left, .grabs = owner.grabs};
  if (!tp_prepare_call(&editing, call)) return false;
  tp_recorded_call recorded = {tp_scene_step_number(playback->scene), editing.owner_used ? owner.number : 0,
                               call->method, call->given};
  uint64_t dropped = tp_record_count_ahead(&playback->history.record);
  uint64_t branch = first_step_ahead(&playback->history.record);
  size_t size = tp_record_stage(&playback->history.record, &recorded);
  if (!size || !report_dropped_calls(call, dropped) || tp_scope_stopped()) {
    tp_edit_abort(editing.edit);
    return tp_call_end(call, tp_out_of_memory(call->error));
  }
  uint32_t warnings = call->error->warning_count;
  if (!commit(playback, &editing, call->error, call->error)) return tp_call_end(call, false);
  add_work(playback, WORK_PER_CALL + size / BYTES_PER_WORK, microseconds(CALL_CLOCK) - start);
  tp_history_keep(&playback->history, recorded.step, size);
  if (dropped) playback->stored.exists = false; // the journal only grows
  tp_roster_branch(&playback->roster, branch, recorded.step);
  if (call->caller && call->error->warning_count > warnings) tp_call_amend(call, warnings);
  playback->edits++;
  owner.grabs = editing.grabs;
  if (editing.owner_used) tp_owners_keep(&playback->owners, owner);
  return true;
}

static bool leave(tp_playback *playback, bool with_dependents) {
  tp_buffer buffer = {0};
  tp_problem problem;
  bool needed = tp_owners_write_absent(&playback->owners, playback->scene, with_dependents, &buffer);
  tp_value *arguments = needed && !buffer.failed ? tp_parse_msgpack(buffer.data, buffer.size, NULL, &problem) : NULL;
  tp_arena arena = {0};
  tp_error error = {0};
  tp_call call = {&tp_leave_method, arguments, &arena, &buffer, .error = &error};
  bool swept = arguments && tp_playback_edit(playback, &call);
  bool cannot_untie = arguments && !swept && error.code != TP_ERROR_TOO_LARGE && !tp_scope_stopped();
  playback->unswept = needed && !swept;
  tp_error_clear(&error);
  tp_arena_free(&arena);
  tp_buffer_free(&buffer);
  free(arguments);
  return cannot_untie && !with_dependents ? leave(playback, true) : swept;
}

// It is a recorded call, and so waits for the end of the calls that lie ahead.
bool tp_playback_sweep(tp_playback *playback) {
  playback->unswept = true;
  return playback->scene && !tp_record_has_future(&playback->history.record) && leave(playback, false);
}

bool tp_playback_is_sweep_due(const tp_playback *playback) {
  return playback->unswept && playback->scene && !tp_record_has_future(&playback->history.record);
}

bool tp_playback_has_open_grabs(const tp_playback *playback) {
  uint32_t count;
  tp_scene_grabs(playback->scene, &count);
  return count && !tp_record_has_future(&playback->history.record);
}

size_t tp_playback_stage_release(const tp_playback *playback, tp_record *record) {
  uint32_t count;
  const tp_grab *grabs = tp_scene_grabs(playback->scene, &count);
  tp_value *holders = calloc(count, sizeof *holders);
  if (!holders) return 0;
  for (uint32_t i = 0; i < count; i++) holders[i] = (tp_value){TP_VALUE_INTEGER, .integer = (int64_t)grabs[i].holder};
  tp_member member = {"holders", {TP_VALUE_LIST, count, .items = holders}};
  tp_value arguments = {TP_VALUE_MAP, 1, .members = &member};
  size_t size = tp_record_stage(record, &(tp_recorded_call){playback->step, 0, &tp_leave_method, &arguments});
  free(holders);
  return size;
}

bool tp_playback_disconnect(tp_playback *playback, uint64_t caller) {
  if (playback->locker == caller) playback->locker = 0;
  return tp_owners_drop(&playback->owners, caller) && tp_playback_sweep(playback);
}

bool tp_call_is_timed(const tp_call *call) {
  return call->method == &tp_scene_batch_method && !tp_value_is_absent(tp_value_get(call->given, "at"));
}

bool tp_playback_call(tp_playback *playback, tp_call *call) {
  call->playback = playback;
  bool changes = call->method->flags & (TP_METHOD_RECORDED | TP_METHOD_PAUSES);
  if (changes && !tp_playback_check_unheld(playback, call->error)) return false;
  if (tp_call_is_timed(call)) return tp_playback_schedule_batch(playback, call);
  if (call->method->flags & TP_METHOD_RECORDED) return tp_playback_edit(playback, call);
  bool succeeded = tp_call_begin(call) && call->method->run(call);
  if (succeeded && !call->job && (call->method->flags & TP_METHOD_READ_ONLY) && tp_scope_stopped())
    succeeded = tp_out_of_memory(call->error);
  return succeeded && call->job ? true : tp_call_end(call, succeeded);
}

static bool replay_call(tp_playback *playback, const tp_recorded_call *recorded, tp_error *error) {
  tp_arena arena = {0};
  tp_buffer result = {0};
  tp_error problem = {0};
  tp_editing editing = {playback->scene, is_authored(recorded->method), .owner = recorded->owner, .grabs = true};
  tp_call call = {recorded->method, recorded->arguments, &arena, &result, .error = &problem};
  uint64_t start = microseconds(CALL_CLOCK);
  bool made = tp_prepare_call(&editing, &call) && commit(playback, &editing, NULL, &problem);
  add_work(playback, WORK_PER_CALL + playback->history.record.next_size / BYTES_PER_WORK,
           microseconds(CALL_CLOCK) - start);
  if (recorded->owner > playback->owners.last_number) playback->owners.last_number = recorded->owner;
  tp_error_locate(&problem, problem.warning_count, "the recorded %s at step %" PRIu64, recorded->method->name,
                  recorded->step);
  bool fatal = !made && (problem.code == TP_ERROR_TOO_LARGE || tp_scope_stopped());
  if (fatal) tp_error_set(error, TP_ERROR_TOO_LARGE, "%s", problem.message);
  if (!made && !fatal) tp_warn(error, "%s; it was skipped", problem.message);
  tp_error_clear(&problem);
  tp_buffer_free(&result);
  tp_arena_free(&arena);
  return !fatal;
}

bool tp_playback_replay(tp_playback *playback, tp_error *error) {
  tp_record *record = &playback->history.record;
  while (tp_record_has_future(record)) {
    tp_recorded_call recorded = {0};
    if (!tp_record_peek(record, &recorded, error)) return false;
    if (recorded.step > tp_scene_step_number(playback->scene)) break;
    if (!replay_call(playback, &recorded, error)) return false;
    tp_record_move(record, record->cursor + record->next_size);
  }
  return true;
}

bool tp_playback_advance(tp_playback *playback, const tp_step_options *options, tp_error *error) {
  double start = options->clock ? options->clock() : 0;
  if (!tp_playback_replay(playback, error)) return false;
  if (playback->unswept) tp_playback_sweep(playback);
  if (!playback->scene || tp_scope_stopped()) return tp_out_of_memory(error);
  if (!tp_playback_run_timetable(playback, error)) return false;
  uint64_t began = microseconds(STEP_CLOCK), first_event = playback->reactions.log.next;
  if (!tp_scene_step(playback->scene, options, error) || tp_scope_stopped() ||
      !tp_react_to_step(&playback->reactions, playback->scene, error) || tp_scope_stopped())
    return tp_playback_abandon(playback, first_event, error);
  playback->step++;
  playback->has_calls = false;
  tp_stats stats = tp_scene_stats(playback->scene);
  add_work(playback, WORK_PER_STEP + stats.awake + stats.contacts, microseconds(STEP_CLOCK) - began);
  tp_history_arrive(&playback->history, playback->scene, playback->work);
  // The journal has yet to take the latest calls. A replay's own history is only passed on.
  if (!playback->reactions.silent)
    tp_history_trim(&playback->history, playback->scene,
                    tp_playback_continues_journal(playback) ? playback->stored.position : UINT64_MAX);
  if (options->clock) playback->step_seconds += options->clock() - start;
  return true;
}
