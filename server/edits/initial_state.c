// The edits that make the present the start, and take that back. Both set objects' `initial_state`.
#include "server/edits/edits.h"

#include "protocol/parse.h"
#include "server/edits/holds.h"
#include "server/schema/printer.h"
#include "server/schema/state.h"
#include "solver/model/capture.h"

#include <stdlib.h>

static const char parameter[] = "initial_state";

typedef struct object_names {
  tp_list objects;
} object_names;

static const tp_parameter rows[] = {
    TP_ROW(LIST, object_names, objects, TP_ITEM(NAME, ), .help = "The objects; all by default."),
};
static const tp_table table = TP_TABLE(object_names, rows);

static bool set_parameter(const tp_call *call, const char *name, tp_value value) {
  return tp_set_object(call, name, &(tp_value){TP_VALUE_MAP, 1, .members = &(tp_member){parameter, value}}, 0);
}

// Where its timeline puts an object, it will put it again.
static bool only_follows_timeline(const tp_state *state) {
  for (uint32_t i = 0; i < state->status.count; i++) {
    int status = ((const int *)state->status.items)[i];
    if (status != TP_STATUS_ANIMATED && status != TP_STATUS_GHOST && status != TP_STATUS_DISABLED) return false;
  }
  return state->status.count > 0;
}

// What the state lacks is written as nil, so that merging leaves nothing of an earlier one.
static tp_value *as_changes(const tp_state *state) {
  tp_buffer out = {0};
  tp_write_map(&out, tp_state_table.count);
  for (const tp_parameter *row = tp_state_table.rows; row < tp_state_table.rows + tp_state_table.count; row++) {
    const void *field = (const char *)state + row->offset;
    tp_write_text(&out, row->name);
    if (tp_field_is_set(row, field))
      tp_print_field(&out, row, field, NULL);
    else
      tp_write_nil(&out);
  }
  tp_problem problem;
  tp_value *changes = out.failed ? NULL : tp_parse_msgpack(out.data, out.size, NULL, &problem);
  tp_buffer_free(&out);
  return changes;
}

static bool set_one(const tp_call *call, const tp_object *object) {
  tp_arena arena = {0};
  tp_state state;
  tp_value *changes = tp_object_capture(object, &arena, &state) ? as_changes(&state) : NULL;
  bool set = changes ? only_follows_timeline(&state) || set_parameter(call, tp_object_name(object), *changes)
                     : tp_out_of_memory(call->error);
  free(changes);
  tp_arena_free(&arena);
  return set;
}

static bool clear_one(const tp_call *call, const tp_object *object) {
  const tp_state *authored = tp_initial_state(tp_object_authored(object));
  if (!tp_initial_state(tp_object_definition(object))->given && !(authored && authored->given)) return true;
  return set_parameter(call, tp_object_name(object), (tp_value){.type = TP_VALUE_NIL});
}

static bool for_each_object(const tp_call *call, bool (*change)(const tp_call *call, const tp_object *object)) {
  const tp_list *names = &((const object_names *)call->arguments)->objects;
  const tp_scene *scene = call->editing->so_far ? call->editing->so_far : call->editing->scene;
  if (!tp_require_objects(scene, names, call->error)) return false;
  for (uint32_t i = 0; i < names->count; i++) {
    const tp_object *object = tp_scene_find(scene, ((const char *const *)names->items)[i]);
    const tp_definition *definition = tp_object_definition(object);
    if (!tp_initial_state(definition))
      return tp_invalid(call->error, "objects[%u]: \"%s\" is a %s, which has no initial state", i,
                        tp_object_name(object), definition->type->name);
    if (!change(call, object) || (change == set_one && !tp_keep_holds_on(call, object))) return false;
  }
  for (const tp_object *object = NULL; !names->given && (object = tp_scene_next(scene, object));)
    if (tp_initial_state(tp_object_definition(object)) && !change(call, object)) return false;
  return true;
}

static bool set(tp_call *call) { return for_each_object(call, set_one); }
static bool clear(tp_call *call) { return for_each_object(call, clear_one); }

const tp_method tp_set_initial_state_method = {
    "scene.set_initial_state", "Makes the present the start, from the next scene.reset on, or at once at step 0.",
    &table, TP_EDIT_FLAGS | TP_METHOD_READS_STATE, set};

const tp_method tp_clear_initial_state_method = {
    "scene.clear_initial_state", "Goes back to the authored start, from the next scene.reset on, or at once at step 0.",
    &table, TP_EDIT_FLAGS | TP_METHOD_READS_STATE, clear};
