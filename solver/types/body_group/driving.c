#include "solver/core/trigonometry.h"
#include "solver/types/body_group/body_group.h"

// A physical return follows the interpolated way on a spring, which pulls no harder than at this distance.
static const float return_hertz = 8, longest_pull = 0.2f;
static const double home_distance = 0.01, home_angle = 0.02;

// The element's own place, when the timeline is at that pose.
static tp_pose home(const tp_troupe *troupe, uint32_t element, tp_pose timeline) {
  if (troupe->mount)
    return tp_pose_mul(tp_pose_mul(tp_object_element_pose(troupe->mount, troupe->mount_element), timeline),
                       troupe->offsets[element]);
  const tp_state *initial = &troupe->direction->initial_state;
  if (!initial->position.given && !initial->rotation.given) return tp_pose_mul(timeline, troupe->offsets[element]);
  tp_pose origin = tp_timeline_pose(&troupe->object, 0), pose = tp_pose_mul(origin, troupe->offsets[element]);
  if (initial->position.given) pose.position = ((const tp_dvec3 *)initial->position.items)[element];
  if (initial->rotation.given) pose.rotation = ((const tp_rotation *)initial->rotation.items)[element].quaternion;
  return troupe->object.animation ? tp_pose_mul(timeline, tp_pose_relative(origin, pose)) : pose;
}

static double return_steps(const tp_troupe *troupe) {
  return tp_dmax(1, (double)tp_stage_step_at(troupe->object.stage, troupe->direction->transition.time));
}

// Where the member belongs, with its offset. `ahead` counts steps from now, for one that returns.
static tp_pose goal(const tp_troupe *troupe, uint32_t element, tp_pose timeline, int ahead) {
  const tp_member *member = &troupe->members.items[element];
  tp_pose pose = home(troupe, element, timeline);
  if (!member->displaced || member->role == TP_STATUS_SIMULATED) return pose;
  tp_pose offset = {tp_widen(member->offset.position), tp_quat_widen(member->offset.rotation)};
  if (member->role != TP_STATUS_RETURNING) return tp_pose_mul(pose, offset);
  double done = tp_dclamp(((double)member->returning + ahead) / return_steps(troupe), 0, 1),
         left = 1 - done * done * (3 - 2 * done);
  tp_dquat turn = tp_dquat_from_turn(tp_dscale(tp_dquat_turn(offset.rotation), left));
  return (tp_pose){tp_dadd_scaled(pose.position, offset.position, left), tp_dquat_mul(turn, pose.rotation)};
}

void tp_troupe_hold_offset(tp_troupe *troupe, uint32_t element) {
  tp_member *member = &troupe->members.items[element];
  tp_pose place = home(troupe, element, tp_timeline_pose(&troupe->object, tp_stage_time(troupe->object.stage)));
  tp_pose pose = tp_body_pose(tp_troupe_body(troupe, element)), offset = tp_pose_relative(place, pose);
  if (member->role == TP_STATUS_RETURNING)
    offset = (tp_pose){tp_dsub(pose.position, place.position),
                       tp_dquat_mul(pose.rotation, tp_dquat_inverse(place.rotation))};
  member->offset = (tp_transform){tp_narrow(offset.position), tp_quat_narrow(offset.rotation)};
  member->displaced = true;
}

bool tp_troupe_is_driven(const tp_troupe *troupe, uint32_t element) {
  tp_status role = troupe->members.items[element].role;
  if (role == TP_STATUS_RETURNING) return tp_troupe_body(troupe, element)->kind != TP_BODY_DYNAMIC;
  return role == TP_STATUS_WAITING || role == TP_STATUS_ANIMATED || role == TP_STATUS_GHOST;
}

static tp_twist velocity_between(const tp_body *body, tp_pose from, tp_pose to, double rate) {
  tp_dvec3 way = tp_dsub(tp_pose_point(to, body->solid->center), tp_pose_point(from, body->solid->center));
  tp_dvec3 turn = tp_dquat_turn(tp_dquat_mul(to.rotation, tp_dquat_inverse(from.rotation)));
  // The product of a rotation and its inverse is not quite the identity.
  if (tp_ddot(turn, turn) < 1e-26) turn = (tp_dvec3){0};
  return (tp_twist){.linear = tp_narrow(tp_dscale(way, rate)), .angular = tp_narrow(tp_dscale(turn, rate))};
}

static void set_moving(tp_troupe *troupe, uint32_t element, tp_pose from, tp_pose to) {
  tp_body *body = tp_troupe_body(troupe, element);
  tp_twist velocity = velocity_between(body, from, to, troupe->object.stage->settings.step_rate);
  body->velocity = velocity.linear;
  body->spin = velocity.angular;
  tp_world_wake(tp_troupe_world(troupe), troupe->members.items[element].body);
  troupe->driving = true;
}

