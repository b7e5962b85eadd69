#include "solver/types/force_volume/force_volume.h"

#include "solver/core/random.h"
#include "solver/direction/director.h"
#include "solver/rigid/broad_phase.h"

enum { WHOLE_OBJECT = -1, SOME_ELEMENT = -2 };

tp_surroundings *tp_surroundings_of(const tp_scene_context *scene) {
  uint32_t index = 0;
  while (tp_systems[index] != &tp_surroundings_system) index++;
  return scene->systems[index];
}

bool tp_force_volume_reserve(tp_force_volume *volume, uint32_t target_count) {
  return tp_context_system(volume->object.scene, &tp_surroundings_system) &&
         TP_RESERVE(volume->targets, 2 * (size_t)target_count);
}

static int compare_keys(const void *left, const void *right) {
  uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
  return (a > b) - (a < b);
}

void tp_force_volume_set_targets(tp_force_volume *volume, const tp_list *targets) {
  const tp_reference *references = targets->items;
  volume->choosy = targets->given;
  volume->targets.count = 0;
  for (uint32_t i = 0; i < targets->count; i++) {
    uint64_t name = tp_context_name_key(references[i].object);
    volume->targets.items[volume->targets.count++] = tp_random_mix(name, (uint64_t)references[i].element);
    volume->targets.items[volume->targets.count++] = tp_random_mix(name, (uint64_t)SOME_ELEMENT);
  }
  if (targets->count) qsort(volume->targets.items, volume->targets.count, sizeof(uint64_t), compare_keys);
}

static bool names(const tp_force_volume *volume, const tp_object *object, int64_t element) {
  uint64_t key = tp_random_mix(object->name_key, (uint64_t)element);
  return volume->targets.count && bsearch(&key, volume->targets.items, volume->targets.count, sizeof key, compare_keys);
}

tp_coverage tp_force_volume_covers(const tp_force_volume *volume, const tp_object *object) {
  if (!volume->choosy || names(volume, object, WHOLE_OBJECT)) return TP_COVERS_ALL;
  return names(volume, object, SOME_ELEMENT) ? TP_COVERS_SOME : TP_COVERS_NONE;
}

bool tp_force_volume_covers_element(const tp_force_volume *volume, const tp_object *object, uint32_t element) {
  return !volume->choosy || names(volume, object, WHOLE_OBJECT) || names(volume, object, element);
}

bool tp_force_volume_acts_on(const tp_force_volume *volume, const tp_body *body) {
  return body->kind == TP_BODY_DYNAMIC &&
         tp_force_volume_covers_element(volume, body->properties->owner, tp_body_element(body));
}

bool tp_force_volume_may_renew(const tp_body *body) {
  if (body->kind != TP_BODY_DYNAMIC) return false;
  const tp_director *director = tp_director_of(body->properties->owner);
  return !director->roles[TP_STATUS_RETURNING] ||
         tp_director_unit(director, tp_body_element(body))->role != TP_STATUS_RETURNING;
}

static bool wake_if_reached(void *context, uint32_t id) {
  const tp_force_volume *volume = context;
  tp_world *world = &volume->object.scene->world;
  const tp_body *body = tp_world_body(world, id);
  if (tp_force_volume_acts_on(volume, body) && tp_box_overlaps(body->fat_bounds, volume->bounds) &&
      (volume->field ? tp_field_reaches(volume->field, body->center)
                     : tp_fluid_immerse(volume->fluid, body, &(tp_twist){0}, TP_SIMD_BASELINE).volume > 0))
    tp_world_wake(world, id);
  return true;
}

// Awake bodies start their rest again. One that has left its fat bounds, or that this same change has moved, has not
// begun to rest.
static void note_change(tp_force_volume *volume) {
  tp_scene_context *scene = volume->object.scene;
  tp_surroundings *all = tp_surroundings_of(scene);
  volume->moved = tp_box_union(volume->moved, volume->bounds);
  all->tree_seconds = 0;
  all->is_still = false;
  if (all->queried_stamp != scene->counter + 1) tp_broad_phase_prepare_queries(&scene->world);
  all->queried_stamp = scene->counter + 1;
  tp_broad_query(&scene->world.broad, volume->bounds, wake_if_reached, volume);
}

void tp_force_volume_withdraw(tp_force_volume *volume, bool for_good) {
  if (!volume->listed) return;
  note_change(volume);
  if (!for_good) return;
  tp_surroundings *all = tp_surroundings_of(volume->object.scene);
  all->vacated = all->has_vacated ? tp_box_union(all->vacated, volume->moved) : volume->moved;
  all->has_vacated = true;
  *(volume->previous ? &volume->previous->next : &all->first) = volume->next;
  *(volume->next ? &volume->next->previous : &all->last) = volume->previous;
  volume->listed = false;
}

static void enlist(tp_force_volume *volume) {
  tp_surroundings *all = tp_surroundings_of(volume->object.scene);
  tp_force_volume *previous = all->last;
  while (previous && previous->object.serial > volume->object.serial) previous = previous->previous;
  volume->previous = previous;
  volume->next = previous ? previous->next : all->first;
  *(previous ? &previous->next : &all->first) = volume;
  *(volume->next ? &volume->next->previous : &all->last) = volume;
  volume->moved = TP_BOX_EMPTY;
  volume->listed = true;
  tp_context_engage(&volume->object);
}

