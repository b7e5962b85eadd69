#include "solver/core/trigonometry.h"
#include "solver/types/point_object/point_object.h"

static tp_dvec3 middle_of(const tp_point_object *point_object) {
  tp_dvec3 sum = {0};
  for (uint32_t i = 0; i < point_object->set.count; i++)
    sum = tp_dadd(sum, point_object->set.positions[tp_point_object_point(point_object, i)]);
  return tp_dscale(sum, 1.0 / point_object->set.count);
}

typedef struct pace {
  tp_vec3 velocity, spin; // of the middle, and about it
} pace;

static pace timeline_pace(const tp_point_object *point_object) {
  tp_stride stride = tp_timeline_last_stride(&point_object->object);
  if (!stride.moves) return (pace){0};
  tp_pose now = point_object->object.scene->step ? stride.to : stride.from;
  tp_dvec3 middle = tp_pose_relative(now, (tp_pose){middle_of(point_object), TP_DQUAT_IDENTITY}).position;
  tp_dvec3 way = tp_dsub(tp_pose_point(stride.to, middle), tp_pose_point(stride.from, middle));
  tp_dvec3 turn = tp_dquat_turn(tp_dquat_mul(stride.to.rotation, tp_dquat_inverse(stride.from.rotation)));
  double rate = point_object->object.scene->settings.step_rate;
  return (pace){tp_narrow(tp_dscale(way, rate)), tp_narrow(tp_dscale(turn, rate))};
}

tp_vec3 tp_point_object_initial_or(const tp_point_object *point_object, tp_dvec3 initial, tp_vec3 otherwise) {
  if (!tp_given(initial.x)) return otherwise;
  if (point_object->configuration.direction->velocity_space == TP_SPACE_WORLD) return tp_narrow(initial);
  return tp_narrow(tp_drotate(
      tp_timeline_pose(&point_object->object, tp_context_time(point_object->object.scene)).rotation, initial));
}

// The points leave at that pace, unless the initial state or an initial velocity says otherwise.
static bool hand_over(tp_point_object *point_object, pace leaving) {
  const tp_direction *direction = point_object->configuration.direction;
  const tp_state *state = &direction->initial_state;
  if (point_object->role != TP_STATUS_WAITING || !point_object->object.parameters->enabled) return false;
  tp_point_object_set_role(point_object, TP_STATUS_SIMULATED);
  tp_vec3 velocity = tp_point_object_initial_or(point_object, direction->initial_velocity, leaving.velocity);
  tp_vec3 spin = tp_point_object_initial_or(point_object, direction->initial_angular_velocity, leaving.spin);
  tp_dvec3 middle = middle_of(point_object);
  bool at_start = point_object->object.scene->step == 0;
  for (uint32_t i = 0; i < point_object->set.count; i++) {
    if (point_object->set.flags[i]) continue;
    tp_vec3 own = tp_add(velocity, tp_cross(spin, tp_narrow(tp_dsub(point_object->set.positions[i], middle))));
    int status = state->status.given ? ((const int *)state->status.items)[i] : TP_STATUS_SIMULATED;
    if (state->velocity.given && (status == TP_STATUS_SIMULATED || status == TP_STATUS_ASLEEP) &&
        (at_start || !tp_given(direction->initial_velocity.x)))
      own = tp_add(at_start ? (tp_vec3){0} : own, tp_narrow(tp_placed_vector(&state->velocity, i)));
    point_object->set.velocities[i] = own;
    if (at_start && status == TP_STATUS_ASLEEP) point_object->set.rest_steps = TP_LONG_REST;
  }
  tp_context_engage(&point_object->object);
  return true;
}

void tp_point_object_trigger(tp_object *object, const tp_list *elements) {
  tp_point_object *point_object = (tp_point_object *)object;
  if (tp_chosen_count(elements, 1) && point_object->role == TP_STATUS_WAITING &&
      hand_over(point_object, timeline_pace(point_object)))
    tp_context_raise(object, TP_EVENT_TRIGGER, tp_chosen(elements, 0));
}

void tp_point_object_on_impact(tp_point_set *set, const tp_point_hit *hit) {
  tp_point_object *point_object = tp_point_set_owner(set);
  if (!hand_over(point_object, timeline_pace(point_object))) return;
  tp_world_raise(tp_point_object_world(point_object),
                 (tp_event){TP_EVENT_TRIGGER, true, &point_object->object, hit->by, hit->point, hit->by_element,
                            hit->speed, set->positions[hit->point]});
}

void tp_point_object_fire_timer(tp_point_object *point_object, bool quietly) {
  tp_object *object = &point_object->object;
  if (point_object->configuration.direction->trigger != TP_TRIGGER_IMMEDIATELY ||
      point_object->role != TP_STATUS_WAITING)
    return;
  uint64_t due = tp_context_step_at(object->scene, point_object->configuration.direction->trigger_time);
  if (due > object->scene->step)
    tp_context_set_alarm(object, due);
  else if (hand_over(point_object, timeline_pace(point_object)) && !quietly)
    tp_context_raise(object, TP_EVENT_TRIGGER, 0);
}

void tp_point_object_watch_peak(tp_point_object *point_object) {
  if (point_object->configuration.direction->trigger != TP_TRIGGER_VELOCITY_PEAK ||
      point_object->role != TP_STATUS_WAITING)
    return;
  pace now = timeline_pace(point_object);
  if (tp_peak_passed(&point_object->peak, now.velocity, now.spin) &&
      hand_over(point_object, (pace){point_object->peak.velocity, point_object->peak.spin}))
    tp_context_raise(&point_object->object, TP_EVENT_TRIGGER, 0);
}
