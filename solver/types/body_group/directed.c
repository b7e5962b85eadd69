#include "solver/core/trigonometry.h"
#include "solver/rigid/pairs.h"
#include "solver/types/body_group/body_group.h"

static tp_body_kind kind_for(const tp_body_group *body_group, tp_status role) {
  const tp_direction *direction = body_group->director.direction;
  if (!body_group->object.parameters->enabled || body_group->stranded) return TP_BODY_ABSENT;
  switch (role) {
  case TP_STATUS_WAITING:
    if (body_group->director.emits) return TP_BODY_ABSENT;
    return direction->trigger == TP_TRIGGER_COLLISION ? TP_BODY_ARMED : TP_BODY_DRIVEN;
  case TP_STATUS_SIMULATED: return TP_BODY_DYNAMIC;
  case TP_STATUS_ANIMATED: return TP_BODY_DRIVEN;
  case TP_STATUS_STATIC: return TP_BODY_STATIC;
  case TP_STATUS_GHOST: return TP_BODY_GHOST;
  case TP_STATUS_RETURNING: {
    bool physical = direction->transition.physical && !tp_body_group_body(body_group, 0)->solid->concave;
    return physical ? TP_BODY_DYNAMIC : TP_BODY_ABSENT;
  }
  default: return TP_BODY_ABSENT;
  }
}

static void take_role(tp_object *object, uint32_t element, tp_status was) {
  tp_body_group *body_group = (tp_body_group *)object;
  const tp_group_element *entry = &body_group->elements.items[element];
  tp_status role = tp_body_group_unit(body_group, element)->role;
  tp_world_set_kind(&object->scene->world, entry->body,
                    entry->to_carrier ? TP_BODY_ABSENT : kind_for(body_group, role));
  if (role == TP_STATUS_STATIC && was != role) tp_world_stop(&object->scene->world, entry->body);
}

// The element's own place, when the timeline is at that pose.
static tp_pose home(const tp_body_group *body_group, uint32_t element, tp_pose timeline) {
  if (body_group->mount)
    return tp_pose_mul(tp_pose_mul(tp_object_element_pose(body_group->mount, body_group->mount_element), timeline),
                       body_group->offsets[element]);
  return tp_start_home(&body_group->director.start, element, body_group->offsets[element], timeline);
}

// Where the element belongs, with its offset. `ahead` counts steps from now, for one that returns.
static tp_pose goal(const tp_body_group *body_group, uint32_t element, tp_pose timeline, int ahead) {
  const tp_unit *unit = tp_body_group_unit(body_group, element);
  tp_pose pose = home(body_group, element, timeline);
  if (!unit->displaced || unit->role == TP_STATUS_SIMULATED) return pose;
  const tp_transform *held = &body_group->elements.items[element].offset;
  tp_pose offset = {tp_widen(held->position), tp_quat_widen(held->rotation)};
  if (unit->role != TP_STATUS_RETURNING) return tp_pose_mul(pose, offset);
  double share = tp_director_offset_share(&body_group->object, element, ahead);
  tp_dquat turn = tp_dquat_from_turn(tp_dscale(tp_dquat_turn(offset.rotation), share));
  return (tp_pose){tp_dadd_scaled(pose.position, offset.position, share), tp_dquat_mul(turn, pose.rotation)};
}

static void hold_offset(tp_object *object, uint32_t element) {
  tp_body_group *body_group = (tp_body_group *)object;
  tp_pose place = home(body_group, element, tp_timeline_pose(object, tp_context_time(object->scene)));
  tp_pose pose = tp_body_pose(tp_body_group_body(body_group, element)), offset = tp_pose_relative(place, pose);
  if (tp_body_group_unit(body_group, element)->role == TP_STATUS_RETURNING)
    offset = (tp_pose){tp_dsub(pose.position, place.position),
                       tp_dquat_mul(pose.rotation, tp_dquat_inverse(place.rotation))};
  body_group->elements.items[element].offset =
      (tp_transform){tp_narrow(offset.position), tp_quat_narrow(offset.rotation)};
}

