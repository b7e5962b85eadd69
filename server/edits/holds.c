#include "server/edits/holds.h"

#include "protocol/parse.h"
#include "server/edits/edits.h"
#include "server/schema/printer.h"
#include "solver/core/cancel.h"
#include "solver/types/joint/joint.h"

static bool keep_hold(const tp_call *call, const tp_object *joint) {
  tp_joint_hold hold;
  if (!tp_joint_find_hold(joint, &hold)) return true;
  tp_buffer out = {0};
  tp_write_map(&out, 1);
  tp_write_text(&out, "hold");
  tp_print_table(&out, &tp_joint_hold_table, &hold, NULL);
  tp_problem problem;
  tp_value *changes = out.failed ? NULL : tp_parse_msgpack(out.data, out.size, NULL, &problem);
  bool kept = changes ? tp_set_object(call, tp_object_name(joint), changes, 0) : tp_out_of_memory(call->error);
  free(changes);
  tp_buffer_free(&out);
  return kept;
}

static bool drop_hold(const tp_call *call, const tp_object *joint) {
  tp_member none = {"hold", {.type = TP_VALUE_NIL}};
  return tp_set_object(call, tp_object_name(joint), &(tp_value){TP_VALUE_MAP, 1, .members = &none}, 0);
}

bool tp_keep_holds_on(const tp_call *call, const tp_object *object) {
  for (const tp_link *link = object->dependents; link; link = link->next)
    if (!keep_hold(call, link->from)) return false;
  return true;
}

bool tp_keep_new_holds(tp_scene *scene, uint64_t stamp, bool from_start) {
  const tp_object *object = tp_scene_next(scene, NULL);
  if (!object || !tp_joints_strayed(object->scene, stamp)) return false;
  tp_arena arena = {0};
  tp_error error = {0};
  tp_editing editing = {.scene = scene, .authored = true, .edit = tp_edit_begin(scene, true)};
  tp_call call = {.arena = &arena, .error = &error, .editing = &editing};
  bool kept = true;
  for (; kept && object; object = tp_scene_next(scene, object))
    kept = !tp_joint_strayed(object, stamp) || (from_start ? drop_hold : keep_hold)(&call, object);
  kept = kept && tp_edit_finish(editing.edit, &error);
  if (kept)
    tp_edit_commit(editing.edit, NULL);
  else
    tp_edit_abort(editing.edit);
  tp_error_clear(&error);
  tp_arena_free(&arena);
  return kept && !tp_cancelled(0);
}