void tp_troupe_put(tp_troupe *troupe, uint32_t element, const tp_stride *last_stride) {
  uint32_t id = troupe->members.items[element].body;
  tp_pose now = troupe->object.stage->step ? last_stride->to : tp_timeline_pose(&troupe->object, 0);
  tp_body_set_pose(tp_troupe_body(troupe, element), goal(troupe, element, now, 0));
  tp_world_disturb(tp_troupe_world(troupe), id);
  if (last_stride->moves && tp_troupe_is_driven(troupe, element))
    set_moving(troupe, element, goal(troupe, element, last_stride->from, -1),
               goal(troupe, element, last_stride->to, 0));
  else
    tp_world_stop(tp_troupe_world(troupe), id);
}

// The velocity of the mount's point that lies at the body's centre.
static tp_twist mount_velocity(const tp_troupe *troupe, const tp_body *body) {
  const tp_object *mount = troupe->mount;
  double linear[3], angular[3] = {0};
  tp_object_read(mount, TP_CHANNEL_VELOCITY, troupe->mount_element, 1, linear);
  if (tp_object_has_channel(mount, TP_CHANNEL_ANGULAR_VELOCITY))
    tp_object_read(mount, TP_CHANNEL_ANGULAR_VELOCITY, troupe->mount_element, 1, angular);
  uint32_t id = tp_operations(mount)->body ? tp_operations(mount)->body(mount, troupe->mount_element) : TP_NONE;
  tp_dvec3 own_center = id == TP_NONE ? (tp_dvec3){0} : tp_world_body(tp_troupe_world(troupe), id)->solid->center;
  tp_dvec3 arm = tp_dsub(body->center, tp_pose_point(tp_object_element_pose(mount, troupe->mount_element), own_center));
  tp_dvec3 spin = {angular[0], angular[1], angular[2]};
  return (tp_twist){.linear = tp_narrow(tp_dadd((tp_dvec3){linear[0], linear[1], linear[2]}, tp_dcross(spin, arm))),
                    .angular = tp_narrow(spin)};
}

bool tp_troupe_ride(tp_troupe *troupe, uint32_t element, const tp_stride *last_stride) {
  uint32_t id = troupe->members.items[element].body;
  tp_body *body = tp_troupe_body(troupe, element);
  tp_pose before = tp_body_pose(body), from = goal(troupe, element, last_stride->from, 0),
          to = goal(troupe, element, last_stride->to, 0);
  tp_body_set_pose(body, troupe->object.stage->step ? to : from);
  tp_twist way = velocity_between(body, before, tp_body_pose(body), 1), carried = mount_velocity(troupe, body),
           own = velocity_between(body, from, to, troupe->object.stage->settings.step_rate);
  bool moved = tp_length(way.linear) + tp_length(way.angular) > 0;
  if (moved) tp_world_disturb(tp_troupe_world(troupe), id);
  body->velocity = tp_add(carried.linear, own.linear);
  body->spin = tp_add(carried.angular, own.angular);
  (tp_length(body->velocity) + tp_length(body->spin) > 0 ? tp_world_wake : tp_world_stop)(tp_troupe_world(troupe), id);
  return moved;
}

static bool drives_any(const tp_troupe *troupe) {
  return troupe->roles[TP_STATUS_WAITING] || troupe->roles[TP_STATUS_ANIMATED] || troupe->roles[TP_STATUS_GHOST] ||
         troupe->roles[TP_STATUS_RETURNING];
}

// Driven members get the velocity that takes them to their next place, so that they push with it.
void tp_troupe_before_step(tp_object *object, const tp_pass *pass) {
  tp_troupe *troupe = (tp_troupe *)object;
  bool was_driving = troupe->driving;
  troupe->driving = false;
  if (!drives_any(troupe) || !object->parameters->enabled) return;
  tp_stride stride = tp_timeline_stride(object, object->stage->step);
  if (!stride.moves && !stride.jumps && !was_driving && !troupe->roles[TP_STATUS_RETURNING]) return;
  for (uint32_t i = 0; i < troupe->members.count; i++) {
    const tp_member *member = &troupe->members.items[i];
    if (member->role == TP_STATUS_RETURNING && !tp_troupe_is_driven(troupe, i))
      tp_world_wake(pass->world, member->body);
    if (!tp_troupe_is_driven(troupe, i)) continue;
    tp_pose from = goal(troupe, i, stride.from, 0);
    if (stride.jumps) {
      tp_body_set_pose(tp_troupe_body(troupe, i), from);
      tp_world_disturb(pass->world, member->body);
    }
    if (stride.moves || member->role == TP_STATUS_RETURNING)
      set_moving(troupe, i, from, goal(troupe, i, stride.to, 1));
    else
      tp_world_stop(pass->world, member->body);
  }
  tp_stage_mark_moved(object);
}