bool tp_body_group_is_driven(const tp_body_group *body_group, uint32_t element) {
  tp_status role = tp_body_group_unit(body_group, element)->role;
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

// The mean velocity of the element's goal over the stride that starts so many steps from now.
static tp_twist goal_velocity(const tp_body_group *body_group, uint32_t element, const tp_stride *stride, int ahead) {
  double rate = body_group->object.scene->settings.step_rate;
  tp_twist velocity =
      velocity_between(tp_body_group_body(body_group, element), goal(body_group, element, stride->from, ahead),
                       goal(body_group, element, stride->to, ahead + 1), rate);
  tp_dvec3 winding = stride->winding;
  if (body_group->mount)
    winding = tp_drotate(tp_object_element_pose(body_group->mount, body_group->mount_element).rotation, winding);
  velocity.angular = tp_add(velocity.angular, tp_narrow(tp_dscale(winding, rate)));
  return velocity;
}

// The velocity that the timeline gives the element between steps.
static tp_twist present_velocity(const tp_body_group *body_group, uint32_t element, const tp_stride *last_stride) {
  if (last_stride->leg_count <= 1 || tp_body_group_unit(body_group, element)->role == TP_STATUS_RETURNING)
    return goal_velocity(body_group, element, last_stride, -1);
  const tp_leg *leg = tp_present_leg(&body_group->object, last_stride);
  return velocity_between(tp_body_group_body(body_group, element), goal(body_group, element, leg->from, 0),
                          goal(body_group, element, leg->to, 0), leg->rate);
}

static void set_moving(tp_body_group *body_group, uint32_t element, tp_twist velocity) {
  tp_body *body = tp_body_group_body(body_group, element);
  body->velocity = velocity.linear;
  body->spin = velocity.angular;
  tp_world_wake(tp_body_group_world(body_group), body_group->elements.items[element].body);
  body_group->driving = true;
}

static void put(tp_object *object, uint32_t element, const tp_stride *last_stride) {
  tp_body_group *body_group = (tp_body_group *)object;
  uint32_t id = body_group->elements.items[element].body;
  tp_pose now = object->scene->step ? last_stride->to : tp_timeline_pose(object, 0);
  tp_body_set_pose(tp_body_group_body(body_group, element), goal(body_group, element, now, 0));
  tp_world_disturb(&object->scene->world, id);
  if (last_stride->moves && tp_body_group_is_driven(body_group, element))
    set_moving(body_group, element, present_velocity(body_group, element, last_stride));
  else
    tp_world_stop(&object->scene->world, id);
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
           own = present_velocity(body_group, element, last_stride);
  bool moved = tp_length(way.linear) + tp_length(way.angular) > 0;
  if (moved) tp_world_disturb(tp_body_group_world(body_group), id);
  body->velocity = tp_add(carried.linear, own.linear);
  body->spin = tp_add(carried.angular, own.angular);
  if (tp_length(body->velocity) + tp_length(body->spin) > 0)
    tp_world_wake(tp_body_group_world(body_group), id);
  else
    tp_world_stop(tp_body_group_world(body_group), id);
  return moved;
}

// A piece of a cluster has none of its own, as it goes with its carrier.
static tp_pace pace(const tp_object *object, uint32_t element) {
  const tp_body_group *body_group = (const tp_body_group *)object;
  const tp_body *body = tp_body_group_body(body_group, element);
  return body_group->elements.items[element].to_carrier ? (tp_pace){0} : (tp_pace){body->velocity, body->spin};
}

static tp_quat rotation(const tp_object *object, uint32_t element) {
  return tp_body_group_body((const tp_body_group *)object, element)->rotation;
}

// It is found once for all the elements that are handed over together.
static tp_dvec3 middle_of(tp_body_group *body_group) {
  uint64_t stamp = body_group->object.scene->counter + 1;
  if (body_group->middle_stamp == stamp) return body_group->middle;
  tp_dvec3 sum = {0};
  for (uint32_t i = 0; i < body_group->elements.count; i++)
    sum = tp_dadd(sum, tp_body_group_body(body_group, i)->center);
  body_group->middle_stamp = stamp;
  return body_group->middle = tp_dscale(sum, 1.0 / body_group->elements.count);
}

static void launch(tp_object *object, uint32_t element, tp_pace leaving) {
  tp_body_group *body_group = (tp_body_group *)object;
  tp_body *body = tp_body_group_body(body_group, element);
  if (body_group->one_body && tp_given(body_group->director.direction->initial_angular_velocity.x))
    leaving.velocity =
        tp_add(leaving.velocity, tp_cross(leaving.spin, tp_narrow(tp_dsub(body->center, middle_of(body_group)))));
  leaving = tp_director_stated_pace(object, element, leaving);
  body->velocity = tp_without_axes(leaving.velocity, body_group->properties.locked_position);
  body->spin = tp_without_axes(leaving.spin, body_group->properties.locked_rotation);
  if (tp_director_starts_asleep(object, element)) body->rest_steps = TP_LONG_REST;
}

static void plan(tp_object *object) {
  tp_body_group *body_group = (tp_body_group *)object;
  body_group->properties.path = &body_group->path;
  body_group->path.knots.count = 0;
}

// The path is made for the first element that needs it.
static void take_path(tp_body_group *body_group, uint32_t id, const tp_stride *stride) {
  tp_world *world = tp_body_group_world(body_group);
  // The first step has yet to find its contacts.
  bool bears = !stride->step || tp_body_has_contact(world, id);
  if (stride->leg_count <= 1 && !bears) return;
  if (!body_group->path.knots.count && !tp_timeline_path(&body_group->object, stride, &body_group->path)) {
    world->out_of_memory = true;
    return;
  }
  tp_body *body = tp_world_body(world, id);
  tp_body_take_path(body, &body_group->path, bears);
  world->has_paths |= body->on_path;
}

static void drive(tp_object *object, uint32_t element, const tp_stride *stride) {
  tp_body_group *body_group = (tp_body_group *)object;
  tp_world *world = &object->scene->world;
  uint32_t id = body_group->elements.items[element].body;
  bool returns = tp_body_group_unit(body_group, element)->role == TP_STATUS_RETURNING;
  if (!tp_body_group_is_driven(body_group, element)) {
    if (returns) tp_world_wake(world, id);
    return;
  }
  tp_body *body = tp_world_body(world, id);
  if (stride->jumps) {
    tp_body_set_pose(body, goal(body_group, element, stride->from, 0));
    tp_world_disturb(world, id);
  }
  if (stride->moves || returns)
    set_moving(body_group, element, goal_velocity(body_group, element, stride, 0));
  else
    tp_world_stop(world, id);
  if (stride->moves && !body_group->mount && tp_world_is_awake(world, id)) take_path(body_group, id, stride);
}

static void arrive(tp_object *object, uint32_t element, const tp_stride *stride) {
  tp_body_group *body_group = (tp_body_group *)object;
  if (!tp_body_group_is_driven(body_group, element)) return;
  tp_body *body = tp_body_group_body(body_group, element);
  tp_body_set_pose(body, goal(body_group, element, stride->to, 0));
  if (!stride->moves || stride->leg_count <= 1) return;
  tp_twist velocity = present_velocity(body_group, element, stride);
  body->velocity = velocity.linear;
  body->spin = velocity.angular;
}

// The return takes the place of the body's weight, forces and damping, and of its precession, I ω' = -ω × I ω.
static void lead_home(const tp_body_group *body_group, uint32_t element, const tp_twist *error,
                      const tp_steering *steering) {
  const tp_body *body = tp_body_group_body(body_group, element);
  tp_vec3 velocities[3], spins[3];
  for (int i = 0; i < 3; i++) {
    tp_twist velocity = goal_velocity(body_group, element, &steering->strides[i], i - 1);
    velocities[i] = velocity.linear;
    spins[i] = velocity.angular;
  }
  const tp_sampled_spring *spring = &steering->returning;
  tp_vec3 linear =
      tp_tracking_acceleration(spring, tp_return_reach(error->linear, tp_body_size(body)), body->velocity, velocities);
  tp_vec3 angular = tp_tracking_acceleration(spring, error->angular, body->spin, spins);
  if (!body_group->properties.locked_rotation) {
    tp_vec3 torque = tp_cross(spins[1], tp_mat3_apply(tp_body_inertia(body), spins[1]));
    angular = tp_add(angular, tp_mat3_apply(tp_body_inverse_inertia(body), torque));
  }
  uint32_t id = body_group->elements.items[element].body, slot = steering->step->world->slots.items[id];
  steering->motion->accelerations[slot] = (tp_twist){0};
  steering->motion->drags[slot] = (tp_twist){0};
  tp_motion_accelerate(steering->motion, steering->step->world, id, linear, angular);
}

static void follow(const tp_body_group *body_group, uint32_t element, const tp_twist *error,
                   const tp_steering *steering) {
  const tp_body *body = tp_body_group_body(body_group, element);
  uint32_t id = body_group->elements.items[element].body;
  const tp_twist *other = &steering->motion->accelerations[steering->step->world->slots.items[id]];
  tp_twist wanted = goal_velocity(body_group, element, &steering->strides[1], 0);
  tp_motion_accelerate(
      steering->motion, steering->step->world, id,
      tp_spring_acceleration(&steering->position, error->linear, tp_sub(body->velocity, wanted.linear), other->linear),
      tp_spring_acceleration(&steering->rotation, error->angular, tp_sub(body->spin, wanted.angular), other->angular));
}

static void steer(tp_object *object, uint32_t element, const tp_steering *steering) {
  tp_body_group *body_group = (tp_body_group *)object;
  const tp_body *body = tp_body_group_body(body_group, element);
  body_group->properties.held_linear = tp_spring_held_share(&steering->position);
  body_group->properties.held_angular = tp_spring_held_share(&steering->rotation);
  steering->step->world->holds_loads = true;
  if (body->kind != TP_BODY_DYNAMIC ||
      !tp_world_is_awake(steering->step->world, body_group->elements.items[element].body))
    return;
  tp_twist error =
      velocity_between(body, tp_body_pose(body), goal(body_group, element, steering->strides[1].from, 0), 1);
  if (tp_body_group_unit(body_group, element)->role == TP_STATUS_RETURNING)
    lead_home(body_group, element, &error, steering);
  else
    follow(body_group, element, &error, steering);
}

static bool is_home(const tp_object *object, uint32_t element, const tp_stride *last_stride) {
  const tp_body_group *body_group = (const tp_body_group *)object;
  if (tp_body_group_is_driven(body_group, element)) return true;
  const tp_body *body = tp_body_group_body(body_group, element);
  tp_pose place = home(body_group, element, last_stride->to);
  tp_twist error = velocity_between(body, tp_body_pose(body), place, 1);
  tp_twist travel = velocity_between(body, home(body_group, element, last_stride->from), place, 1);
  return tp_return_is_near(tp_length(tp_without_axes(error.linear, body_group->properties.locked_position)),
                           tp_length(travel.linear), tp_body_size(body)) &&
         tp_return_is_aligned(tp_length(tp_without_axes(error.angular, body_group->properties.locked_rotation)),
                              tp_length(travel.angular));
}

static void take_up_return(tp_object *object, uint32_t element, const tp_state *state, const tp_stride *last_stride) {
  tp_body_group *body_group = (tp_body_group *)object;
  if (!tp_body_group_is_driven(body_group, element) || !state->angular_velocity.given) return;
  const tp_body *body = tp_body_group_body(body_group, element);
  tp_dvec3 velocity = ((const tp_dvec3 *)state->velocity.items)[element];
  tp_dvec3 spin = ((const tp_dvec3 *)state->angular_velocity.items)[element];
  double seconds = 1 / object->scene->settings.step_rate, size = tp_body_size(body);
  tp_dvec3 back = tp_dadd_scaled(last_stride->winding, spin, -seconds);
  tp_dquat rotation = tp_dquat_mul(tp_dquat_from_turn(back), tp_body_pose(body).rotation);
  tp_dvec3 position =
      tp_dsub(tp_dadd_scaled(body->center, velocity, -seconds), tp_drotate(rotation, body->solid->center));
  tp_pose place = home(body_group, element, last_stride->from);
  tp_transform *held = &body_group->elements.items[element].offset;
  tp_dvec3 way = tp_widen(held->position), turn = tp_dquat_turn(tp_quat_widen(held->rotation));
  tp_dvec3 last_turn = tp_dquat_turn(tp_dquat_mul(rotation, tp_dquat_inverse(place.rotation)));
  double now = tp_ddot(way, way) + size * size * tp_ddot(turn, turn);
  double before = tp_ddot(tp_dsub(position, place.position), way) + size * size * tp_ddot(last_turn, turn);
  double share = tp_director_find_progress(object, element, now > 0 ? before / now : 1);
  // No return starts more than half a turn from home, so this one had not yet set out.
  if (!(share > 0) || tp_dlength(turn) > TP_PI * share) share = tp_director_find_progress(object, element, 1);
  *held = (tp_transform){tp_narrow(tp_dscale(way, 1 / share)),
                         tp_quat_narrow(tp_dquat_from_turn(tp_dscale(turn, 1 / share)))};
  set_moving(body_group, element, (tp_twist){.linear = tp_narrow(velocity), .angular = tp_narrow(spin)});
}

const tp_director_hooks tp_body_group_hooks = {.take_role = take_role,
                                               .hold_offset = hold_offset,
                                               .put = put,
                                               .pace = pace,
                                               .rotation = rotation,
                                               .launch = launch,
                                               .plan = plan,
                                               .drive = drive,
                                               .arrive = arrive,
                                               .steer = steer,
                                               .is_home = is_home,
                                               .take_up_return = take_up_return};
