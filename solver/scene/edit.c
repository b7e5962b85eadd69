// The calls of an edit that change settings, meshes and objects.
#include "solver/scene/internal.h"

#include <string.h>

tp_edit *tp_edit_begin(tp_scene *scene, bool authored) {
  tp_edit *edit = &scene->edit;
  tp_scene_open_events(scene);
  edit->scene = scene;
  edit->authored = authored;
  edit->settings = scene->context.settings;
  edit->authored_settings = scene->authored_settings;
  edit->first_mesh = scene->meshes.count;
  edit->element_count = scene->context.element_count;
  edit->grabs = 0;
  edit->restores = edit->gives_places = false;
  edit->arranged = NULL;
  return edit;
}

bool tp_edit_expect(tp_edit *edit, uint32_t count) {
  return TP_RESERVE(edit->operations, (size_t)edit->operations.count + count) &&
         TP_RESERVE(edit->touched, (size_t)edit->touched.count + count);
}

tp_configuration tp_staged_configuration(const tp_object *object) {
  return object->staged ? object->staged->configuration
                        : (tp_configuration){object->definition, object->animation, object->model};
}

tp_definition *tp_staged_authored(const tp_object *object) {
  return object->staged ? object->staged->authored : object->authored;
}

tp_staged *tp_edit_stage(tp_edit *edit, tp_object *object) {
  if (object->staged) return object->staged;
  tp_staged *staged = TP_NEW(&edit->arena, tp_staged, 1);
  if (!staged || !TP_PUSH(edit->touched, object)) return NULL;
  *staged =
      (tp_staged){.configuration = tp_staged_configuration(object), .authored = tp_definition_retain(object->authored)};
  return object->staged = staged;
}

tp_object *tp_edit_find(const tp_edit *edit, const char *name, bool authored) {
  const tp_scene_context *context = &edit->scene->context;
  uint64_t key = tp_context_name_key(name);
  for (uint32_t probe = 0, slot; (slot = tp_index_map_next(&context->names, key, &probe)) != TP_NONE;) {
    tp_object *object = context->slots.items[slot];
    const tp_definition *definition =
        authored ? tp_staged_authored(object) : tp_staged_configuration(object).definition;
    if (definition && strcmp(definition->parameters->name, name) == 0) return object;
  }
  return NULL;
}

tp_object *tp_edit_require(const tp_edit *edit, const char *name, tp_error *error) {
  tp_object *object = tp_edit_find(edit, name, false);
  if (!object) tp_error_set(error, TP_ERROR_NOT_FOUND, "there is no object \"%s\"", name);
  return object;
}

bool tp_edit_queue(tp_edit *edit, tp_operation operation, tp_error *error) {
  return TP_PUSH(edit->operations, operation) || tp_out_of_memory(error);
}

tp_definition *tp_edit_definition(const tp_edit *edit, const char *name) {
  const tp_object *object = tp_edit_find(edit, name, false);
  return object ? tp_staged_configuration(object).definition : NULL;
}

tp_definition *tp_edit_authored(const tp_edit *edit, const char *name) {
  const tp_object *object = tp_edit_find(edit, name, false);
  if (!object) object = tp_edit_find(edit, name, true);
  return object ? tp_staged_authored(object) : NULL;
}

const tp_named_mesh *tp_edit_find_mesh(const tp_edit *edit, const char *name) {
  const tp_scene *scene = edit->scene;
  uint64_t key = tp_context_name_key(name);
  for (uint32_t probe = 0, index; (index = tp_index_map_next(&scene->mesh_names, key, &probe)) != TP_NONE;)
    if (strcmp(scene->meshes.items[index].name, name) == 0) return &scene->meshes.items[index];
  return NULL;
}

tp_mesh *tp_edit_mesh(const tp_edit *edit, const char *name) {
  const tp_named_mesh *found = tp_edit_find_mesh(edit, name);
  return found ? found->mesh : NULL;
}

const tp_settings *tp_edit_settings(const tp_edit *edit) { return &edit->settings; }
const tp_settings *tp_edit_authored_settings(const tp_edit *edit) { return &edit->authored_settings; }

