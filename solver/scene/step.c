// One step of a scene, from the objects' timelines through the world's phases to the events.
#include "solver/scene/internal.h"
#include "solver/step/finish.h"
#include "solver/step/sleep.h"

enum { BODIES_WORTH_A_CREW = 150 };

typedef struct stopwatch {
  double (*clock)(void);
  double last;
  tp_stats *stats;
} stopwatch;

static void lap(stopwatch *watch, tp_phase phase) {
  if (!watch->clock) return;
  double now = watch->clock();
  watch->stats->phase_seconds[phase] += now - watch->last;
  watch->last = now;
}

static void sort_busy(tp_stage *stage) {
  if (!stage->busy_is_sorted && stage->busy.count)
    qsort((void *)stage->busy.items, stage->busy.count, sizeof(tp_object *), tp_compare_serials);
  stage->busy_is_sorted = true;
}

// Objects that become busy meanwhile wait for the next round.
#define CALL_BUSY(stage, operation, ...) \
  do { \
    sort_busy(stage); \
    for (uint32_t i_ = 0, count_ = (stage)->busy.count; i_ < count_; i_++) { \
      tp_object *object = (stage)->busy.items[i_]; \
      if (tp_operations(object)->operation) tp_operations(object)->operation(__VA_ARGS__); \
    } \
  } while (0)

#define CALL_SYSTEMS(stage, function, pass) \
  for (uint32_t i_ = 0; i_ < TP_MAX_SYSTEMS; i_++) \
    if ((stage)->systems[i_] && tp_systems[i_]->function) tp_systems[i_]->function((stage)->systems[i_], stage, pass)

static void hold_grabbed(tp_stage *stage) {
  for (const tp_grab *grab = stage->grabs.items; grab < stage->grabs.items + stage->grabs.count; grab++) {
    const tp_object_operations *operations = tp_operations(grab->object);
    uint32_t id = operations->body ? operations->body(grab->object, grab->element) : TP_NONE;
    if (id != TP_NONE && tp_world_body(&stage->world, id)->kind == TP_BODY_DYNAMIC) tp_world_wake(&stage->world, id);
  }
}

// The hardest hit on a body comes first, and is the one that its event names.
static int compare_strikes(const void *left, const void *right) {
  const tp_strike *a = left, *b = right;
  if (a->speed != b->speed) return a->speed > b->speed ? -1 : 1;
  return (a->by_order > b->by_order) - (a->by_order < b->by_order);
}

// Released bodies collide again, as free ones. What they strike in turn waits for the next step.
static void release_struck(tp_scene *scene, const tp_pass *pass) {
  tp_world *world = pass->world;
  if (!world->strikes.count) return;
  qsort(world->strikes.items, world->strikes.count, sizeof(tp_strike), compare_strikes);
  for (uint32_t i = 0; i < world->strikes.count; i++) {
    tp_object *owner = tp_world_body(world, world->strikes.items[i].body)->traits->owner;
    tp_operations(owner)->struck(owner, &world->strikes.items[i]);
  }
  tp_pairing_find(pass, &scene->stepper.pairing);
  tp_touching_update(pass, &scene->stepper.touching, true);
  world->strikes.count = 0;
}

static void solve(tp_scene *scene, const tp_pass *pass, stopwatch *watch) {
  tp_stage *stage = &scene->stage;
  tp_motion *motion = &scene->stepper.motion;
  tp_partner partners[TP_MAX_SYSTEMS];
  uint32_t count = 0;
  for (uint32_t i = 0; i < TP_MAX_SYSTEMS; i++) {
    if (!stage->systems[i]) continue;
    partners[count] = tp_systems[i]->partner;
    partners[count++].context = stage->systems[i];
  }
  bool ready = tp_motion_begin(pass, motion);
  if (ready) {
    CALL_BUSY(stage, act, object, pass, motion);
    for (uint32_t i = 0; i < stage->grabs.count; i++)
      tp_operations(stage->grabs.items[i].object)
          ->pull(stage->grabs.items[i].object, &stage->grabs.items[i], pass, motion);
    ready = tp_stepper_prepare(&scene->stepper, pass, partners, count);
  }
  stage->world.out_of_memory |= !ready;
  if (!ready) return;
  lap(watch, TP_PHASE_PREPARE);
  tp_stepper_solve(&scene->stepper, pass, partners, count);
  lap(watch, TP_PHASE_SOLVE);
  tp_finish_bodies(pass, motion);
}

