#include "solver/model/change.h"

#include <string.h>

static const uint32_t unbinding_effects = TP_EFFECT_MODEL | TP_EFFECT_ENABLED | TP_EFFECT_DIRECTION;
static const uint32_t restarting_effects = unbinding_effects | TP_EFFECT_POSE | TP_EFFECT_KEYS | TP_EFFECT_START;

const tp_common_parameters *tp_configuration_parameters(const tp_configuration *configuration) {
  return configuration->animation ? configuration->animation->parameters : configuration->definition->parameters;
}

uint32_t tp_configuration_element_count(const tp_configuration *configuration) {
  return configuration->model ? configuration->model->element_count : 0;
}

void tp_configuration_release(tp_configuration *configuration) {
  tp_animation_destroy(configuration->animation);
  tp_model_release(configuration->model);
  tp_definition_release(configuration->definition);
  *configuration = (tp_configuration){0};
}

static bool suits(const tp_model *model, const tp_build *build) {
  return model && (!model->seeded || model->seed == build->seed) &&
         (!build->original_count || model->element_count == build->original_count);
}

// The model for those parameters, with room made in the object for it.
static bool make_ready(tp_object *object, const tp_build *build, tp_model **model, tp_error *error) {
  const tp_object_operations *operations = tp_operations(object);
  *model = NULL;
  if (operations->build) {
    *model = build->effects ? operations->build(build, error) : tp_model_retain(build->previous);
    if (!*model || !tp_build_allows(build, (*model)->element_count,
                                    ((const tp_common_parameters *)build->parameters)->name, error))
      return false;
    if (build->effects && operations->check && !operations->check(build->parameters, *model, error)) return false;
  }
  return !operations->reserve || operations->reserve(object, build->parameters, *model) || tp_out_of_memory(error);
}

bool tp_change_prepare(tp_object *object, tp_configuration *configuration, const tp_configuration *previous,
                       tp_build build, tp_error *error) {
  const tp_table *table = object->type->table;
  const tp_common_parameters *parameters = tp_configuration_parameters(configuration);
  build.parameters = parameters;
  build.effects = UINT32_MAX;
  if (suits(configuration->definition->model, &build)) {
    build.previous = configuration->definition->model;
    build.effects =
        configuration->animation ? tp_table_compare(table, parameters, configuration->definition->parameters) : 0;
  }
  // A model that keys made must be kept if it still fits. Swapping it for its equal would disturb the bodies, and a
  // copy of the scene, which may have found the definition's model good enough, would then part from it.
  if (previous->definition && suits(previous->model, &build) &&
      ((build.effects & TP_EFFECT_MODEL) || previous->model != previous->definition->model)) {
    build.previous = previous->model;
    build.effects = tp_table_compare(table, parameters, tp_configuration_parameters(previous));
  }
  return make_ready(object, &build, &configuration->model, error);
}

static void unbind(tp_object *object) {
  if (!tp_operations(object)->bind) return;
  if (object->bound && tp_operations(object)->unbind) tp_operations(object)->unbind(object);
  object->bound = false;
  if (!object->awaits_binding) object->scene->unbound.items[object->scene->unbound.count++] = object;
  object->awaits_binding = true;
}

void tp_change_unbind_dependents(tp_object *object) {
  for (const tp_link *link = object->dependents; link; link = link->next) unbind(link->from);
}

static void drop_grabs(tp_object *object, uint32_t first_element) {
  tp_scene_context *scene = object->scene;
  uint32_t kept = 0;
  for (uint32_t i = 0; i < scene->grabs.count; i++)
    if (scene->grabs.items[i].object != object || scene->grabs.items[i].element < first_element)
      scene->grabs.items[kept++] = scene->grabs.items[i];
  scene->grabs.count = kept;
}

// Before the object takes on a change.
static void let_go(tp_object *object, tp_change *change, const tp_model *model) {
  if (model != object->model) change->effects |= TP_EFFECT_MODEL;
  change->restart = !change->before || (object->scene->step == 0 && (change->effects & restarting_effects));
  if (change->restart || (change->effects & unbinding_effects)) tp_change_unbind_dependents(object);
  if (change->effects & ~(uint32_t)(TP_EFFECT_LOOK | TP_EFFECT_TUNING)) unbind(object);
}

// Once it has its new parameters and model.
static void update(tp_object *object, const tp_change *change) {
  tp_scene_context *scene = object->scene;
  object->element_count = object->model ? object->model->element_count : 0;
  scene->heeds_colliders |= tp_operations(object)->heeds_colliders;
  scene->element_count += object->element_count - change->element_count;
  if (object->element_count < change->element_count) drop_grabs(object, object->element_count);
  if (tp_operations(object)->update) tp_operations(object)->update(object, change);
  if (change->effects & TP_EFFECT_MODEL) tp_context_mark_shaped(object);
  if (change->effects & ~(uint32_t)TP_EFFECT_LOOK) tp_context_mark_moved(object);
  // Keys that only move an object reach viewers through its channels, if it has any.
  uint32_t shown = TP_EFFECT_LOOK | TP_EFFECT_ENABLED | (change->effects & TP_EFFECT_FORM ? 0 : TP_EFFECT_MODEL);
  if (!change->keyed || (change->effects & shown) || !object->element_count)
    object->stamps.defined = scene->stamps.defined = scene->counter;
}

