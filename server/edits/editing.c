#include "server/edits/editing.h"

#include "server/memory/scope.h"
#include "server/schema/state.h"

static const tp_parameter object_rows[] = {TP_OBJECT_ROW(tp_object_argument)};
const tp_table tp_object_argument_table = TP_TABLE(tp_object_argument, object_rows);

bool tp_prepare_call(tp_editing *editing, tp_call *call) {
  if (!tp_call_begin(call)) return false;
  call->editing = editing;
  editing->whole = call->method;
  editing->edit = tp_edit_begin(editing->scene, editing->authored);
  tp_write_integer(tp_result(call, "step"), (int64_t)tp_scene_step_number(editing->scene));
  bool prepared = call->method->run(call) && tp_edit_finish(editing->edit, call->error) &&
                  (!tp_scope_stopped() || tp_out_of_memory(call->error));
  if (tp_call_end(call, prepared)) return true;
  tp_edit_abort(editing->edit);
  return false;
}

tp_definition *tp_edited_object(const tp_call *call, const char *name) {
  tp_definition *definition = tp_edit_definition(call->editing->edit, name);
  if (!definition && tp_require_object(call->editing->scene, name, call->error))
    tp_error_set(call->error, TP_ERROR_NOT_FOUND, "no object named \"%s\": an earlier call removed it", name);
  return definition;
}

const tp_object *tp_require_posed(const tp_call *call, const tp_reference *reference) {
  const tp_scene *scene = call->editing->so_far ? call->editing->so_far : call->editing->scene;
  if (!tp_scene_find(scene, reference->object) && tp_edit_definition(call->editing->edit, reference->object))
    return (void)tp_invalid(call->error, "\"%s\" is added by this same batch, and has no pose yet", reference->object),
           NULL;
  const tp_object *object = tp_require_object(scene, reference->object, call->error);
  int64_t element = reference->element < 0 ? 0 : reference->element;
  if (!object || element < tp_object_element_count(object)) return object;
  return (void)tp_invalid(call->error, "\"%s\" has no element %lld, as it has %u", reference->object,
                          (long long)element, tp_object_element_count(object)),
         NULL;
}

bool tp_blame_object(const tp_call *call, const char *name, uint32_t first_warning, bool succeeded) {
  tp_error_locate(call->error, first_warning, "object \"%s\"", name);
  return succeeded;
}
