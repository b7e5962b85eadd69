// The edits that add to a scene, take from it, and change its settings.
#include "server/edits/edits.h"

#include "server/assets/files.h"
#include "server/document/document.h"
#include "server/edits/relative.h"
#include "server/edits/rules.h"
#include "solver/scene/order.h"

typedef struct scene_set_arguments {
  tp_settings settings;
} scene_set_arguments;

static const tp_parameter set_rows[] = {
    TP_ROW(GROUP, scene_set_arguments, settings, .table = &tp_settings_table, .flags = TP_REQUIRED,
           .help = "The settings to change; nil restores a default."),
};
static const tp_table set_table = TP_TABLE(scene_set_arguments, set_rows);

static bool set_scene(tp_call *call) {
  tp_edit *edit = call->editing->edit;
  const tp_value *given = tp_value_get(call->given, "settings");
  tp_settings present = *tp_edit_settings(edit), authored = *tp_edit_authored_settings(edit);
  for (uint32_t i = 0; i < given->count; i++) {
    uint32_t offset;
    const char *name = given->members[i].key;
    size_t size = tp_parameter_size(tp_table_find(&tp_settings_table, name, strlen(name), &offset));
    const char *field = (const char *)&((const scene_set_arguments *)call->arguments)->settings + offset;
    memcpy((char *)&present + offset, field, size);
    memcpy((char *)&authored + offset, field, size);
  }
  return tp_edit_set_settings(edit, &present, &authored, call->error);
}

const tp_method tp_scene_set_method = {"scene.set", "Merges into the scene's settings.", &set_table, TP_EDIT_FLAGS,
                                       set_scene};

typedef struct mesh_arguments {
  const char *name;
} mesh_arguments;

static const tp_parameter mesh_rows[] = {
    TP_ROW(NAME, mesh_arguments, name, .flags = TP_REQUIRED, .help = "What objects will call the mesh."),
    {.name = "mesh", .kind = TP_KIND_ANY, .flags = TP_REQUIRED, .help = "The mesh, as in a document."},
    {.name = "files", .kind = TP_KIND_ANY, .help = "A map from the names of the files that it uses to their bytes."},
};
static const tp_table mesh_table = TP_TABLE(mesh_arguments, mesh_rows);

static bool add_mesh(tp_call *call) {
  tp_file_finder files = tp_sent_files(tp_value_get(call->given, "files"), call->missing);
  return tp_add_mesh(call->editing->edit, ((const mesh_arguments *)call->arguments)->name,
                     tp_value_get(call->given, "mesh"), &files, call->error);
}

const tp_method tp_mesh_add_method = {"mesh.add", "Adds a mesh for objects to use.", &mesh_table,
                                      TP_EDIT_FLAGS | TP_METHOD_ADDS, add_mesh};

typedef struct add_arguments {
  bool transient;
  tp_reference relative_to;
  tp_list places;
} add_arguments;

static const tp_parameter add_rows[] = {
    {.name = "objects", .kind = TP_KIND_ANY, .flags = TP_REQUIRED, .help = "A list of objects, as in a document."},
    TP_ROW(SWITCH, add_arguments, transient, .help = "Whether the objects go when this connection does."),
    TP_ROW(REFERENCE, add_arguments, relative_to,
           .help =
               "The element in whose moving frame the objects' poses and initial velocities are given, as it stands "
               "before this call or its batch."),
    TP_ROW(LIST, add_arguments, places, TP_ITEM(INTEGER, TP_RANGE(0, INT32_MAX)),
           .help = "For each object, its place in the document's list as this call or its batch leaves that, from 0. "
                   "By default they come last."),
};
static const tp_table add_table = TP_TABLE(add_arguments, add_rows);

static bool give_places(tp_call *call, uint32_t count) {
  const tp_list *places = &((const add_arguments *)call->arguments)->places;
  if (!places->count) return true;
  if (!call->editing->authored)
    return tp_invalid(call->error, "places: what a rule or an action adds is not in the document");
  if (places->count != count)
    return tp_invalid(call->error, "places: must have one for each object, so %u, not %u", count, places->count);
  tp_edit_give_places(call->editing->edit, places->items, count);
  return true;
}

static bool add_objects(tp_call *call) {
  tp_editing *editing = call->editing;
  bool transient = ((const add_arguments *)call->arguments)->transient;
  if (transient && !editing->owner) return tp_invalid(call->error, "transient: a rule has no connection to go with");
  editing->owner_used |= transient;
  const tp_value *objects = tp_value_get(call->given, "objects");
  const tp_reference *frame = &((const add_arguments *)call->arguments)->relative_to;
  tp_value resolved;
  if (frame->object && !tp_resolve_relative(call, frame, objects, &resolved)) return false;
  if (frame->object) objects = &resolved;
  if (!tp_add_objects(editing->scene, editing->edit, objects, transient ? editing->owner : 0, &editing->memory_left,
                      tp_result(call, "names"), call->error))
    return false;
  for (uint32_t i = 0; i < objects->count; i++) editing->adds_rules |= tp_is_rule(&objects->items[i]);
  return give_places(call, objects->count) && tp_check_rules(objects, call->error);
}

const tp_method tp_object_add_method = {"object.add",
                                        "Adds objects, and gives their `names`. A missing one is made up.", &add_table,
                                        TP_EDIT_FLAGS | TP_METHOD_ADDS, add_objects};

typedef struct remove_arguments {
  const char *object;
  bool if_present;
} remove_arguments;

static const tp_parameter remove_rows[] = {
    TP_OBJECT_ROW(remove_arguments),
    TP_ROW(SWITCH, remove_arguments, if_present, .help = "Does not fail if there is no such object."),
};
static const tp_table remove_table = TP_TABLE(remove_arguments, remove_rows);

static bool remove_object(tp_call *call) {
  const remove_arguments *given = call->arguments;
  tp_edit *edit = call->editing->edit;
  // What a rule has removed is still in the document, from which a client may remove it.
  bool is_authored = call->editing->authored && tp_edit_authored(edit, given->object);
  if (given->if_present && !is_authored && !tp_edit_definition(edit, given->object)) return true;
  return (is_authored || tp_edited_object(call, given->object)) && tp_edit_remove(edit, given->object, call->error);
}

const tp_method tp_object_remove_method = {"object.remove", "Removes an object, and its joints with it.", &remove_table,
                                           TP_EDIT_FLAGS, remove_object};
