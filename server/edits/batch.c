// The table of edits, and the call that makes several of them, all or none.
#include "server/edits/edits.h"

#include "server/document/document.h"
#include "server/edits/assembly.h"
#include "server/schema/place.h"
#include "solver/scene/snapshot.h"

static const tp_method *const edits[] = {
    &tp_object_push_method,    &tp_object_set_method,        &tp_object_place_method,        &tp_object_add_method,
    &tp_object_remove_method,  &tp_object_rename_method,     &tp_scene_set_method,           &tp_mesh_add_method,
    &tp_object_trigger_method, &tp_joint_drive_method,       &tp_object_shoot_method,        &tp_object_count_method,
    &tp_scene_later_method,    &tp_set_initial_state_method, &tp_clear_initial_state_method, &tp_object_near_method,
};
enum { EDIT_COUNT = sizeof edits / sizeof edits[0] };

const tp_method *tp_find_edit(const char *name, tp_error *error) {
  const char *names[EDIT_COUNT + 1] = {0};
  for (size_t i = 0; i < EDIT_COUNT; i++) {
    if (strcmp(edits[i]->name, name) == 0) return edits[i];
    names[i] = edits[i]->name;
  }
  tp_refuse_choice(&(tp_reader){.error = error}, NULL, names, name);
  tp_error_locate(error, error->warning_count, "method: only edits may stand in a batch or a rule");
  return NULL;
}

typedef struct batch_entry {
  const char *method;
} batch_entry;

static const tp_parameter entry_rows[] = {
    TP_ROW(NAME, batch_entry, method, .flags = TP_REQUIRED, .help = "The name of an edit."),
    {.name = "arguments", .kind = TP_KIND_ANY, .help = "Its arguments, without `scene`."},
};
static const tp_table entry_table = TP_TABLE(batch_entry, entry_rows);

static const tp_parameter batch_rows[] = {
    TP_ROW(LIST, tp_batch_arguments, calls, TP_ITEM(GROUP, .table = &entry_table), .flags = TP_REQUIRED,
           .help = "The edits, in order."),
    TP_ROW(INTEGER, tp_batch_arguments, at, .flags = TP_OPTIONAL, TP_RANGE(0, 1e15),
           .help =
               "Makes the edits before this step, at most 2 s ahead, or before the next if it has passed. The result "
               "is then {step, late} at once, and edits that are refused raise the event `failed`."),
    TP_ROW(SWITCH, tp_batch_arguments, keep,
           .help = "A seek to an earlier step takes these edits along, instead of leaving them ahead."),
};
const tp_table tp_batch_table = TP_TABLE(tp_batch_arguments, batch_rows);

static bool run_entries(const tp_call *batch, uint32_t count);

// A call that reads the scene's state can see the batch's earlier calls only in a copy where they have been made.
static bool run_on_copy(tp_call *call, const tp_call *batch, uint32_t earlier) {
  enum { MOST_COPIES = 4 }; // each doubles the work of the calls before it
  if (++call->editing->copies > MOST_COPIES)
    return tp_invalid(call->error,
                      "only %d calls in a batch may read what earlier ones did, as for an initial state or an "
                      "assembly; list several objects or values in one",
                      MOST_COPIES);
  tp_editing editing = *call->editing;
  editing.copies = 0;
  editing.scene = tp_scene_copy(editing.scene, call->error);
  if (!editing.scene) return false;
  tp_buffer unread = {0};
  tp_error problem = {0};
  tp_call again = *batch;
  again.editing = &editing;
  again.result = &unread;
  again.error = &problem;
  editing.edit = tp_edit_begin(editing.scene, editing.authored);
  call->editing->so_far = editing.scene;
  bool ran = tp_end_edit(editing.edit, run_entries(&again, earlier), &problem)
                 ? call->method->run(call)
                 : tp_fail(call->error, problem.code, "%s", problem.message);
  call->editing->so_far = NULL;
  tp_error_clear(&problem);
  tp_buffer_free(&unread);
  tp_scene_destroy(editing.scene);
  return ran;
}

// Without an edit in the batch, it only reads the entry's arguments.
static bool run_entry(const tp_call *batch, const char *name, uint32_t index) {
  tp_call call = *batch;
  call.method = tp_find_edit(name, call.error);
  call.given = tp_value_get(tp_value_at(tp_value_get(batch->given, "calls"), index), "arguments");
  const tp_value *scene = tp_value_get(call.given, "scene"), *own_scene = tp_value_get(batch->given, "scene");
  if (scene && own_scene && !tp_value_equal(scene, own_scene))
    return tp_invalid(call.error, "scene: a batch edits only its own scene; leave this out");
  if (!call.method || !tp_call_begin(&call)) return false;
  if (!call.editing) return call.method != &tp_scene_later_method || tp_check_later(&call);
  tp_write_integer(tp_result(&call, "step"), (int64_t)tp_scene_step_number(call.editing->scene));
  const tp_value *earlier = tp_value_get(batch->given, "calls")->items;
  bool reads_state =
      index && ((call.method->flags & TP_METHOD_READS_STATE) || tp_assembly_is_disturbed(&call, earlier, index));
  if (reads_state ? !run_on_copy(&call, batch, index) : !call.method->run(&call)) return false;
  tp_write_end(call.result, call.result_mark, call.result_count);
  return true;
}

static bool run_entries(const tp_call *batch, uint32_t count) {
  const batch_entry *entries = ((const tp_batch_arguments *)batch->arguments)->calls.items;
  for (uint32_t i = 0; i < count; i++) {
    uint32_t first_warning = batch->error->warning_count;
    bool succeeded = run_entry(batch, entries[i].method, i);
    tp_error_locate(batch->error, first_warning, "calls[%u] %s", i, entries[i].method);
    if (!succeeded) return false;
  }
  return true;
}

static bool run_batch(tp_call *call) {
  uint32_t count = ((const tp_batch_arguments *)call->arguments)->calls.count;
  if (call->editing) call->editing->is_kept = ((const tp_batch_arguments *)call->arguments)->keep;
  tp_write_list(tp_result(call, "results"), count);
  return run_entries(call, count);
}

bool tp_check_batch(const tp_value *arguments, tp_arena *arena, tp_error *error) {
  tp_buffer unread = {0};
  tp_call call = {&tp_scene_batch_method, arguments, arena, &unread, .error = error};
  bool sound = tp_call_begin(&call) && run_batch(&call);
  tp_buffer_free(&unread);
  return sound;
}

const tp_method tp_scene_batch_method = {
    "scene.batch", "Applies edits between the same two steps, all or none. Later ones see earlier ones.",
    &tp_batch_table, TP_METHOD_SCENE | TP_METHOD_RECORDED | TP_METHOD_ADDS, run_batch};
