#include "solver/scene/snapshot.h"

#include "solver/core/cancel.h"
#include "solver/direction/director.h"
#include "solver/rigid/transfer.h"
#include "solver/scene/internal.h"
#include "solver/types/reattach.h"
#include "solver/types/revision1.h"

#include <string.h>

bool tp_scene_outline(const tp_scene *scene, tp_outline *outline, tp_error *error) {
  const tp_scene_context *context = &scene->context;
  *outline = (tp_outline){.step = context->step,
                          .model_seed = context->model_seed,
                          .settings = context->settings,
                          .authored_settings = scene->authored_settings,
                          .meshes = calloc(scene->meshes.count + 1, sizeof(tp_named_mesh)),
                          .objects = calloc(context->slots.count + 1, sizeof(tp_outline_object))};
  bool sound = outline->meshes && outline->objects;
  for (const tp_object *object = scene->first; sound && object; object = object->next)
    outline->objects[outline->object_count++] = (tp_outline_object){
        tp_definition_retain(object->definition), tp_definition_retain(object->authored), object->life, object->rank};
  for (const tp_named_mesh *mesh = scene->meshes.items; sound && outline->mesh_count < scene->meshes.count; mesh++) {
    outline->meshes[outline->mesh_count] =
        (tp_named_mesh){strdup(mesh->name), tp_mesh_retain(mesh->mesh), mesh->authored};
    sound = outline->meshes[outline->mesh_count++].name != NULL;
  }
  if (!sound) tp_outline_free(outline);
  return sound || tp_out_of_memory(error);
}

void tp_outline_free(tp_outline *outline) {
  for (uint32_t i = 0; i < outline->object_count; i++) {
    tp_definition_release(outline->objects[i].present);
    tp_definition_release(outline->objects[i].authored);
  }
  for (uint32_t i = 0; i < outline->mesh_count; i++) {
    free(outline->meshes[i].name);
    tp_mesh_release(outline->meshes[i].mesh);
  }
  free(outline->objects);
  free(outline->meshes);
  *outline = (tp_outline){0};
}

// A grab is saved with its object, and with its place in the list.
static void transfer_grabs(tp_object *object, tp_archive *archive) {
  tp_scene_context *context = object->scene;
  uint32_t count = 0;
  for (uint32_t i = 0; i < context->grabs.count; i++) count += context->grabs.items[i].object == object;
  count = tp_archive_count(archive, count);
  for (uint32_t at = 0; count; count--, at++) {
    while (!tp_archive_loads(archive) && context->grabs.items[at].object != object) at++;
    at = tp_archive_number(archive, at, context->grabs.count);
    if (!tp_archive_require(archive, tp_operations(object)->pull)) return;
    tp_grab *grab = &context->grabs.items[at];
    grab->object = object;
    grab->element = tp_archive_number(archive, grab->element, object->element_count);
    TP_ARCHIVE_BYTES(archive, grab->holder);
    TP_ARCHIVE_DOUBLES(archive, grab->point);
    TP_ARCHIVE_DOUBLES(archive, grab->target);
  }
}

static void transfer_object(tp_object *object, tp_archive *archive) {
  uint64_t alarm = object->alarm;
  TP_ARCHIVE_BYTES(archive, alarm);
  if (tp_archive_switch(archive, object->busy)) tp_context_engage(object);
  tp_context_set_alarm(object, alarm);
  if (object->scene->grabs.count) transfer_grabs(object, archive);
  if (tp_operations(object)->transfer && !archive->failed) tp_operations(object)->transfer(object, archive);
}

// Saving changes nothing, though it passes through the same code as loading.
static void transfer(tp_scene *scene, tp_archive *archive) {
  tp_scene_context *context = &scene->context;
  uint32_t grabs = tp_archive_count(archive, context->grabs.count);
  while (context->grabs.count < grabs && tp_archive_require(archive, TP_PUSH(context->grabs, (tp_grab){0}))) continue;
  for (tp_object *object = scene->first; object && !archive->failed; object = object->next)
    if (object->definition) transfer_object(object, archive);
  for (uint32_t i = 0; i < context->grabs.count; i++) tp_archive_require(archive, context->grabs.items[i].object);
  if (!archive->failed) tp_world_transfer(&context->world, archive);
  if (!archive->failed) tp_past_transfer(&scene->past, &context->world, archive);
  for (uint32_t i = 0; tp_systems[i] && !archive->failed; i++) {
    if (!tp_archive_switch(archive, context->systems[i]) || !tp_systems[i]->transfer) continue;
    if (tp_archive_require(archive, tp_context_system(context, tp_systems[i])))
      tp_systems[i]->transfer(context->systems[i], context, archive);
  }
}

