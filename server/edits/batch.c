#include "server/edits/edits.h"

#include "server/formats/place.h"

static const tp_method *const edits[] = {
    &tp_object_push_method,   &tp_object_set_method, &tp_object_place_method, &tp_object_add_method,
    &tp_object_remove_method, &tp_scene_set_method,  &tp_mesh_add_method,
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

typedef struct batch_arguments {
  tp_list calls;
} batch_arguments;

static const tp_parameter batch_rows[] = {
    TP_ROW(LIST, batch_arguments, calls, TP_ITEM(GROUP, .table = &entry_table), .flags = TP_REQUIRED,
           .help = "The edits, in order."),
};
static const tp_table batch_table = TP_TABLE(batch_arguments, batch_rows);

static bool run_entry(const tp_call *batch, const char *name, const tp_value *arguments) {
  tp_call call = *batch;
  call.method = tp_find_edit(name, call.error);
  call.given = arguments;
  const tp_value *scene = tp_value_get(arguments, "scene"), *own_scene = tp_value_get(batch->given, "scene");
  if (scene && own_scene && !tp_value_equal(scene, own_scene))
    return tp_invalid(call.error, "scene: a batch edits only its own scene; leave this out");
  if (!call.method || !tp_call_begin(&call)) return false;
  tp_write_integer(tp_result(&call, "step"), (int64_t)tp_scene_step_number(call.editing->scene));
  if (!call.method->run(&call)) return false;
  tp_write_end(call.result, call.result_mark, call.result_count);
  return true;
}

static bool run_batch(tp_call *call) {
  const tp_list *calls = &((const batch_arguments *)call->arguments)->calls;
  const tp_value *given = tp_value_get(call->given, "calls");
  tp_write_list(tp_result(call, "results"), calls->count);
  for (uint32_t i = 0; i < calls->count; i++) {
    const char *name = ((const batch_entry *)calls->items)[i].method;
    uint32_t first_warning = call->error->warning_count;
    bool succeeded = run_entry(call, name, tp_value_get(&given->items[i], "arguments"));
    tp_error_locate(call->error, first_warning, "calls[%u] %s", i, name);
    if (!succeeded) return false;
  }
  return true;
}

const tp_method tp_scene_batch_method = {
    "scene.batch", "Applies edits between the same two steps, all or none. Later ones see earlier ones.", &batch_table,
    TP_METHOD_SCENE | TP_METHOD_RECORDED, run_batch};
