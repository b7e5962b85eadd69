#include "solver/core/trigonometry.h"
#include "solver/types/body_group/body_group.h"

// A physical return follows the interpolated way on a spring, which pulls no harder than at this distance.
static const float return_hertz = 8, longest_pull = 0.2f;
static const double home_distance = 0.01, home_angle = 0.02;

// The element's own place, when the timeline is at that pose.
static tp_pose home(const tp_body_group *body_group, uint32_t element, tp_pose timeline) {
  if (body_group->mount)
    return tp_pose_mul(tp_pose_mul(tp_object_element_pose(body_group->mount, body_group->mount_element), timeline),
                       body_group->offsets[element]);
  const tp_state *initial = &body_group->direction->initial_state;
  if (!initial->position.given && !initial->rotation.given) return tp_pose_mul(timeline, body_group->offsets[element]);
  tp_pose origin = tp_timeline_pose(&body_group->object, 0), pose = tp_pose_mul(origin, body_group->offsets[element]);
  if (initial->position.given) pose.position = ((const tp_dvec3 *)initial->position.items)[element];
  if (initial->rotation.given) pose.rotation = ((const tp_rotation *)initial->rotation.items)[element].quaternion;
  return body_group->object.animation ? tp_pose_mul(timeline, tp_pose_relative(origin, pose)) : pose;
}

static double return_steps(const tp_body_group *body_group) {
  return tp_dmax(1, (double)tp_context_step_at(body_group->object.scene, body_group->direction->transition.time));
}

// Where the element belongs, with its offset. `ahead` counts steps from now, for one that returns.
static tp_pose goal(const tp_body_group *body_group, uint32_t element, tp_pose timeline, int ahead) {
  const tp_group_element *entry = &body_group->elements.items[element];
  tp_pose pose = home(body_group, element, timeline);
  if (!entry->displaced || entry->role == TP_STATUS_SIMULATED) return pose;
  tp_pose offset = {tp_widen(entry->offset.position), tp_quat_widen(entry->offset.rotation)};
  if (entry->role != TP_STATUS_RETURNING) return tp_pose_mul(pose, offset);
  double done = tp_dclamp(((double)entry->returning + ahead) / return_steps(body_group), 0, 1),
         left = 1 - done * done * (3 - 2 * done);
  tp_dquat turn = tp_dquat_from_turn(tp_dscale(tp_dquat_turn(offset.rotation), left));
  return (tp_pose){tp_dadd_scaled(pose.position, offset.position, left), tp_dquat_mul(turn, pose.rotation)};
}

void tp_body_group_hold_offset(tp_body_group *body_group, uint32_t element) {
  tp_group_element *entry = &body_group->elements.items[element];
  tp_pose place =
      home(body_group, element, tp_timeline_pose(&body_group->object, tp_context_time(body_group->object.scene)));
  tp_pose pose = tp_body_pose(tp_body_group_body(body_group, element)), offset = tp_pose_relative(place, pose);
  if (entry->role == TP_STATUS_RETURNING)
    offset = (tp_pose){tp_dsub(pose.position, place.position),
                       tp_dquat_mul(pose.rotation, tp_dquat_inverse(place.rotation))};
  entry->offset = (tp_transform){tp_narrow(offset.position), tp_quat_narrow(offset.rotation)};
  entry->displaced = true;
}

bool tp_body_group_is_driven(const tp_body_group *body_group, uint32_t element) {
  tp_status role = body_group->elements.items[element].role;
  if (role == TP_STATUS_RETURNING) return tp_body_group_body(body_group, element)->kind != TP_BODY_DYNAMIC;
  return role == TP_STATUS_WAITING || role == TP_STATUS_ANIMATED || role == TP_STATUS_GHOST;
}

static tp_twist velocity_between(const tp_body *body, tp_pose from, tp_pose to, double rate) {
  tp_dvec3 way = tp_dsub(tp_pose_point(to, body->solid->center), tp_pose_point(from, body->solid->center));
  tp_dvec3 turn = tp_dquat_turn(tp_dquat_mul(to.rotation, tp_dquat_inverse(from.rotation)));
  // The product of a rotation and its inverse is not quite the identity.
  if (tp_ddot(turn, turn) < 1e-26) turn = (tp_dvec3){0};
  return (tp_twist){.linear = tp_narrow(tp_dscale(way, rate)), .angular = tp_narrow(tp_dscale(turn, rate))};
}

static void set_moving(tp_body_group *body_group, uint32_t element, tp_pose from, tp_pose to) {
  tp_body *body = tp_body_group_body(body_group, element);
  tp_twist velocity = velocity_between(body, from, to, body_group->object.scene->settings.step_rate);
  body->velocity = velocity.linear;
  body->spin = velocity.angular;
  tp_world_wake(tp_body_group_world(body_group), body_group->elements.items[element].body);
  body_group->driving = true;
}