// A lifetime runs from the edit that gives it. At step 0 the step rate may have changed too.
static void start_lifetime(tp_object *object, const tp_common_parameters *before) {
  const tp_scene_context *scene = object->scene;
  double lifetime = object->parameters->lifetime;
  if (before && scene->step && before->lifetime == lifetime) return;
  tp_life life = {.came_late = before ? object->life.came_late : scene->step > 0};
  if (tp_given(lifetime))
    life.last_step = scene->step + (uint64_t)tp_dmax(1, (double)tp_context_step_at(scene, lifetime));
  tp_context_set_life(object, life);
}

void tp_change_commit(tp_object *object, tp_configuration *configuration, uint32_t effects) {
  tp_configuration old = {object->definition, object->animation, object->model};
  const tp_common_parameters *parameters = tp_configuration_parameters(configuration);
  tp_change change = {.before = old.definition ? object->parameters : NULL,
                      .model = old.model,
                      .element_count = object->element_count,
                      .effects = UINT32_MAX};
  if (change.before) change.effects = effects | tp_table_compare(object->type->table, parameters, change.before);
  let_go(object, &change, configuration->model);
  object->definition = configuration->definition;
  object->animation = configuration->animation;
  object->model = configuration->model;
  object->parameters = parameters;
  *configuration = (tp_configuration){0};
  start_lifetime(object, change.before);
  if (object->animation) tp_context_engage(object);
  update(object, &change);
  tp_configuration_release(&old);
}

void tp_change_relabel(tp_object *object, tp_configuration *configuration) {
  tp_configuration old = {object->definition, object->animation, object->model};
  const tp_common_parameters *parameters = tp_configuration_parameters(configuration);
  tp_change change = {object->parameters, old.model, object->element_count, .effects = TP_EFFECT_LOOK};
  // One that takes no hold of what it names goes by the names.
  if (!tp_operations(object)->bind)
    change.effects |= tp_table_compare(object->type->table, parameters, change.before) & ~(uint32_t)(TP_EFFECT_OWN - 1);
  object->definition = configuration->definition;
  object->animation = configuration->animation;
  object->model = configuration->model;
  object->parameters = parameters;
  *configuration = (tp_configuration){0};
  update(object, &change);
  tp_configuration_release(&old);
}

void tp_change_overwrite(tp_object *object, const tp_overwrite *overwrites, uint32_t count) {
  tp_change change = {object->parameters, object->model, .element_count = object->element_count};
  for (const tp_overwrite *each = overwrites; each < overwrites + count; each++) {
    if (memcmp(each->place, each->bytes, sizeof each->bytes) != 0) change.effects = TP_EFFECT_TUNING;
    memcpy(each->place, each->bytes, sizeof each->bytes);
  }
  update(object, &change);
}

void tp_change_leave(tp_object *object) {
  tp_change_unbind_dependents(object);
  unbind(object);
  drop_grabs(object, 0);
  for (uint32_t i = 0; tp_systems[i]; i++)
    if (object->scene->systems[i] && tp_systems[i]->forget) tp_systems[i]->forget(object->scene->systems[i], object);
  if (tp_operations(object)->leave) tp_operations(object)->leave(object);
  object->scene->element_count -= object->element_count;
  object->scene->stamps.added = object->scene->counter;
  object->element_count = 0;
  object->alarm = 0;
}

void tp_change_follow_keys(tp_object *object) {
  tp_scene_context *scene = object->scene;
  uint32_t effects = tp_animation_advance(object->animation, tp_context_time(scene));
  if (!effects) return;
  tp_change change = {.before = object->animation->before,
                      .model = object->model,
                      .element_count = object->element_count,
                      .effects = effects,
                      .keyed = true};
  tp_model *old = object->model, *model = NULL;
  uint32_t room = scene->max_elements - scene->element_count + object->element_count;
  tp_build build = {object->parameters, old, effects, room, scene->model_seed, object->element_count, NULL};
  tp_error error = {0};
  if (effects == TP_EFFECT_POSE || make_ready(object, &build, &model, &error)) {
    if (effects == TP_EFFECT_POSE) model = tp_model_retain(old);
    let_go(object, &change, model);
    object->model = model;
    update(object, &change);
    model = old;
  } else {
    // Values between keys that make no object are passed over.
    tp_animation_take_back(object->animation);
  }
  tp_model_release(model);
  tp_error_clear(&error);
  scene->promised_bodies = 0;
}

int tp_compare_serials(const void *left, const void *right) {
  uint64_t a = (*(tp_object *const *)left)->serial, b = (*(tp_object *const *)right)->serial;
  return (a > b) - (a < b);
}

void tp_change_alert(tp_scene_context *scene) {
  for (uint32_t i = 0; !scene->step && scene->heeds_colliders && i < scene->slots.count; i++)
    if (tp_operations(scene->slots.items[i])->heeds_colliders) unbind(scene->slots.items[i]);
}

void tp_change_bind(tp_scene_context *scene) {
  if (!scene->unbound.count) return;
  tp_object **all = scene->unbound.items;
  uint32_t sorted = 1;
  while (sorted < scene->unbound.count && all[sorted - 1]->serial < all[sorted]->serial) sorted++;
  if (sorted < scene->unbound.count) qsort((void *)all, scene->unbound.count, sizeof(tp_object *), tp_compare_serials);
  for (uint32_t i = 0; i < scene->unbound.count; i++) {
    tp_object *object = scene->unbound.items[i];
    object->awaits_binding = false;
    object->bound = object->definition != NULL;
    if (object->bound) tp_operations(object)->bind(object);
  }
  scene->unbound.count = 0;
}
