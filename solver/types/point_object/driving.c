#include "solver/types/point_object/point_object.h"

// A physical return follows the interpolated way on a spring, which pulls no harder than at this distance.
static const float return_hertz = 8, longest_pull = 0.2f;
static const double home_distance = 0.01;

// In the object's frame. An initial state is given in the world, with the timeline at its start.
static tp_dvec3 home(const tp_point_object *point_object, uint32_t point) {
  const tp_list *initial = &point_object->configuration.direction->initial_state.position;
  if (!initial->given) return point_object->configuration.homes[point];
  return tp_pose_relative(point_object->first_pose, (tp_pose){tp_placed_vector(initial, point), TP_DQUAT_IDENTITY})
      .position;
}

static double return_steps(const tp_point_object *point_object) {
  return tp_dmax(1, (double)tp_context_step_at(point_object->object.scene,
                                               point_object->configuration.direction->transition.time));
}

// The timeline at some time, and the share of the points' offsets that holds then.
typedef struct moment {
  tp_pose pose;
  double left;
} moment;

// `ahead` counts steps from now.
static moment moment_at(const tp_point_object *point_object, tp_pose pose, int ahead) {
  if (point_object->role != TP_STATUS_RETURNING) return (moment){pose, 1};
  double done = tp_dclamp(((double)point_object->returning + ahead) / return_steps(point_object), 0, 1);
  return (moment){pose, 1 - done * done * (3 - 2 * done)};
}

static tp_dvec3 goal(const tp_point_object *point_object, uint32_t point, const moment *when) {
  bool pinned = point_object->set.flags[point] & TP_POINT_PINNED;
  double left = point_object->role == TP_STATUS_SIMULATED && !pinned ? 0 : when->left;
  return tp_pose_point(when->pose,
                       tp_dadd_scaled(home(point_object, point), tp_widen(point_object->offsets.items[point]), left));
}

static tp_vec3 velocity_between(const tp_point_object *point_object, tp_dvec3 from, tp_dvec3 to) {
  return tp_narrow(tp_dscale(tp_dsub(to, from), point_object->object.scene->settings.step_rate));
}

void tp_point_object_hold_offset(tp_point_object *point_object, uint32_t point, tp_pose timeline) {
  tp_dvec3 local =
      tp_pose_relative(timeline, (tp_pose){point_object->set.positions[point], TP_DQUAT_IDENTITY}).position;
  point_object->offsets.items[point] = tp_narrow(tp_dsub(local, home(point_object, point)));
}

bool tp_point_object_is_driven(const tp_point_object *point_object, uint32_t point) {
  uint8_t flags = point_object->set.flags[point];
  if (point_object->role == TP_STATUS_STATIC || (flags & TP_POINT_ABSENT)) return false;
  return !point_object->set.free || (flags & TP_POINT_PINNED);
}

void tp_point_object_put(tp_point_object *point_object, bool all) {
  tp_point_set *set = &point_object->set;
  tp_stride stride = tp_timeline_last_stride(&point_object->object);
  moment from = moment_at(point_object, stride.from, -1), to = moment_at(point_object, stride.to, 0);
  moment now = point_object->object.scene->step ? to : moment_at(point_object, point_object->first_pose, 0);
  for (uint32_t i = 0; i < set->count; i++) {
    bool driven = tp_point_object_is_driven(point_object, i), moves = driven && stride.moves;
    if (!driven && !all) continue;
    set->positions[i] = goal(point_object, i, &now);
    set->velocities[i] =
        moves ? velocity_between(point_object, goal(point_object, i, &from), goal(point_object, i, &to)) : (tp_vec3){0};
    set->driven |= moves;
  }
  set->bounded = false;
}

void tp_point_object_before_step(tp_object *object, const tp_step_context *step) {
  tp_point_object *point_object = (tp_point_object *)object;
  tp_point_set *set = &point_object->set;
  bool was_driven = set->driven, returns = point_object->role == TP_STATUS_RETURNING;
  set->driven = false;
  if (!object->parameters->enabled) return;
  tp_stride stride = tp_timeline_stride(object, object->scene->step);
  if (!stride.moves && !stride.jumps && !was_driven && !returns) return;
  moment from = moment_at(point_object, stride.from, 0), to = moment_at(point_object, stride.to, 1);
  for (uint32_t i = 0; i < set->count; i++) {
    if (!tp_point_object_is_driven(point_object, i)) continue;
    set->positions[i] = goal(point_object, i, &from);
    set->velocities[i] = velocity_between(point_object, set->positions[i], goal(point_object, i, &to));
    set->driven = stride.moves || returns;
  }
  set->bounded = false;
  if (stride.moves || stride.jumps || returns) tp_point_set_wake(set, step->world);
  tp_context_mark_moved(object);
}

