// The two ends of an edit.
#include "solver/core/cancel.h"
#include "solver/scene/internal.h"
#include "solver/step/sleep.h"

static void close_edit(tp_edit *edit) {
  enum { ALWAYS_KEPT = 256 };
  edit->operations.count = edit->touched.count = 0;
  if (edit->operations.capacity > ALWAYS_KEPT) TP_RELEASE(edit->operations);
  TP_RELEASE(edit->links);
  edit->scene->context.promised_bodies = 0;
  tp_arena_free(&edit->arena);
}

void tp_edit_abort(tp_edit *edit) {
  tp_scene *scene = edit->scene;
  tp_edit_close_aliases(edit, false);
  for (uint32_t i = 0; i < edit->operations.count; i++)
    if (edit->operations.items[i].kind == TP_OPERATION_DEFINE)
      tp_configuration_release(&edit->operations.items[i].define.configuration);
  for (uint32_t i = 0; i < edit->touched.count; i++) {
    tp_object *object = edit->touched.items[i];
    tp_staged *staged = object->staged;
    object->staged = NULL;
    tp_definition_release(staged->authored);
    free(staged->links);
    if (!staged->is_new) continue;
    tp_registry_withdraw(scene, object);
    tp_object_destroy(object);
  }
  while (scene->meshes.count > edit->first_mesh) {
    tp_named_mesh *mesh = &scene->meshes.items[--scene->meshes.count];
    tp_index_map_remove(&scene->mesh_names, tp_context_name_key(mesh->name), scene->meshes.count);
    free(mesh->name);
    tp_mesh_release(mesh->mesh);
  }
  close_edit(edit);
}

static void set_settings(tp_scene_context *context, const tp_settings *settings) {
  const tp_dvec3 *was = &context->settings.gravity;
  bool wakes = settings->gravity.x != was->x || settings->gravity.y != was->y || settings->gravity.z != was->z ||
               settings->allow_sleep < context->settings.allow_sleep || settings->extent < context->settings.extent;
  context->settings = *settings;
  if (!context->step) context->model_seed = (uint64_t)settings->seed;
  if (!wakes) return;
  tp_wake_all(&context->world);
  for (uint32_t i = 0; i < TP_MAX_SYSTEMS; i++)
    if (context->systems[i] && tp_systems[i]->wake_all) tp_systems[i]->wake_all(context->systems[i]);
}

static void remove_object(tp_scene *scene, tp_object *object) {
  tp_change_leave(object);
  scene->object_count--;
  // An object that only this edit has seen still needs a name for its events.
  if (!object->authored) object->authored = tp_definition_retain(object->definition);
  tp_configuration_release(&(tp_configuration){object->definition, object->animation, object->model});
  object->definition = NULL;
  object->animation = NULL;
  object->model = NULL;
  object->parameters = NULL;
}

static void carry_out(tp_scene *scene, tp_operation *operation) {
  tp_object *object = operation->object;
  if (operation->kind == TP_OPERATION_SETTINGS) {
    set_settings(&scene->context, &operation->settings);
  } else if (operation->kind == TP_OPERATION_DEFINE && operation->define.relabels) {
    tp_change_relabel(object, &operation->define.configuration);
  } else if (operation->kind == TP_OPERATION_DEFINE) {
    if (!object->definition) {
      scene->object_count++;
      object->stamps.added = scene->context.stamps.added = scene->context.counter;
    }
    tp_change_commit(object, &operation->define.configuration, operation->define.effects);
  } else if (operation->kind == TP_OPERATION_OVERWRITE) {
    tp_change_overwrite(object, operation->overwrites.items, operation->overwrites.count);
  } else if (operation->kind == TP_OPERATION_REMOVE) {
    remove_object(scene, object);
  } else {
    // Joints that were added before a command take hold of their bodies as those stand before it.
    tp_change_bind(&scene->context);
    tp_commands_carry_out(scene, operation);
  }
}

static void unstage(tp_scene *scene, tp_object *object) {
  tp_staged *staged = object->staged;
  object->staged = NULL;
  if (!object->definition && !staged->authored) {
    for (tp_link *link = object->dependents; link; link = link->next) link->to = NULL;
    object->dependents = NULL;
    tp_registry_withdraw(scene, object);
    scene->departed.items[scene->departed.count++] = object;
    return;
  }
  tp_definition_release(object->authored);
  object->authored = staged->authored;
}

static void drop_removed_from_busy(tp_scene_context *context) {
  uint32_t kept = 0;
  for (uint32_t i = 0; i < context->busy.count; i++) {
    tp_object *object = context->busy.items[i];
    object->busy = object->definition != NULL;
    if (object->busy) context->busy.items[kept++] = object;
  }
  context->busy.count = kept;
}

void tp_edit_commit(tp_edit *edit, tp_error *advice) {
  enum { WORK_PER_DEFINITION = 256 };
  tp_scene *scene = edit->scene;
  bool removes = false, defines = false;
  scene->context.counter++;
  scene->context.advice = advice;
  for (uint32_t i = 0; i < edit->touched.count; i++) {
    tp_object *object = edit->touched.items[i];
    if (object->staged->is_new) tp_registry_append(scene, object);
    if (object->staged->relinks) tp_references_add(object);
  }
  tp_edit_commit_ranks(edit);
  // Once cancelled, it only leaves the scene safe to destroy.
  bool cancelled = false;
  for (uint32_t i = 0; i < edit->operations.count; i++) {
    tp_operation *operation = &edit->operations.items[i];
    removes |= operation->kind == TP_OPERATION_REMOVE;
    defines |= operation->kind == TP_OPERATION_DEFINE;
    cancelled = tp_cancelled(operation->kind == TP_OPERATION_DEFINE ? WORK_PER_DEFINITION : 1);
    if (!cancelled)
      carry_out(scene, operation);
    else if (operation->kind == TP_OPERATION_DEFINE)
      tp_configuration_release(&operation->define.configuration);
  }
  if (!cancelled && (removes || defines)) tp_change_alert(&scene->context);
  if (!cancelled) tp_change_bind(&scene->context);
  for (uint32_t i = 0; advice && !cancelled && i < edit->touched.count; i++) {
    const tp_object *object = edit->touched.items[i];
    if (object->staged->is_new || (!scene->context.step && object->stamps.defined == scene->context.counter))
      tp_initial_state_advise(object, advice);
  }
  for (uint32_t i = 0; i < edit->touched.count; i++)
    if (edit->touched.items[i]->staged->relinks) tp_references_drop_old(edit->touched.items[i]);
  tp_edit_close_aliases(edit, true);
  for (uint32_t i = 0; i < edit->touched.count; i++) unstage(scene, edit->touched.items[i]);
  if (removes) drop_removed_from_busy(&scene->context);
  scene->authored_settings = edit->authored_settings;
  scene->context.advice = NULL;
  tp_scene_close_events(scene);
  close_edit(edit);
}
