// One step of a scene, from the objects' timelines through the world's phases to the events.
#include "solver/core/assert.h"
#include "solver/core/cancel.h"
#include "solver/core/prefetch.h"
#include "solver/rigid/validation.h"
#include "solver/scene/internal.h"
#include "solver/step/sleep.h"

#include <stdalign.h>

enum { BODIES_WORTH_WORKERS = 150 };

// The context of the step hooks.
typedef struct scene_step {
  tp_scene *scene;
  double (*clock)(void);
  double last;
  tp_stepper *stepper;
} scene_step;

static void lap(void *context, tp_phase phase) {
  scene_step *watch = context;
  if (!watch->clock) return;
  double now = watch->clock();
  watch->scene->stats.phase_seconds[phase] += now - watch->last;
  watch->last = now;
}

static void sort_busy(tp_scene_context *context) {
  if (!context->busy_is_sorted && context->busy.count)
    qsort((void *)context->busy.items, context->busy.count, sizeof(tp_object *), tp_compare_serials);
  context->busy_is_sorted = true;
}

// Objects that become busy meanwhile wait for the next round.
#define CALL_BUSY(context, operation, ...) \
  do { \
    sort_busy(context); \
    for (uint32_t i_ = 0, count_ = (context)->busy.count; i_ < count_; i_++) { \
      tp_object *object = (context)->busy.items[i_]; \
      if (tp_operations(object)->operation) tp_operations(object)->operation(__VA_ARGS__); \
    } \
  } while (0)

#define CALL_SYSTEMS(context, function, step) \
  for (uint32_t i_ = 0; i_ < TP_MAX_SYSTEMS; i_++) \
    if ((context)->systems[i_] && tp_systems[i_]->function) \
  tp_systems[i_]->function((context)->systems[i_], context, step)

static void hold_grabbed(tp_scene_context *context) {
  for (const tp_grab *grab = context->grabs.items; grab < context->grabs.items + context->grabs.count; grab++) {
    const tp_object_operations *operations = tp_operations(grab->object);
    uint32_t id = operations->body ? operations->body(grab->object, grab->element) : TP_NONE;
    if (id != TP_NONE && tp_world_body(&context->world, id)->kind == TP_BODY_DYNAMIC)
      tp_world_wake(&context->world, id);
  }
}

// The hardest hit on a body comes first, and is the one that its event names.
static int compare_impacts(const void *left, const void *right) {
  const tp_impact *a = left, *b = right;
  if (a->speed != b->speed) return a->speed > b->speed ? -1 : 1;
  return (a->by_order > b->by_order) - (a->by_order < b->by_order);
}

static void release_armed(void *context) {
  tp_world *world = &((scene_step *)context)->scene->context.world;
  qsort(world->impacts.items, world->impacts.count, sizeof(tp_impact), compare_impacts);
  for (uint32_t i = 0; i < world->impacts.count; i++) {
    tp_object *owner = tp_world_body(world, world->impacts.items[i].body)->properties->owner;
    tp_operations(owner)->on_impact(owner, &world->impacts.items[i]);
  }
}

static void collide(void *context, const tp_step_context *step) {
  CALL_SYSTEMS(&((scene_step *)context)->scene->context, collide, step);
}

static void act(void *at, const tp_step_context *step, tp_motion *motion) {
  tp_scene_context *context = &((scene_step *)at)->scene->context;
  CALL_BUSY(context, act, object, step, motion);
  CALL_BUSY(context, steer, object, step, motion);
  for (const tp_grab *grab = context->grabs.items; grab < context->grabs.items + context->grabs.count; grab++)
    tp_operations(grab->object)->pull(grab->object, grab, step, motion);
}

static void step_world(scene_step *at, const tp_step_context *step) {
  tp_scene_context *context = &at->scene->context;
  tp_substep_hooks solvers[TP_MAX_SYSTEMS];
  tp_step_hooks hooks = {at, collide, release_armed, act, lap, solvers, 0};
  for (uint32_t i = 0; i < TP_MAX_SYSTEMS; i++) {
    if (!context->systems[i]) continue;
    solvers[hooks.solver_count] = tp_systems[i]->substep_hooks;
    solvers[hooks.solver_count++].context = context->systems[i];
  }
  tp_stepper_step(at->stepper, step, &hooks);
}

