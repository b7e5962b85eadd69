// The point solver as one of a stage's systems.
#include "solver/points/system/sleep.h"
#include "solver/types/point_object/point_object.h"
#include "solver/types/point_object/volume_forces.h"
#include "solver/types/point_object/watch.h"

typedef struct point_objects {
  tp_points points;
  tp_exposing exposing;
  tp_watch watch;
} point_objects;

static void release(void *state) {
  tp_points_free(state);
  tp_exposing_free(&((point_objects *)state)->exposing);
  tp_watch_free(&((point_objects *)state)->watch);
}

static size_t bytes(const void *state) {
  const point_objects *all = state;
  return tp_points_bytes(state) + tp_exposing_bytes(&all->exposing) + tp_watch_bytes(&all->watch);
}

static void collide(void *state, tp_stage *stage, const tp_pass *pass) {
  tp_exposing_wake(state, stage);
  tp_points_activate(state, pass);
  if (tp_watch_step(&((point_objects *)state)->watch, state, stage, pass)) tp_points_activate(state, pass);
  tp_points_collide(state, pass);
}

static bool begin(void *state, const tp_pass *pass, tp_motion *motion) {
  return tp_exposing_act(&((point_objects *)state)->exposing, state, pass) && tp_points_begin(state, pass, motion);
}

static void push(void *state) { tp_points_substep(state); }

static void finish(void *state, tp_stage *stage, const tp_pass *pass) {
  (void)stage;
  TP_EACH_SET((tp_points *)state, set) if (tp_point_set_stirs(set)) tp_stage_mark_moved(set->traits.owner);
  tp_points_finish(state, pass);
}

static void wake_all(void *state) {
  TP_EACH_SET((tp_points *)state, set) tp_point_set_wake(set, tp_point_object_world(tp_point_set_owner(set)));
}

static uint32_t awake(const void *state) {
  uint32_t count = 0;
  TP_EACH_SET((const tp_points *)state, set) count += tp_point_set_is_live(set) ? set->count - set->napping : 0;
  return count;
}

static void forget(void *state, const tp_object *object) { tp_watch_forget(&((point_objects *)state)->watch, object); }

static void transfer(void *state, tp_stage *stage, tp_archive *archive) {
  tp_watch_transfer(&((point_objects *)state)->watch, stage, archive);
}

const tp_system tp_point_system = {.size = sizeof(point_objects),
                                   .release = release,
                                   .bytes = bytes,
                                   .collide = collide,
                                   .partner = {.begin = begin, .push = push},
                                   .finish = finish,
                                   .wake_all = wake_all,
                                   .awake = awake,
                                   .forget = forget,
                                   .transfer = transfer};

tp_points *tp_stage_points(const tp_stage *stage) {
  uint32_t index = 0;
  while (tp_systems[index] != &tp_point_system) index++;
  return stage->systems[index];
}
