#include "solver/core/trigonometry.h"
#include "solver/types/point_object/point_object.h"

static tp_dvec3 middle_of(const tp_flock *flock) {
  tp_dvec3 sum = {0};
  for (uint32_t i = 0; i < flock->set.count; i++) sum = tp_dadd(sum, flock->set.positions[tp_flock_point(flock, i)]);
  return tp_dscale(sum, 1.0 / flock->set.count);
}

typedef struct pace {
  tp_vec3 velocity, spin; // of the middle, and about it
} pace;

static pace timeline_pace(const tp_flock *flock) {
  tp_stride stride = tp_timeline_last_stride(&flock->object);
  if (!stride.moves) return (pace){0};
  tp_pose now = flock->object.stage->step ? stride.to : stride.from;
  tp_dvec3 middle = tp_pose_relative(now, (tp_pose){middle_of(flock), TP_DQUAT_IDENTITY}).position;
  tp_dvec3 way = tp_dsub(tp_pose_point(stride.to, middle), tp_pose_point(stride.from, middle));
  tp_dvec3 turn = tp_dquat_turn(tp_dquat_mul(stride.to.rotation, tp_dquat_inverse(stride.from.rotation)));
  double rate = flock->object.stage->settings.step_rate;
  return (pace){tp_narrow(tp_dscale(way, rate)), tp_narrow(tp_dscale(turn, rate))};
}

tp_vec3 tp_flock_initial_or(const tp_flock *flock, tp_dvec3 initial, tp_vec3 otherwise) {
  if (!tp_given(initial.x)) return otherwise;
  if (flock->makeup.direction->velocity_space == TP_SPACE_WORLD) return tp_narrow(initial);
  return tp_narrow(tp_drotate(tp_timeline_pose(&flock->object, tp_stage_time(flock->object.stage)).rotation, initial));
}

// The points leave at that pace, unless the initial state or an initial velocity says otherwise.
static bool hand_over(tp_flock *flock, pace leaving) {
  const tp_direction *direction = flock->makeup.direction;
  const tp_state *state = &direction->initial_state;
  if (flock->role != TP_STATUS_WAITING || !flock->object.parameters->enabled) return false;
  tp_flock_set_role(flock, TP_STATUS_SIMULATED);
  tp_vec3 velocity = tp_flock_initial_or(flock, direction->initial_velocity, leaving.velocity);
  tp_vec3 spin = tp_flock_initial_or(flock, direction->initial_angular_velocity, leaving.spin);
  tp_dvec3 middle = middle_of(flock);
  bool at_start = flock->object.stage->step == 0;
  for (uint32_t i = 0; i < flock->set.count; i++) {
    if (flock->set.flags[i]) continue;
    tp_vec3 own = tp_add(velocity, tp_cross(spin, tp_narrow(tp_dsub(flock->set.positions[i], middle))));
    int status = state->status.given ? ((const int *)state->status.items)[i] : TP_STATUS_SIMULATED;
    if (state->velocity.given && (status == TP_STATUS_SIMULATED || status == TP_STATUS_ASLEEP) &&
        (at_start || !tp_given(direction->initial_velocity.x)))
      own = tp_add(at_start ? (tp_vec3){0} : own, tp_narrow(tp_placed_vector(&state->velocity, i)));
    flock->set.velocities[i] = own;
    if (at_start && status == TP_STATUS_ASLEEP) flock->set.rest_steps = TP_LONG_REST;
  }
  tp_stage_engage(&flock->object);
  return true;
}

void tp_flock_trigger(tp_object *object, const tp_list *elements) {
  tp_flock *flock = (tp_flock *)object;
  if (tp_chosen_count(elements, 1) && flock->role == TP_STATUS_WAITING && hand_over(flock, timeline_pace(flock)))
    tp_stage_raise(object, TP_EVENT_TRIGGER, tp_chosen(elements, 0));
}

void tp_flock_struck(tp_point_set *set, const tp_point_hit *hit) {
  tp_flock *flock = tp_set_flock(set);
  if (!hand_over(flock, timeline_pace(flock))) return;
  tp_world_raise(tp_flock_world(flock), (tp_event){TP_EVENT_TRIGGER, true, &flock->object, hit->by, hit->point,
                                                   hit->by_element, hit->speed, set->positions[hit->point]});
}

void tp_flock_fire_timer(tp_flock *flock, bool quietly) {
  tp_object *object = &flock->object;
  if (flock->makeup.direction->trigger != TP_TRIGGER_IMMEDIATELY || flock->role != TP_STATUS_WAITING) return;
  uint64_t due = tp_stage_step_at(object->stage, flock->makeup.direction->trigger_time);
  if (due > object->stage->step)
    tp_stage_set_alarm(object, due);
  else if (hand_over(flock, timeline_pace(flock)) && !quietly)
    tp_stage_raise(object, TP_EVENT_TRIGGER, 0);
}

void tp_flock_watch_peak(tp_flock *flock) {
  if (flock->makeup.direction->trigger != TP_TRIGGER_VELOCITY_PEAK || flock->role != TP_STATUS_WAITING) return;
  pace now = timeline_pace(flock);
  if (tp_peak_passed(&flock->peak, now.velocity, now.spin) &&
      hand_over(flock, (pace){flock->peak.velocity, flock->peak.spin}))
    tp_stage_raise(&flock->object, TP_EVENT_TRIGGER, 0);
}