void tp_body_group_put(tp_body_group *body_group, uint32_t element, const tp_stride *last_stride) {
  uint32_t id = body_group->elements.items[element].body;
  tp_pose now = body_group->object.scene->step ? last_stride->to : tp_timeline_pose(&body_group->object, 0);
  tp_body_set_pose(tp_body_group_body(body_group, element), goal(body_group, element, now, 0));
  tp_world_disturb(tp_body_group_world(body_group), id);
  if (last_stride->moves && tp_body_group_is_driven(body_group, element))
    set_moving(body_group, element, goal(body_group, element, last_stride->from, -1),
               goal(body_group, element, last_stride->to, 0));
  else
    tp_world_stop(tp_body_group_world(body_group), id);
}

// The velocity of the mount's point that lies at the body's centre.
static tp_twist mount_velocity(const tp_body_group *body_group, const tp_body *body) {
  const tp_object *mount = body_group->mount;
  double linear[3], angular[3] = {0};
  tp_object_read(mount, TP_CHANNEL_VELOCITY, body_group->mount_element, 1, linear);
  if (tp_object_has_channel(mount, TP_CHANNEL_ANGULAR_VELOCITY))
    tp_object_read(mount, TP_CHANNEL_ANGULAR_VELOCITY, body_group->mount_element, 1, angular);
  uint32_t id = tp_operations(mount)->body ? tp_operations(mount)->body(mount, body_group->mount_element) : TP_NONE;
  tp_dvec3 own_center =
      id == TP_NONE ? (tp_dvec3){0} : tp_world_body(tp_body_group_world(body_group), id)->solid->center;
  tp_dvec3 arm =
      tp_dsub(body->center, tp_pose_point(tp_object_element_pose(mount, body_group->mount_element), own_center));
  tp_dvec3 spin = {angular[0], angular[1], angular[2]};
  return (tp_twist){.linear = tp_narrow(tp_dadd((tp_dvec3){linear[0], linear[1], linear[2]}, tp_dcross(spin, arm))),
                    .angular = tp_narrow(spin)};
}

bool tp_body_group_follow_mount(tp_body_group *body_group, uint32_t element, const tp_stride *last_stride) {
  uint32_t id = body_group->elements.items[element].body;
  tp_body *body = tp_body_group_body(body_group, element);
  tp_pose before = tp_body_pose(body), from = goal(body_group, element, last_stride->from, 0),
          to = goal(body_group, element, last_stride->to, 0);
  tp_body_set_pose(body, body_group->object.scene->step ? to : from);
  tp_twist way = velocity_between(body, before, tp_body_pose(body), 1), carried = mount_velocity(body_group, body),
           own = velocity_between(body, from, to, body_group->object.scene->settings.step_rate);
  bool moved = tp_length(way.linear) + tp_length(way.angular) > 0;
  if (moved) tp_world_disturb(tp_body_group_world(body_group), id);
  body->velocity = tp_add(carried.linear, own.linear);
  body->spin = tp_add(carried.angular, own.angular);
  (tp_length(body->velocity) + tp_length(body->spin) > 0 ? tp_world_wake
                                                         : tp_world_stop)(tp_body_group_world(body_group), id);
  return moved;
}

static bool drives_any(const tp_body_group *body_group) {
  return body_group->roles[TP_STATUS_WAITING] || body_group->roles[TP_STATUS_ANIMATED] ||
         body_group->roles[TP_STATUS_GHOST] || body_group->roles[TP_STATUS_RETURNING];
}

// Driven elements get the velocity that takes them to their next place, so that they push with it.
void tp_body_group_before_step(tp_object *object, const tp_step_context *step) {
  tp_body_group *body_group = (tp_body_group *)object;
  bool was_driving = body_group->driving;
  body_group->driving = false;
  if (!drives_any(body_group) || !object->parameters->enabled) return;
  tp_stride stride = tp_timeline_stride(object, object->scene->step);
  if (!stride.moves && !stride.jumps && !was_driving && !body_group->roles[TP_STATUS_RETURNING]) return;
  for (uint32_t i = 0; i < body_group->elements.count; i++) {
    const tp_group_element *entry = &body_group->elements.items[i];
    if (entry->role == TP_STATUS_RETURNING && !tp_body_group_is_driven(body_group, i))
      tp_world_wake(step->world, entry->body);
    if (!tp_body_group_is_driven(body_group, i)) continue;
    tp_pose from = goal(body_group, i, stride.from, 0);
    if (stride.jumps) {
      tp_body_set_pose(tp_body_group_body(body_group, i), from);
      tp_world_disturb(step->world, entry->body);
    }
    if (stride.moves || entry->role == TP_STATUS_RETURNING)
      set_moving(body_group, i, from, goal(body_group, i, stride.to, 1));
    else
      tp_world_stop(step->world, entry->body);
  }
  tp_context_mark_moved(object);
}