static tp_vec3 no_longer_than(tp_vec3 a, float limit) {
  return tp_length(a) > limit ? tp_scale(tp_normalize(a), limit) : a;
}

static void pull_toward(const tp_troupe *troupe, uint32_t element, const tp_stride *stride, const tp_pass *pass,
                        tp_motion *motion) {
  const tp_member *member = &troupe->members.items[element];
  const tp_body *body = tp_troupe_body(troupe, element);
  const tp_twist *other = &motion->accelerations[pass->world->slots.items[member->body]];
  tp_pose from = goal(troupe, element, stride->from, 0);
  tp_twist pace = velocity_between(body, from, goal(troupe, element, stride->to, 1), 1 / (double)pass->seconds);
  tp_twist error = velocity_between(body, tp_body_pose(body), from, 1);
  tp_vec3 velocity = tp_sub(body->velocity, pace.linear), spin = tp_sub(body->spin, pace.angular), linear = {0},
          angular = {0};
  if (member->role == TP_STATUS_RETURNING) {
    // It also carries the body's weight, or the body would never quite arrive.
    linear = tp_sub(tp_spring_acceleration(return_hertz, pass->seconds, no_longer_than(error.linear, longest_pull),
                                           velocity, (tp_vec3){0}),
                    other->linear);
    angular =
        tp_sub(tp_spring_acceleration(return_hertz, pass->seconds, error.angular, spin, (tp_vec3){0}), other->angular);
  } else {
    const struct tp_follow *follow = &troupe->direction->follow;
    if (follow->position > 0)
      linear = tp_spring_acceleration((float)follow->position, pass->seconds, error.linear, velocity, other->linear);
    if (follow->rotation > 0)
      angular = tp_spring_acceleration((float)follow->rotation, pass->seconds, error.angular, spin, other->angular);
  }
  tp_motion_accelerate(motion, pass->world, member->body, linear, angular);
}

static bool follows(const tp_troupe *troupe) {
  return troupe->direction->follow.position > 0 || troupe->direction->follow.rotation > 0;
}

void tp_troupe_act(tp_object *object, const tp_pass *pass, tp_motion *motion) {
  const tp_troupe *troupe = (const tp_troupe *)object;
  if (!troupe->roles[TP_STATUS_RETURNING] && !(follows(troupe) && troupe->roles[TP_STATUS_SIMULATED])) return;
  tp_stride stride = tp_timeline_stride(object, object->stage->step);
  for (uint32_t i = 0; i < troupe->members.count; i++)
    if (tp_troupe_body(troupe, i)->kind == TP_BODY_DYNAMIC &&
        tp_world_is_awake(pass->world, troupe->members.items[i].body))
      pull_toward(troupe, i, &stride, pass, motion);
}

static void end_return_if_home(tp_troupe *troupe, uint32_t element, const tp_stride *stride) {
  tp_member *member = &troupe->members.items[element];
  if (member->returning < return_steps(troupe)) return;
  const tp_body *body = tp_troupe_body(troupe, element);
  tp_twist error = velocity_between(body, tp_body_pose(body), home(troupe, element, stride->to), 1);
  if (tp_length(tp_without_axes(error.linear, troupe->traits.locked_position)) > home_distance ||
      tp_length(tp_without_axes(error.angular, troupe->traits.locked_rotation)) > home_angle)
    return;
  member->displaced = false;
  tp_troupe_set_role(troupe, element, TP_STATUS_ANIMATED);
  tp_troupe_put(troupe, element, stride);
  tp_stage_raise(&troupe->object, TP_EVENT_RETURNED, element);
}

void tp_troupe_arrive(tp_object *object) {
  tp_troupe *troupe = (tp_troupe *)object;
  if ((!troupe->driving && !troupe->roles[TP_STATUS_RETURNING]) || !object->parameters->enabled) return;
  tp_stride stride = tp_timeline_last_stride(object);
  for (uint32_t i = 0; i < troupe->members.count; i++) {
    tp_member *member = &troupe->members.items[i];
    bool returns = member->role == TP_STATUS_RETURNING;
    member->returning += returns && member->returning < UINT32_MAX;
    if (tp_troupe_is_driven(troupe, i)) tp_body_set_pose(tp_troupe_body(troupe, i), goal(troupe, i, stride.to, 0));
    if (returns) end_return_if_home(troupe, i, &stride);
  }
}

bool tp_troupe_after_step(tp_object *object) {
  tp_troupe *troupe = (tp_troupe *)object;
  tp_troupe_watch_peaks(troupe);
  tp_troupe_fire_timer(troupe, false);
  return troupe->driving || troupe->roles[TP_STATUS_RETURNING] || follows(troupe);
}