static void tell_owners(tp_scene_context *context) {
  tp_world *world = &context->world;
  const tp_body_properties *last = NULL;
  for (uint32_t i = 0; i < world->awake.count; i++) {
    const tp_body_properties *properties = tp_world_body(world, world->awake.items[i])->properties;
    if (properties != last) tp_context_mark_moved(properties->owner);
    last = properties;
  }
  for (uint32_t i = 0; i < world->events.count; i++) {
    tp_event event = world->events.items[i];
    if ((event.type == TP_EVENT_OUT || event.type == TP_EVENT_UNSTABLE) && tp_operations(event.object)->stopped)
      tp_operations(event.object)->stopped(event.object, event.element);
  }
}

static void ring_alarms(tp_scene_context *context) {
  if (!context->next_alarm || context->next_alarm > context->step) return;
  context->next_alarm = 0;
  for (uint32_t i = 0; i < context->slots.count; i++) {
    tp_object *object = context->slots.items[i];
    bool due = object->alarm && object->alarm <= context->step;
    if (due) tp_context_engage(object);
    tp_context_set_alarm(object, due ? 0 : object->alarm);
  }
}

static void direct_objects(tp_scene_context *context, const tp_step_context *step) {
  ring_alarms(context);
  CALL_BUSY(context, arrive, object);
  for (uint32_t i = 0; i < context->busy.count; i++)
    if (context->busy.items[i]->animation) tp_change_follow_keys(context->busy.items[i]);
  tp_change_bind(context);
  sort_busy(context);
  CALL_SYSTEMS(context, arrive, step);
  uint32_t kept = 0;
  for (uint32_t i = 0; i < context->busy.count; i++) {
    tp_object *object = context->busy.items[i];
    bool stays = tp_operations(object)->after_step && tp_operations(object)->after_step(object);
    object->busy = stays || !tp_animation_has_ended(object->animation, tp_context_time(context));
    if (object->busy) context->busy.items[kept++] = object;
  }
  context->busy.count = kept;
}

static tp_step_context step_context_of(tp_scene *scene, tp_task_group *tasks) {
  const tp_settings *settings = &scene->context.settings;
  return (tp_step_context){
      .world = &scene->context.world,
      .tasks = tasks,
      .simd = scene->simd,
      .seconds = (float)(1 / settings->step_rate),
      .substep_seconds = (float)(1 / (settings->step_rate * (double)settings->substeps)),
      .substeps = (uint32_t)settings->substeps,
      .step_seconds = (float)(1 / settings->step_rate),
      .stiffness_seconds = (float)(1 / (settings->step_rate * (double)settings->substeps)),
      .least_substeps = (uint32_t)settings->substeps,
      .most_substeps =
          (uint32_t)(settings->max_substeps > settings->substeps ? settings->max_substeps : settings->substeps),
      .gravity = tp_narrow(settings->gravity),
      .extent = settings->extent,
      .allow_sleep = settings->allow_sleep};
}

void tp_scene_settle(tp_scene *scene) {
  tp_task_group tasks;
  tp_step_context step = step_context_of(scene, &tasks);
  tp_task_group_begin(&tasks, NULL);
  tp_round_collide_all(&scene->stepper.round, &step, TP_NARROW_AT_REST);
  step.world->meetings.count = 0;
  tp_sleep_islands(&step);
}

void tp_scene_validate(const tp_scene *scene) {
  const tp_scene_context *context = &scene->context;
  // Work that was given up leaves a scene that is only safe to free.
  if (!TP_VALIDATES || context->world.out_of_memory || tp_cancelled(0)) return;
  tp_world_validate(&context->world);
  for (uint32_t i = 0; i < TP_MAX_SYSTEMS; i++)
    if (context->systems[i] && tp_systems[i]->validate) tp_systems[i]->validate(context->systems[i]);
}

void tp_step_room_free(tp_step_room *room) {
  if (room->stepper) tp_stepper_free(room->stepper);
  free(room->stepper);
  room->stepper = NULL;
}

void tp_scene_free_room(tp_scene *scene) { tp_stepper_free(&scene->stepper); }

static bool is_small(const tp_world *world) {
  return world->bodies.count < BODIES_WORTH_WORKERS && world->contacts.count < 4 * BODIES_WORTH_WORKERS;
}

#define PREFETCH(array) tp_prefetch((array).items, (array).count * sizeof *(array).items)