void tp_force_volume_appear(tp_force_volume *volume) {
  if (!volume->object.parameters->enabled) return;
  if (!volume->listed) enlist(volume);
  volume->bounds = volume->field ? tp_field_bounds(volume->field) : tp_fluid_bounds(volume->fluid);
  note_change(volume);
}

// The first acts for all of them.
void tp_force_volume_act(tp_object *object, const tp_step_context *step, tp_motion *motion) {
  tp_surroundings *all = tp_surroundings_of(object->scene);
  if (all->first != (tp_force_volume *)object) return;
  step->world->out_of_memory |= !tp_field_forces_act(&all->fields, &all->tree, step, motion) ||
                                !tp_floating_act(&all->floating, &all->tree, step, motion);
}

bool tp_force_volume_after_step(tp_object *object) { return ((tp_force_volume *)object)->listed; }
void tp_force_volume_leave(tp_object *object) { tp_force_volume_withdraw((tp_force_volume *)object, true); }
void tp_force_volume_release(tp_object *object) { TP_RELEASE(((tp_force_volume *)object)->targets); }
void tp_force_volume_transfer(tp_object *object, tp_archive *archive) {
  TP_ARCHIVE_FLOATS(archive, ((tp_force_volume *)object)->moved);
}

static void collide(void *state, tp_scene_context *scene, const tp_step_context *step) {
  (void)scene;
  tp_surroundings *all = state;
  if (all->tree_seconds != step->step_seconds)
    step->world->out_of_memory |= !tp_volume_tree_build(&all->tree, all->first, step->step_seconds);
  all->tree_seconds = step->step_seconds;
}

// The tree's boxes hold where the volumes have been, and must not depend on the steps before.
static void settle(void *state, tp_scene_context *scene, const tp_step_context *step) {
  (void)scene;
  (void)step;
  tp_surroundings *all = state;
  all->has_vacated = false;
  all->floating.tree = all->fields.tree = NULL;
  for (tp_force_volume *volume = all->is_still ? NULL : all->first; volume; volume = volume->next) {
    if (volume->moved.min.x <= volume->moved.max.x) all->tree_seconds = 0;
    volume->moved = TP_BOX_EMPTY;
  }
  all->is_still = true;
}

static void transfer_surroundings(void *state, tp_scene_context *scene, tp_archive *archive) {
  (void)scene;
  tp_surroundings *all = state;
  if (tp_archive_loads(archive)) all->is_still = false;
  all->has_vacated = tp_archive_switch(archive, all->has_vacated);
  if (all->has_vacated) TP_ARCHIVE_FLOATS(archive, all->vacated);
}

static void release(void *state) {
  tp_surroundings *all = state;
  tp_floating_free(&all->floating);
  tp_field_forces_free(&all->fields);
  tp_volume_tree_free(&all->tree);
}

static bool ask(void *state, const tp_step_context *round, const tp_motion *motion) {
  (void)motion;
  tp_surroundings *all = state;
  tp_floating_ask(&all->floating, round);
  tp_field_forces_ask(&all->fields, round);
  return true;
}

static void act(void *state, const tp_step_context *pass, tp_motion *motion) {
  tp_field_forces_renew(&((tp_surroundings *)state)->fields, pass, motion);
}

const tp_system tp_surroundings_system = {.size = sizeof(tp_surroundings),
                                          .release = release,
                                          .collide = collide,
                                          .substep_hooks = {.ask = ask,
                                                            .act = act,
                                                            .begin = tp_floating_begin,
                                                            .push = tp_floating_push,
                                                            .relax = tp_floating_relax,
                                                            .end = tp_floating_end},
                                          .finish = settle,
                                          .transfer = transfer_surroundings};

bool tp_surroundings_reach(const tp_object *object, tp_box bounds) {
  const tp_surroundings *all = tp_surroundings_of(object->scene);
  if (!all) return false;
  TP_EACH_VOLUME_NEAR(&all->tree, bounds, volume) {
    if (tp_box_overlaps(volume->bounds, bounds) && tp_force_volume_covers(volume, object)) return true;
  }
  return false;
}

bool tp_surroundings_move(const tp_scene_context *scene) {
  const tp_surroundings *all = tp_surroundings_of(scene);
  for (const tp_force_volume *volume = all && !all->is_still ? all->first : NULL; volume; volume = volume->next)
    if (volume->moved.min.x <= volume->moved.max.x) return true;
  return all && all->has_vacated;
}

bool tp_surroundings_disturb(const tp_object *object, tp_box bounds) {
  const tp_surroundings *all = tp_surroundings_of(object->scene);
  TP_EACH_VOLUME_NEAR(&all->tree, bounds, volume) {
    if (tp_box_overlaps(volume->moved, bounds) && tp_force_volume_covers(volume, object)) return true;
  }
  return all->has_vacated && tp_box_overlaps(all->vacated, bounds);
}