bool tp_scene_save_exact(const tp_scene *scene, void **bytes, size_t *size, tp_error *error) {
  tp_archive archive = {0};
  for (const tp_object *object = tp_scene_next(scene, NULL); object; object = tp_scene_next(scene, object))
    tp_animation_save(object->animation, &archive);
  transfer((tp_scene *)scene, &archive);
  if (archive.failed) {
    free(archive.data);
    return tp_out_of_memory(error);
  }
  void *fitted = realloc(archive.data, archive.size);
  *bytes = fitted ? fitted : archive.data;
  *size = archive.size;
  return true;
}

static bool damaged(tp_error *error) {
  return tp_invalid(error, "the saved state is damaged, or does not belong to these objects");
}

static bool add_object(tp_edit *edit, const tp_outline_object *item, tp_archive *ramps, tp_error *error) {
  if (!item->present && !item->authored) return damaged(error);
  if (item->present && item->authored &&
      (item->present->type != item->authored->type ||
       strcmp(item->present->parameters->name, item->authored->parameters->name) != 0))
    return damaged(error);
  tp_object *object = tp_edit_create(edit, item->present, item->authored, error);
  if (!object || !item->present) return object;
  double time = (double)edit->scene->context.step / edit->settings.step_rate;
  tp_animation *animation = ramps ? tp_animation_load(item->present, ramps) : NULL;
  if (ramps && ramps->failed) return damaged(error);
  if (!ramps && !tp_animation_create(item->present, &(tp_departure){.time = time}, &animation))
    return tp_out_of_memory(error);
  return tp_edit_define(edit, object, item->present, animation, 0, error);
}

// The objects as they would start at the outline's step.
static tp_scene *assemble(const tp_outline *outline, tp_archive *ramps, const tp_scene_options *options,
                          tp_error *error) {
  tp_scene *scene = tp_scene_create(options);
  if (!scene) {
    (void)tp_out_of_memory(error);
    return NULL;
  }
  scene->context.step = outline->step;
  scene->context.model_seed = outline->model_seed;
  scene->context.settings = outline->settings;
  scene->authored_settings = outline->authored_settings;
  tp_edit *edit = tp_edit_begin(scene, true);
  edit->restores = true;
  bool sound = true;
  for (uint32_t i = 0; sound && i < outline->mesh_count; i++)
    sound = tp_edit_put_mesh(edit, &outline->meshes[i], error);
  for (uint32_t i = 0; sound && i < outline->object_count; i++)
    sound = add_object(edit, &outline->objects[i], ramps, error);
  if (sound && tp_edit_finish(edit, error)) {
    tp_edit_commit(edit, NULL);
    const tp_outline_object *item = outline->objects;
    for (tp_object *object = scene->first; object; object = object->next, item++) {
      tp_context_set_life(object, item->life);
      object->rank = item->rank;
      if (item->rank) scene->reorderings = 1;
    }
    if (!tp_cancelled(0)) return scene;
    tp_scene_destroy(scene);
    return (void)tp_out_of_memory(error), NULL;
  }
  tp_edit_abort(edit);
  tp_scene_destroy(scene);
  return NULL;
}

// Loading raises events that never happened.
static tp_scene *conclude(tp_scene *scene, bool sound) {
  tp_scene_open_events(scene);
  if (!sound) {
    tp_scene_destroy(scene);
    return NULL;
  }
  tp_scene_validate(scene);
  return scene;
}

tp_scene *tp_scene_load_exact(const tp_outline *outline, const void *bytes, size_t size,
                              const tp_scene_options *options, tp_error *error) {
  tp_archive archive = {.input = size ? bytes : (const void *)"", .remaining = size};
  tp_scene *scene = assemble(outline, &archive, options, error);
  if (!scene) return NULL;
  transfer(scene, &archive);
  return conclude(scene, tp_archive_require(&archive, archive.remaining == 0) || damaged(error));
}