static uint64_t model_seed(const tp_edit *edit) {
  return edit->scene->context.step ? edit->scene->context.model_seed : (uint64_t)edit->settings.seed;
}

static uint32_t room_for(const tp_edit *edit, const tp_configuration *replaced) {
  return edit->scene->context.max_elements - edit->element_count + tp_configuration_element_count(replaced);
}

tp_build_options tp_edit_build_options(const tp_edit *edit, const char *name) {
  const tp_object *object = name ? tp_edit_find(edit, name, false) : NULL;
  tp_configuration configuration = object ? tp_staged_configuration(object) : (tp_configuration){0};
  return (tp_build_options){configuration.definition, room_for(edit, &configuration), model_seed(edit), NULL};
}

static const char *original_name(const tp_definition *definition) {
  const tp_object_operations *operations = definition ? definition->type->operations : NULL;
  return operations && operations->original ? operations->original(definition->parameters) : NULL;
}

// Where a rule has removed the original, its copy keeps the count that the document gives it.
static uint32_t original_count(const tp_edit *edit, const tp_definition *definition) {
  const char *name = original_name(definition);
  const tp_object *original = name ? tp_edit_find(edit, name, false) : NULL;
  if (original) {
    tp_configuration configuration = tp_staged_configuration(original);
    return tp_configuration_element_count(&configuration);
  }
  original = name ? tp_edit_find(edit, name, true) : NULL;
  return original ? tp_staged_authored(original)->element_count : 0;
}

bool tp_edit_define(tp_edit *edit, tp_object *object, tp_definition *definition, tp_animation *animation,
                    uint32_t effects, tp_error *error) {
  tp_configuration configuration = {tp_definition_retain(definition), animation, NULL};
  tp_staged *staged = tp_edit_stage(edit, object);
  bool ready =
      (staged || tp_out_of_memory(error)) &&
      tp_change_prepare(object, &configuration, &staged->configuration,
                        (tp_build){.max_elements = room_for(edit, &staged->configuration),
                                   .seed = model_seed(edit),
                                   .original_count = original_count(edit, definition)},
                        error) &&
      tp_edit_queue(edit, (tp_operation){TP_OPERATION_DEFINE, object, .define = {configuration, effects}}, error);
  if (!ready) {
    tp_configuration_release(&configuration);
    return false;
  }
  edit->element_count +=
      tp_configuration_element_count(&configuration) - tp_configuration_element_count(&staged->configuration);
  staged->configuration = configuration;
  staged->relinks = true;
  return true;
}

static bool animate_and_define(tp_edit *edit, tp_object *object, tp_definition *definition, uint32_t over,
                               uint32_t effects, tp_error *error) {
  tp_configuration old = tp_staged_configuration(object);
  uint64_t step = edit->scene->context.step;
  tp_departure departure = {old.definition ? tp_configuration_parameters(&old) : NULL, old.animation,
                            (double)step / edit->settings.step_rate, (double)(step + over) / edit->settings.step_rate};
  tp_animation *animation;
  return (tp_animation_create(definition, &departure, &animation) || tp_out_of_memory(error)) &&
         tp_edit_define(edit, object, definition, animation, effects, error);
}

bool tp_edit_match_original(tp_edit *edit, tp_object *object, bool *changed, tp_error *error) {
  tp_configuration configuration = tp_staged_configuration(object);
  const char *name = original_name(configuration.definition);
  for (uint32_t i = 0; name; i++, name = original_name(tp_edit_definition(edit, name)))
    if (i > edit->scene->context.slots.count)
      return tp_invalid(error, "\"%s\" is, by way of others, a copy of itself", name);
  uint32_t count = original_count(edit, configuration.definition);
  if (!count || count == tp_configuration_element_count(&configuration)) return true;
  *changed = true;
  uint32_t first_warning = error->warning_count;
  bool sound = animate_and_define(edit, object, configuration.definition, 0, 0, error);
  tp_error_locate(error, first_warning, "object \"%s\"", configuration.definition->parameters->name);
  return sound;
}