static void pull_home(tp_point_object *point_object, const tp_stride *stride, const tp_step_context *step) {
  tp_point_set *set = &point_object->set;
  moment from = moment_at(point_object, stride->from, 0), to = moment_at(point_object, stride->to, 1);
  for (uint32_t i = 0; i < set->count; i++) {
    tp_dvec3 place = goal(point_object, i, &from);
    tp_vec3 error = tp_narrow(tp_dsub(place, set->positions[i]));
    tp_vec3 velocity = tp_sub(set->velocities[i], velocity_between(point_object, place, goal(point_object, i, &to)));
    error = tp_scale(error, longest_pull / tp_max(tp_length(error), longest_pull));
    // It also carries the point's weight, or the point would never quite arrive.
    set->accelerations[i] = tp_spring_acceleration(return_hertz, step->seconds, error, velocity, (tp_vec3){0});
  }
}

// The spring for position moves the centre of mass. That for rotation takes each point to its place about the centre.
static void follow(tp_point_object *point_object, const tp_stride *stride, const tp_step_context *step) {
  tp_point_set *set = &point_object->set;
  const struct tp_follow *hertz = &point_object->configuration.direction->follow;
  moment from = {stride->from, 0}, to = {stride->to, 0};
  tp_dvec3 error = {0}, velocity = {0}, other = {0};
  double mass = 0;
  for (int sweep = 0; sweep < 2; sweep++) {
    for (uint32_t i = 0; i < set->count; i++) {
      if (set->flags[i]) continue;
      tp_dvec3 place = goal(point_object, i, &from), own_error = tp_dsub(place, set->positions[i]);
      tp_dvec3 own =
          tp_widen(tp_sub(set->velocities[i], velocity_between(point_object, place, goal(point_object, i, &to))));
      if (sweep == 0) {
        mass += set->masses[i];
        error = tp_dlerp(error, own_error, set->masses[i] / mass);
        velocity = tp_dlerp(velocity, own, set->masses[i] / mass);
        other = tp_dlerp(other, tp_widen(set->accelerations[i]), set->masses[i] / mass);
        continue;
      }
      tp_vec3 *sum = &set->accelerations[i];
      if (hertz->position > 0)
        *sum = tp_add(*sum, tp_spring_acceleration((float)hertz->position, step->seconds, tp_narrow(error),
                                                   tp_narrow(velocity), tp_narrow(other)));
      if (hertz->rotation > 0)
        *sum = tp_add(*sum, tp_spring_acceleration((float)hertz->rotation, step->seconds,
                                                   tp_narrow(tp_dsub(own_error, error)),
                                                   tp_narrow(tp_dsub(own, velocity)), (tp_vec3){0}));
    }
  }
}

static bool follows(const tp_point_object *point_object) {
  return point_object->configuration.direction->follow.position > 0 ||
         point_object->configuration.direction->follow.rotation > 0;
}

void tp_point_object_act(tp_object *object, const tp_step_context *step, tp_motion *motion) {
  (void)motion;
  tp_point_object *point_object = (tp_point_object *)object;
  bool returns = point_object->role == TP_STATUS_RETURNING;
  if (!point_object->set.active || !tp_point_set_is_live(&point_object->set) || (!returns && !follows(point_object)))
    return;
  tp_stride stride = tp_timeline_stride(object, object->scene->step);
  (returns ? pull_home : follow)(point_object, &stride, step);
}

static bool is_home(const tp_point_object *point_object, const moment *now) {
  if (point_object->returning < return_steps(point_object)) return false;
  for (uint32_t i = 0; i < point_object->set.count; i++)
    if (!point_object->set.flags[i] &&
        tp_dlength(tp_dsub(goal(point_object, i, now), point_object->set.positions[i])) > home_distance)
      return false;
  return true;
}

void tp_point_object_arrive(tp_object *object) {
  tp_point_object *point_object = (tp_point_object *)object;
  bool returns = point_object->role == TP_STATUS_RETURNING;
  if ((!point_object->set.driven && !returns) || !object->parameters->enabled) return;
  point_object->returning += returns && point_object->returning < UINT32_MAX;
  moment now = moment_at(point_object, tp_timeline_last_stride(object).to, 0);
  for (uint32_t i = 0; i < point_object->set.count; i++)
    if (tp_point_object_is_driven(point_object, i)) point_object->set.positions[i] = goal(point_object, i, &now);
  point_object->set.bounded = false;
  if (!returns || !is_home(point_object, &now)) return;
  for (uint32_t i = 0; i < point_object->set.count; i++) point_object->offsets.items[i] = (tp_vec3){0};
  tp_point_object_set_role(point_object, TP_STATUS_ANIMATED);
  tp_point_object_put(point_object, false);
  tp_context_raise(object, TP_EVENT_RETURNED, 0);
}

bool tp_point_object_after_step(tp_object *object) {
  tp_point_object *point_object = (tp_point_object *)object;
  tp_point_object_watch_peak(point_object);
  tp_point_object_fire_timer(point_object, false);
  return point_object->set.driven || point_object->role == TP_STATUS_RETURNING || follows(point_object);
}