static void put_back(tp_object *object, const tp_state *state) {
  const tp_object_operations *operations = tp_operations(object);
  tp_placement placement = {.position = state->position,
                            .rotation = state->rotation,
                            .velocity = state->velocity,
                            .angular_velocity = state->angular_velocity};
  // Only simulated elements take a velocity, and placing wakes them, so the statuses are given before and after.
  for (int round = 0; round < 2; round++) {
    for (uint32_t i = 0; operations->resume && i < state->status.count; i++)
      operations->resume(object, i, ((const int *)state->status.items)[i]);
    if (round == 0 && operations->place && object->element_count) operations->place(object, &placement);
  }
}

static bool recall(tp_object *object, const tp_state *state, tp_error *error) {
  const tp_object_operations *operations = tp_operations(object);
  if (!tp_state_check(state, object->element_count, error)) {
    tp_error_locate(error, error->warning_count, "the state of \"%s\"", tp_object_name(object));
    return false;
  }
  if (operations->recall) operations->recall(object, state);
  put_back(object, state);
  return true;
}

// Attachments and riders took hold before what carries them was in its place.
static bool reattach(tp_scene *scene, const tp_outline *outline, const tp_state *states,
                     const tp_scene_options *options, tp_error *error) {
  bool has_springs = false;
  for (const tp_object *object = scene->first; object; object = object->next)
    has_springs |= tp_attaches_by_springs(object);
  tp_outline at_start = *outline;
  at_start.step = 0;
  tp_scene *start = has_springs ? assemble(&at_start, NULL, options, error) : NULL;
  if (has_springs && !start) return false;
  const tp_object *started = start ? start->first : NULL;
  for (tp_object *object = scene->first; object; object = object->next, states++) {
    if (states->given && tp_reattach(object, started)) put_back(object, states);
    if (started) started = started->next;
  }
  if (start) tp_scene_destroy(start);
  return true;
}

static void take_up_revision1(tp_scene *scene, const tp_state *states, tp_archive bytes, tp_error *error) {
  tp_revision1_reader reader = tp_revision1_begin(bytes);
  for (tp_object *object = scene->first; object; object = object->next, states++) {
    if (object->definition) tp_revision1_take_up(&reader, object, states);
    if (!reader.archive.failed) continue;
    tp_warn(error, "from \"%s\" on, attachments hold where their points stand, and physical returns start again",
            object->definition ? tp_object_name(object) : "");
    return;
  }
}

tp_scene *tp_scene_load_portable(const tp_outline *outline, const tp_state *states, tp_archive *revision1,
                                 const tp_scene_options *options, tp_error *error) {
  tp_scene *scene = assemble(outline, revision1, options, error);
  if (!scene) return NULL;
  bool sound = true;
  const tp_state *state = states;
  for (tp_object *object = scene->first; sound && object; object = object->next, state++)
    sound = !object->definition || !state->given || recall(object, state, error);
  sound = sound && (!outline->step || reattach(scene, outline, states, options, error));
  state = states;
  for (tp_object *object = scene->first; sound && object; object = object->next, state++)
    if (object->definition && tp_operations(object)->resume) tp_director_take_up_returns(object, state);
  if (sound && revision1 && outline->step) take_up_revision1(scene, states, *revision1, error);
  if (sound) tp_scene_settle(scene);
  return conclude(scene, sound);
}

tp_scene *tp_scene_copy(const tp_scene *scene, tp_error *error) {
  tp_outline outline;
  void *bytes = NULL;
  size_t size = 0;
  if (!tp_scene_outline(scene, &outline, error)) return NULL;
  tp_scene_options options = {scene->simd, scene->context.max_elements, scene->context.world.max_pairs};
  tp_scene *copy = tp_scene_save_exact(scene, &bytes, &size, error)
                       ? tp_scene_load_exact(&outline, bytes, size, &options, error)
                       : NULL;
  free(bytes);
  tp_outline_free(&outline);
  return copy;
}