// At step 0, what was derived from the seed or the step rate is derived again.
static bool rederive(tp_edit *edit, bool new_rate, tp_error *error) {
  const tp_scene_context *context = &edit->scene->context;
  for (uint32_t i = 0; i < context->slots.count; i++) {
    tp_configuration configuration = tp_staged_configuration(context->slots.items[i]);
    if (!configuration.definition || !(new_rate || (configuration.model && configuration.model->seeded))) continue;
    uint32_t effects = configuration.animation ? TP_EFFECT_KEYS : TP_EFFECT_MATERIAL;
    if (!animate_and_define(edit, context->slots.items[i], configuration.definition, 0, effects, error)) return false;
  }
  return true;
}

bool tp_edit_set_settings(tp_edit *edit, const tp_settings *present, const tp_settings *authored, tp_error *error) {
  bool new_rate = present->step_rate != edit->settings.step_rate, new_seed = present->seed != edit->settings.seed;
  uint64_t step = edit->scene->context.step;
  if (new_rate && step)
    return tp_invalid(error,
                      "step_rate: it can change only at step 0, and the scene is at step %llu; call scene.reset first",
                      (unsigned long long)step);
  edit->settings = *present;
  if (edit->authored) edit->authored_settings = *authored;
  if (!tp_edit_queue(edit, (tp_operation){TP_OPERATION_SETTINGS, .settings = *present}, error)) return false;
  return step || !(new_rate || new_seed) || rederive(edit, new_rate, error);
}

bool tp_edit_put_mesh(tp_edit *edit, const tp_named_mesh *mesh, tp_error *error) {
  tp_scene *scene = edit->scene;
  if (tp_edit_mesh(edit, mesh->name))
    return tp_fail(error, TP_ERROR_ALREADY_EXISTS, "there is already a mesh \"%s\"", mesh->name);
  size_t count = (size_t)scene->meshes.count + 1;
  char *name =
      TP_RESERVE(scene->meshes, count) && tp_index_map_reserve(&scene->mesh_names, count) ? strdup(mesh->name) : NULL;
  if (!name) return tp_out_of_memory(error);
  tp_index_map_add(&scene->mesh_names, tp_context_name_key(name), scene->meshes.count);
  scene->meshes.items[scene->meshes.count++] = (tp_named_mesh){name, tp_mesh_retain(mesh->mesh), mesh->authored};
  return true;
}

bool tp_edit_add_mesh(tp_edit *edit, const char *name, tp_mesh *mesh, tp_error *error) {
  return tp_edit_put_mesh(edit, &(tp_named_mesh){(char *)name, mesh, edit->authored}, error);
}

static void stage_authored(tp_staged *staged, tp_definition *authored) {
  tp_definition_retain(authored);
  tp_definition_release(staged->authored);
  staged->authored = authored;
}

tp_object *tp_edit_create(tp_edit *edit, const tp_definition *present, tp_definition *authored, tp_error *error) {
  const tp_definition *named = present ? present : authored;
  const char *name = named->parameters->name;
  if ((present && tp_edit_find(edit, name, false)) || (authored && tp_edit_find(edit, name, true))) {
    tp_error_set(error, TP_ERROR_ALREADY_EXISTS, "there is already an object \"%s\"", name);
    return NULL;
  }
  tp_object *object = tp_registry_create(edit->scene, named->type, name);
  tp_staged *staged = object ? tp_edit_stage(edit, object) : NULL;
  if (!staged) {
    if (object) tp_registry_withdraw(edit->scene, object);
    free(object);
    (void)tp_out_of_memory(error);
    return NULL;
  }
  staged->is_new = staged->relinks = true;
  stage_authored(staged, authored);
  return object;
}

bool tp_edit_add(tp_edit *edit, tp_definition *definition, tp_error *error) {
  tp_object *object = tp_edit_create(edit, definition, edit->authored ? definition : NULL, error);
  return object && animate_and_define(edit, object, definition, 0, 0, error);
}