static void tell_owners(tp_stage *stage) {
  tp_world *world = &stage->world;
  const tp_traits *last = NULL;
  for (uint32_t i = 0; i < world->awake.count; i++) {
    const tp_traits *traits = tp_world_body(world, world->awake.items[i])->traits;
    if (traits != last) tp_stage_mark_moved(traits->owner);
    last = traits;
  }
  for (uint32_t i = 0; i < world->events.count; i++) {
    tp_event event = world->events.items[i];
    if ((event.type == TP_EVENT_OUT || event.type == TP_EVENT_UNSTABLE) && tp_operations(event.object)->stopped)
      tp_operations(event.object)->stopped(event.object, event.element);
  }
}

static void ring_alarms(tp_stage *stage) {
  if (!stage->next_alarm || stage->next_alarm > stage->step) return;
  stage->next_alarm = 0;
  for (uint32_t i = 0; i < stage->slots.count; i++) {
    tp_object *object = stage->slots.items[i];
    bool due = object->alarm && object->alarm <= stage->step;
    if (due) tp_stage_engage(object);
    tp_stage_set_alarm(object, due ? 0 : object->alarm);
  }
}

static void direct_objects(tp_stage *stage) {
  ring_alarms(stage);
  CALL_BUSY(stage, arrive, object);
  for (uint32_t i = 0; i < stage->busy.count; i++)
    if (stage->busy.items[i]->animation) tp_change_follow_keys(stage->busy.items[i]);
  tp_change_bind(stage);
  sort_busy(stage);
  uint32_t kept = 0;
  for (uint32_t i = 0; i < stage->busy.count; i++) {
    tp_object *object = stage->busy.items[i];
    bool stays = tp_operations(object)->after_step && tp_operations(object)->after_step(object);
    object->busy = stays || !tp_animation_has_ended(object->animation, tp_stage_time(stage));
    if (object->busy) stage->busy.items[kept++] = object;
  }
  stage->busy.count = kept;
}

static tp_pass pass_of(tp_scene *scene, tp_crew *crew) {
  const tp_settings *settings = &scene->stage.settings;
  return (tp_pass){.world = &scene->stage.world,
                   .crew = crew,
                   .simd = scene->simd,
                   .seconds = (float)(1 / settings->step_rate),
                   .substep_seconds = (float)(1 / (settings->step_rate * (double)settings->substeps)),
                   .substeps = (uint32_t)settings->substeps,
                   .gravity = tp_narrow(settings->gravity),
                   .extent = settings->extent,
                   .allow_sleep = settings->allow_sleep};
}

void tp_scene_settle(tp_scene *scene) {
  tp_crew crew;
  tp_pass pass = pass_of(scene, &crew);
  tp_crew_begin(&crew, NULL);
  tp_pairing_find(&pass, &scene->stepper.pairing);
  tp_touching_update(&pass, &scene->stepper.touching, false);
  pass.world->strikes.count = 0;
  tp_sleep_islands(&pass);
}

bool tp_scene_step(tp_scene *scene, const tp_step_options *options, tp_error *error) {
  tp_stage *stage = &scene->stage;
  stopwatch watch = {options->clock, options->clock ? options->clock() : 0, &scene->stats};
  tp_crew crew;
  tp_pass pass = pass_of(scene, &crew);
  tp_crew_begin(&crew, options->workers);
  if (tp_scene_stats(scene).awake >= BODIES_WORTH_A_CREW) tp_crew_recruit(&crew);
  tp_scene_open_events(scene);
  stage->counter++;
  CALL_BUSY(stage, before_step, object, &pass);
  hold_grabbed(stage);
  lap(&watch, TP_PHASE_OBJECTS);

  tp_pairing_bound(&pass);
  tp_pairing_find(&pass, &scene->stepper.pairing);
  lap(&watch, TP_PHASE_BROAD);
  tp_touching_update(&pass, &scene->stepper.touching, false);
  CALL_SYSTEMS(stage, collide, &pass);
  release_struck(scene, &pass);
  lap(&watch, TP_PHASE_NARROW);

  solve(scene, &pass, &watch);
  CALL_SYSTEMS(stage, finish, &pass);
  tp_crew_end(&crew);
  tell_owners(stage);
  tp_sleep_islands(&pass);
  tp_stepper_trim(&scene->stepper, &stage->world);
  lap(&watch, TP_PHASE_FINISH);

  stage->step++;
  direct_objects(stage);
  tp_scene_close_events(scene);
  lap(&watch, TP_PHASE_OBJECTS);
  if (stage->world.crowded)
    return tp_fail(error, TP_ERROR_TOO_LARGE,
                   "more than the %u pairs of bodies that --max-memory allows for are near each other, so this step "
                   "missed collisions; do many bodies lie at one place?",
                   stage->world.max_pairs);
  return !stage->world.out_of_memory || tp_out_of_memory(error);
}
