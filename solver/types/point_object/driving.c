#include "solver/types/point_object/point_object.h"

// A physical return follows the interpolated way on a spring, which pulls no harder than at this distance.
static const float return_hertz = 8, longest_pull = 0.2f;
static const double home_distance = 0.01;

// In the object's frame. An initial state is given in the world, with the timeline at its start.
static tp_dvec3 home(const tp_flock *flock, uint32_t point) {
  const tp_list *initial = &flock->makeup.direction->initial_state.position;
  if (!initial->given) return flock->makeup.homes[point];
  return tp_pose_relative(flock->first_pose, (tp_pose){tp_placed_vector(initial, point), TP_DQUAT_IDENTITY}).position;
}

static double return_steps(const tp_flock *flock) {
  return tp_dmax(1, (double)tp_stage_step_at(flock->object.stage, flock->makeup.direction->transition.time));
}

// The timeline at some time, and the share of the points' offsets that holds then.
typedef struct moment {
  tp_pose pose;
  double left;
} moment;

// `ahead` counts steps from now.
static moment moment_at(const tp_flock *flock, tp_pose pose, int ahead) {
  if (flock->role != TP_STATUS_RETURNING) return (moment){pose, 1};
  double done = tp_dclamp(((double)flock->returning + ahead) / return_steps(flock), 0, 1);
  return (moment){pose, 1 - done * done * (3 - 2 * done)};
}

static tp_dvec3 goal(const tp_flock *flock, uint32_t point, const moment *when) {
  bool pinned = flock->set.flags[point] & TP_POINT_PINNED;
  double left = flock->role == TP_STATUS_SIMULATED && !pinned ? 0 : when->left;
  return tp_pose_point(when->pose, tp_dadd_scaled(home(flock, point), tp_widen(flock->offsets.items[point]), left));
}

static tp_vec3 velocity_between(const tp_flock *flock, tp_dvec3 from, tp_dvec3 to) {
  return tp_narrow(tp_dscale(tp_dsub(to, from), flock->object.stage->settings.step_rate));
}

void tp_flock_hold_offset(tp_flock *flock, uint32_t point, tp_pose timeline) {
  tp_dvec3 local = tp_pose_relative(timeline, (tp_pose){flock->set.positions[point], TP_DQUAT_IDENTITY}).position;
  flock->offsets.items[point] = tp_narrow(tp_dsub(local, home(flock, point)));
}

bool tp_flock_is_driven(const tp_flock *flock, uint32_t point) {
  uint8_t flags = flock->set.flags[point];
  if (flock->role == TP_STATUS_STATIC || (flags & TP_POINT_ABSENT)) return false;
  return !flock->set.free || (flags & TP_POINT_PINNED);
}

void tp_flock_put(tp_flock *flock, bool all) {
  tp_point_set *set = &flock->set;
  tp_stride stride = tp_timeline_last_stride(&flock->object);
  moment from = moment_at(flock, stride.from, -1), to = moment_at(flock, stride.to, 0);
  moment now = flock->object.stage->step ? to : moment_at(flock, flock->first_pose, 0);
  for (uint32_t i = 0; i < set->count; i++) {
    bool driven = tp_flock_is_driven(flock, i), moves = driven && stride.moves;
    if (!driven && !all) continue;
    set->positions[i] = goal(flock, i, &now);
    set->velocities[i] = moves ? velocity_between(flock, goal(flock, i, &from), goal(flock, i, &to)) : (tp_vec3){0};
    set->driven |= moves;
  }
  set->bounded = false;
}

void tp_flock_before_step(tp_object *object, const tp_pass *pass) {
  tp_flock *flock = (tp_flock *)object;
  tp_point_set *set = &flock->set;
  bool was_driven = set->driven, returns = flock->role == TP_STATUS_RETURNING;
  set->driven = false;
  if (!object->parameters->enabled) return;
  tp_stride stride = tp_timeline_stride(object, object->stage->step);
  if (!stride.moves && !stride.jumps && !was_driven && !returns) return;
  moment from = moment_at(flock, stride.from, 0), to = moment_at(flock, stride.to, 1);
  for (uint32_t i = 0; i < set->count; i++) {
    if (!tp_flock_is_driven(flock, i)) continue;
    set->positions[i] = goal(flock, i, &from);
    set->velocities[i] = velocity_between(flock, set->positions[i], goal(flock, i, &to));
    set->driven = stride.moves || returns;
  }
  set->bounded = false;
  if (stride.moves || stride.jumps || returns) tp_point_set_wake(set, pass->world);
  tp_stage_mark_moved(object);
}