// A scene that takes turns with others has left the cache since its last step.
TP_PREFETCHER prefetch_scene(const tp_scene *scene) {
  const tp_world *world = &scene->context.world;
  PREFETCH(world->bodies);
  PREFETCH(world->awake);
  PREFETCH(world->places);
  PREFETCH(world->slots);
  PREFETCH(world->moved);
  PREFETCH(world->active_pairs);
  PREFETCH(world->active_contacts);
  PREFETCH(world->active_buckets);
  PREFETCH(scene->context.busy);
  const tp_solid *solid = NULL;
  for (const tp_body *body = world->bodies.items; body < world->bodies.items + world->bodies.count; body++) {
    if (body->solid == solid) continue;
    solid = body->solid;
    tp_prefetch(solid, sizeof *solid);
    tp_prefetch(body->properties, sizeof *body->properties);
  }
  PREFETCH(world->pairs);
  PREFETCH(world->contacts);
  solid = NULL;
  for (uint32_t i = 0; i < world->awake.count; i++) {
    const tp_body *body = tp_world_body(world, world->awake.items[i]);
    if (body->solid == solid) continue;
    solid = body->solid;
    tp_prefetch(solid->collider.parts, 1);
    tp_prefetch(body->properties->owner, sizeof(tp_object));
  }
}

static tp_stepper *borrow_stepper(tp_step_room *room, const tp_scene *scene) {
  if (!room) return NULL;
  tp_prefetch(&scene->context, sizeof scene->context);
  tp_prefetch(&scene->simd, offsetof(tp_scene, edit) - offsetof(tp_scene, simd));
  const tp_world *world = &scene->context.world;
  if (!is_small(world) || !world->awake.count) return NULL;
  prefetch_scene(scene);
  if (!room->stepper && (room->stepper = aligned_alloc(alignof(tp_stepper), sizeof(tp_stepper))))
    *room->stepper = (tp_stepper){0};
  return room->stepper;
}

static bool take_step(tp_scene *scene, tp_stepper *stepper, const tp_step_options *options, tp_error *error) {
  tp_scene_context *context = &scene->context;
  scene_step watch = {scene, options->clock, options->clock ? options->clock() : 0, stepper};
  tp_task_group tasks;
  tp_step_context step = step_context_of(scene, &tasks);
  tp_task_group_begin(&tasks, options->workers);
  if (tp_scene_stats(scene).awake + context->world.active_contacts.count / 2 >= BODIES_WORTH_WORKERS)
    tp_task_group_recruit(&tasks);
  tp_scene_open_events(scene);
  context->counter++;
  uint64_t kept_steps = tp_context_step_at(context, context->settings.rewind);
  context->world.out_of_memory |= !tp_past_begin_step(&scene->past, &context->world, kept_steps);
  CALL_BUSY(context, before_step, object, &step);
  hold_grabbed(context);
  sort_busy(context);
  CALL_SYSTEMS(context, start, &step);
  lap(&watch, TP_PHASE_OBJECTS);

  step_world(&watch, &step);
  // The solvers may never have begun, and so have nothing to finish. The scene is thrown away.
  if (context->world.out_of_memory || tp_cancelled(0)) {
    tp_task_group_end(&tasks);
    return tp_out_of_memory(error);
  }
  CALL_SYSTEMS(context, finish, &step);
  tp_task_group_end(&tasks);
  tell_owners(context);
  tp_sleep_islands(&step);
  tp_stepper_trim(&scene->stepper, &context->world);
  lap(&watch, TP_PHASE_FINISH);

  context->step++;
  direct_objects(context, &step);
  context->world.out_of_memory |= !tp_past_end_step(&scene->past, &context->world, kept_steps);
  tp_scene_close_events(scene);
  lap(&watch, TP_PHASE_OBJECTS);
  tp_scene_validate(scene);
  if (context->world.crowded)
    return tp_fail(error, TP_ERROR_TOO_LARGE,
                   "more than the %u pairs of bodies that --max-memory allows for are near each other, so this step "
                   "missed collisions; do many bodies lie at one place?",
                   context->world.max_pairs);
  return !context->world.out_of_memory || tp_out_of_memory(error);
}

bool tp_scene_step(tp_scene *scene, const tp_step_options *options, tp_error *error) {
  tp_stepper *borrowed = borrow_stepper(options->room, scene);
  bool taken = take_step(scene, borrowed ? borrowed : &scene->stepper, options, error);
  if (borrowed && (!taken || !is_small(&scene->context.world))) tp_step_room_free(options->room);
  return taken;
}