static tp_vec3 no_longer_than(tp_vec3 a, float limit) {
  return tp_length(a) > limit ? tp_scale(tp_normalize(a), limit) : a;
}

static void pull_toward(const tp_body_group *body_group, uint32_t element, const tp_stride *stride,
                        const tp_step_context *step, tp_motion *motion) {
  const tp_group_element *entry = &body_group->elements.items[element];
  const tp_body *body = tp_body_group_body(body_group, element);
  const tp_twist *other = &motion->accelerations[step->world->slots.items[entry->body]];
  tp_pose from = goal(body_group, element, stride->from, 0);
  tp_twist pace = velocity_between(body, from, goal(body_group, element, stride->to, 1), 1 / (double)step->seconds);
  tp_twist error = velocity_between(body, tp_body_pose(body), from, 1);
  tp_vec3 velocity = tp_sub(body->velocity, pace.linear), spin = tp_sub(body->spin, pace.angular), linear = {0},
          angular = {0};
  if (entry->role == TP_STATUS_RETURNING) {
    // It also carries the body's weight, or the body would never quite arrive.
    linear = tp_sub(tp_spring_acceleration(return_hertz, step->seconds, no_longer_than(error.linear, longest_pull),
                                           velocity, (tp_vec3){0}),
                    other->linear);
    angular =
        tp_sub(tp_spring_acceleration(return_hertz, step->seconds, error.angular, spin, (tp_vec3){0}), other->angular);
  } else {
    const struct tp_follow *follow = &body_group->direction->follow;
    if (follow->position > 0)
      linear = tp_spring_acceleration((float)follow->position, step->seconds, error.linear, velocity, other->linear);
    if (follow->rotation > 0)
      angular = tp_spring_acceleration((float)follow->rotation, step->seconds, error.angular, spin, other->angular);
  }
  tp_motion_accelerate(motion, step->world, entry->body, linear, angular);
}

static bool follows(const tp_body_group *body_group) {
  return body_group->direction->follow.position > 0 || body_group->direction->follow.rotation > 0;
}

void tp_body_group_act(tp_object *object, const tp_step_context *step, tp_motion *motion) {
  const tp_body_group *body_group = (const tp_body_group *)object;
  if (!body_group->roles[TP_STATUS_RETURNING] && !(follows(body_group) && body_group->roles[TP_STATUS_SIMULATED]))
    return;
  tp_stride stride = tp_timeline_stride(object, object->scene->step);
  for (uint32_t i = 0; i < body_group->elements.count; i++)
    if (tp_body_group_body(body_group, i)->kind == TP_BODY_DYNAMIC &&
        tp_world_is_awake(step->world, body_group->elements.items[i].body))
      pull_toward(body_group, i, &stride, step, motion);
}

static void end_return_if_home(tp_body_group *body_group, uint32_t element, const tp_stride *stride) {
  tp_group_element *entry = &body_group->elements.items[element];
  if (entry->returning < return_steps(body_group)) return;
  const tp_body *body = tp_body_group_body(body_group, element);
  tp_twist error = velocity_between(body, tp_body_pose(body), home(body_group, element, stride->to), 1);
  if (tp_length(tp_without_axes(error.linear, body_group->properties.locked_position)) > home_distance ||
      tp_length(tp_without_axes(error.angular, body_group->properties.locked_rotation)) > home_angle)
    return;
  entry->displaced = false;
  tp_body_group_set_role(body_group, element, TP_STATUS_ANIMATED);
  tp_body_group_put(body_group, element, stride);
  tp_context_raise(&body_group->object, TP_EVENT_RETURNED, element);
}

void tp_body_group_arrive(tp_object *object) {
  tp_body_group *body_group = (tp_body_group *)object;
  if ((!body_group->driving && !body_group->roles[TP_STATUS_RETURNING]) || !object->parameters->enabled) return;
  tp_stride stride = tp_timeline_last_stride(object);
  for (uint32_t i = 0; i < body_group->elements.count; i++) {
    tp_group_element *entry = &body_group->elements.items[i];
    bool returns = entry->role == TP_STATUS_RETURNING;
    entry->returning += returns && entry->returning < UINT32_MAX;
    if (tp_body_group_is_driven(body_group, i))
      tp_body_set_pose(tp_body_group_body(body_group, i), goal(body_group, i, stride.to, 0));
    if (returns) end_return_if_home(body_group, i, &stride);
  }
}

bool tp_body_group_after_step(tp_object *object) {
  tp_body_group *body_group = (tp_body_group *)object;
  tp_body_group_watch_peaks(body_group);
  tp_body_group_fire_timer(body_group, false);
  return body_group->driving || body_group->roles[TP_STATUS_RETURNING] || follows(body_group);
}