static void pull_home(tp_flock *flock, const tp_stride *stride, const tp_pass *pass) {
  tp_point_set *set = &flock->set;
  moment from = moment_at(flock, stride->from, 0), to = moment_at(flock, stride->to, 1);
  for (uint32_t i = 0; i < set->count; i++) {
    tp_dvec3 place = goal(flock, i, &from);
    tp_vec3 error = tp_narrow(tp_dsub(place, set->positions[i]));
    tp_vec3 velocity = tp_sub(set->velocities[i], velocity_between(flock, place, goal(flock, i, &to)));
    error = tp_scale(error, longest_pull / tp_max(tp_length(error), longest_pull));
    // It also carries the point's weight, or the point would never quite arrive.
    set->accelerations[i] = tp_spring_acceleration(return_hertz, pass->seconds, error, velocity, (tp_vec3){0});
  }
}

// The spring for position moves the centre of mass. That for rotation takes each point to its place about the centre.
static void follow(tp_flock *flock, const tp_stride *stride, const tp_pass *pass) {
  tp_point_set *set = &flock->set;
  const struct tp_follow *hertz = &flock->makeup.direction->follow;
  moment from = {stride->from, 0}, to = {stride->to, 0};
  tp_dvec3 error = {0}, velocity = {0}, other = {0};
  double mass = 0;
  for (int sweep = 0; sweep < 2; sweep++) {
    for (uint32_t i = 0; i < set->count; i++) {
      if (set->flags[i]) continue;
      tp_dvec3 place = goal(flock, i, &from), own_error = tp_dsub(place, set->positions[i]);
      tp_dvec3 own = tp_widen(tp_sub(set->velocities[i], velocity_between(flock, place, goal(flock, i, &to))));
      if (sweep == 0) {
        mass += set->masses[i];
        error = tp_dlerp(error, own_error, set->masses[i] / mass);
        velocity = tp_dlerp(velocity, own, set->masses[i] / mass);
        other = tp_dlerp(other, tp_widen(set->accelerations[i]), set->masses[i] / mass);
        continue;
      }
      tp_vec3 *sum = &set->accelerations[i];
      if (hertz->position > 0)
        *sum = tp_add(*sum, tp_spring_acceleration((float)hertz->position, pass->seconds, tp_narrow(error),
                                                   tp_narrow(velocity), tp_narrow(other)));
      if (hertz->rotation > 0)
        *sum = tp_add(*sum, tp_spring_acceleration((float)hertz->rotation, pass->seconds,
                                                   tp_narrow(tp_dsub(own_error, error)),
                                                   tp_narrow(tp_dsub(own, velocity)), (tp_vec3){0}));
    }
  }
}

static bool follows(const tp_flock *flock) {
  return flock->makeup.direction->follow.position > 0 || flock->makeup.direction->follow.rotation > 0;
}

void tp_flock_act(tp_object *object, const tp_pass *pass, tp_motion *motion) {
  (void)motion;
  tp_flock *flock = (tp_flock *)object;
  bool returns = flock->role == TP_STATUS_RETURNING;
  if (!flock->set.active || !tp_point_set_is_live(&flock->set) || (!returns && !follows(flock))) return;
  tp_stride stride = tp_timeline_stride(object, object->stage->step);
  (returns ? pull_home : follow)(flock, &stride, pass);
}

static bool is_home(const tp_flock *flock, const moment *now) {
  if (flock->returning < return_steps(flock)) return false;
  for (uint32_t i = 0; i < flock->set.count; i++)
    if (!flock->set.flags[i] && tp_dlength(tp_dsub(goal(flock, i, now), flock->set.positions[i])) > home_distance)
      return false;
  return true;
}

void tp_flock_arrive(tp_object *object) {
  tp_flock *flock = (tp_flock *)object;
  bool returns = flock->role == TP_STATUS_RETURNING;
  if ((!flock->set.driven && !returns) || !object->parameters->enabled) return;
  flock->returning += returns && flock->returning < UINT32_MAX;
  moment now = moment_at(flock, tp_timeline_last_stride(object).to, 0);
  for (uint32_t i = 0; i < flock->set.count; i++)
    if (tp_flock_is_driven(flock, i)) flock->set.positions[i] = goal(flock, i, &now);
  flock->set.bounded = false;
  if (!returns || !is_home(flock, &now)) return;
  for (uint32_t i = 0; i < flock->set.count; i++) flock->offsets.items[i] = (tp_vec3){0};
  tp_flock_set_role(flock, TP_STATUS_ANIMATED);
  tp_flock_put(flock, false);
  tp_stage_raise(object, TP_EVENT_RETURNED, 0);
}

bool tp_flock_after_step(tp_object *object) {
  tp_flock *flock = (tp_flock *)object;
  tp_flock_watch_peak(flock);
  tp_flock_fire_timer(flock, false);
  return flock->set.driven || flock->role == TP_STATUS_RETURNING || follows(flock);
}