bool tp_edit_set(tp_edit *edit, tp_definition *present, tp_definition *authored, uint32_t over, tp_error *error) {
  tp_object *object = tp_edit_require(edit, present->parameters->name, error);
  if (!object) return false;
  if (present->type != object->type)
    return tp_invalid(
        error, "type: it cannot change, nor can whether a soft body has clones; remove the object and add another");
  if (object->definition && tp_operations(object)->advise)
    tp_operations(object)->advise(object,
                                  tp_table_compare(object->type->table, present->parameters,
                                                   tp_staged_configuration(object).definition->parameters),
                                  error);
  if (!animate_and_define(edit, object, present, over, 0, error)) return false;
  if (edit->authored && authored && object->staged->authored) stage_authored(object->staged, authored);
  return true;
}

// At step 0 a change does more, as it is the same as having authored it.
tp_object *tp_edit_find_unshared(const tp_edit *edit, const char *name) {
  tp_object *object = tp_edit_find(edit, name, false);
  if (!object || object->staged || object->animation || !edit->scene->context.step) return NULL;
  bool is_authored = object->authored == object->definition;
  if (edit->authored != is_authored || atomic_load(&object->definition->references) != 1u + is_authored) return NULL;
  return object->definition->weak ? NULL : object;
}

bool tp_edit_overwrite(tp_edit *edit, tp_object *object, const tp_overwrite *overwrites, uint32_t count,
                       tp_error *error) {
  tp_list kept = {tp_arena_copy(&edit->arena, overwrites, count * sizeof *overwrites), count, true};
  return (kept.items || tp_out_of_memory(error)) &&
         tp_edit_queue(edit, (tp_operation){TP_OPERATION_OVERWRITE, object, .overwrites = kept}, error);
}

static bool remove_object(tp_edit *edit, tp_object *object, const char *name, bool with_all, tp_error *error);

static bool remove_if_dependent(tp_edit *edit, tp_object *dependent, const char *name, bool with_all, tp_error *error) {
  const tp_definition *definition = tp_staged_configuration(dependent).definition;
  if (!definition && edit->authored) definition = tp_staged_authored(dependent);
  if (!definition || !tp_names_object(definition, name)) return true;
  if (with_all || tp_operations(dependent)->goes_with_references)
    return remove_object(edit, dependent, definition->parameters->name, with_all, error);
  tp_staged *staged = tp_edit_stage(edit, dependent);
  if (staged) staged->relinks = true;
  return staged || tp_out_of_memory(error);
}

static bool remove_object(tp_edit *edit, tp_object *object, const char *name, bool with_all, tp_error *error) {
  tp_staged *staged = tp_edit_stage(edit, object);
  if (!staged || !(name = tp_arena_text(&edit->arena, name, strlen(name)))) return tp_out_of_memory(error);
  if (staged->configuration.definition &&
      !tp_edit_queue(edit, (tp_operation){.kind = TP_OPERATION_REMOVE, .object = object}, error))
    return false;
  edit->element_count -= tp_configuration_element_count(&staged->configuration);
  staged->configuration = (tp_configuration){0};
  staged->relinks = true;
  if (edit->authored) stage_authored(staged, NULL);
  for (const tp_link *link = object->dependents; link; link = link->next)
    if (!remove_if_dependent(edit, link->from, name, with_all, error)) return false;
  return true;
}

static bool remove_named(tp_edit *edit, const char *name, bool with_all, tp_error *error) {
  // Where a rule has removed an object and added another of its name, the document has the one and the scene the other.
  tp_object *present = tp_edit_find(edit, name, false),
            *authored = edit->authored ? tp_edit_find(edit, name, true) : NULL;
  if (!present && !authored) return tp_edit_require(edit, name, error);
  if (present && !remove_object(edit, present, name, with_all, error)) return false;
  return !authored || authored == present || remove_object(edit, authored, name, with_all, error);
}

bool tp_edit_remove(tp_edit *edit, const char *name, tp_error *error) { return remove_named(edit, name, false, error); }
bool tp_edit_remove_with_dependents(tp_edit *edit, const char *name, tp_error *error) {
  return remove_named(edit, name, true, error);
}

bool tp_edit_expire(tp_edit *edit, const tp_object *object, tp_error *error) {
  tp_object *own = edit->scene->context.slots.items[object->slot];
  own->life.last_step = 0;
  return remove_object(edit, own, tp_object_name(own), false, error);
}
