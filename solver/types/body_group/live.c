#include "solver/core/tolerances/direction.h"
#include "solver/types/body_group/body_group.h"

uint32_t tp_body_group_body_id(const tp_object *object, uint32_t element) {
  return tp_body_group_carrier((const tp_body_group *)object, element);
}

static tp_status status_of(const tp_body_group *body_group, uint32_t element) {
  const tp_unit *unit = tp_body_group_unit(body_group, element);
  if (!body_group->object.parameters->enabled || (unit->role == TP_STATUS_WAITING && body_group->director.emits))
    return TP_STATUS_DISABLED;
  return unit->role == TP_STATUS_SIMULATED &&
                 !tp_world_is_awake(tp_body_group_world(body_group), tp_body_group_carrier(body_group, element))
             ? TP_STATUS_ASLEEP
             : unit->role;
}

void tp_body_group_read_body(const tp_body_group *body_group, uint32_t element, const tp_body *body, tp_channel channel,
                             double *values) {
  bool enabled = status_of(body_group, element) != TP_STATUS_DISABLED;
  switch (channel) {
  case TP_CHANNEL_POSITION: *(tp_dvec3 *)values = tp_body_pose(body).position; break;
  case TP_CHANNEL_ROTATION: *(tp_dquat *)values = tp_quat_widen(body->rotation); break;
  case TP_CHANNEL_VELOCITY: *(tp_dvec3 *)values = enabled ? tp_widen(body->velocity) : (tp_dvec3){0}; break;
  case TP_CHANNEL_ANGULAR_VELOCITY: *(tp_dvec3 *)values = enabled ? tp_widen(body->spin) : (tp_dvec3){0}; break;
  case TP_CHANNEL_ENERGY:
    *values = enabled && !body->solid->concave ? tp_dmin(tp_body_energy(body), FLT_MAX) : 0;
    break;
  default: *values = status_of(body_group, element);
  }
}

void tp_body_group_read(const tp_object *object, tp_channel channel, uint32_t first, uint32_t count, double *values) {
  const tp_body_group *body_group = (const tp_body_group *)object;
  for (uint32_t i = first, width = tp_channel_width(channel); i < first + count; i++, values += width)
    tp_body_group_read_body(body_group, i, tp_body_group_body(body_group, i), channel, values);
}

void tp_body_group_trigger(tp_object *object, const tp_list *elements) {
  for (uint32_t i = 0; i < tp_chosen_count(elements, object->element_count); i++)
    tp_director_trigger(object, tp_chosen(elements, i), tp_chosen(elements, i));
}

void tp_body_group_on_impact(tp_object *object, const tp_impact *impact) {
  tp_world *world = &object->scene->world;
  tp_event event = tp_world_event(world, TP_EVENT_TRIGGER, impact->body, impact->by);
  if (impact->by_object) {
    event.other = impact->by_object;
    event.other_element = (uint32_t)(impact->by_order % (1u << TP_ELEMENT_BITS));
  }
  event.has_impact = true;
  event.speed = impact->speed;
  event.point = impact->point;
  if (tp_director_hand_over(object, event.element)) tp_world_raise(world, event);
}

void tp_body_group_place(tp_object *object, const tp_placement *placement) {
  tp_body_group *body_group = (tp_body_group *)object;
  uint32_t count = tp_chosen_count(&placement->elements, object->element_count);
  tp_pose group = tp_group_pose(object, &placement->elements);
  for (uint32_t i = 0; i < count; i++) {
    uint32_t element = tp_chosen(&placement->elements, i);
    tp_body *body = tp_body_group_body(body_group, element);
    if (placement->position.given || placement->rotation.given) {
      tp_body_set_pose(body, tp_placed_pose(placement, i, count, group, tp_body_pose(body)));
      body->dryness = 0;
      tp_director_placed(object, element);
    }
    if (tp_body_group_unit(body_group, element)->role == TP_STATUS_SIMULATED || body->kind == TP_BODY_DYNAMIC) {
      if (placement->velocity.given)
        body->velocity = tp_without_axes(tp_narrow(tp_placed_vector(&placement->velocity, i)),
                                         body_group->properties.locked_position);
      if (placement->angular_velocity.given)
        body->spin = tp_without_axes(tp_narrow(tp_placed_vector(&placement->angular_velocity, i)),
                                     body_group->properties.locked_rotation);
    }
    tp_world_disturb(tp_body_group_world(body_group), body_group->elements.items[element].body);
  }
}

// A push that no float could hold would show as infinity.
static void keep_finite(tp_vec3 *velocity) {
  const tp_vec3 most = {1e14f, 1e14f, 1e14f};
  *velocity = tp_lowest(tp_highest(*velocity, tp_neg(most)), most);
}

void tp_body_group_apply_impulse(tp_body_group *body_group, uint32_t element, tp_vec3 impulse,
                                 tp_vec3 angular_impulse) {
  tp_body *body = tp_body_group_body(body_group, element);
  if (body->kind != TP_BODY_DYNAMIC) return;
  tp_body_apply_impulse(body, impulse, angular_impulse);
  keep_finite(&body->velocity);
  keep_finite(&body->spin);
  tp_world_wake(tp_body_group_world(body_group), body_group->elements.items[element].body);
}

void tp_body_group_push(tp_object *object, const tp_push *push) {
  tp_body_group *body_group = (tp_body_group *)object;
  uint32_t count = tp_chosen_count(&push->elements, object->element_count);
  double total = 0;
  for (uint32_t i = 0; i < count; i++) {
    const tp_body *body = tp_body_group_body(body_group, tp_chosen(&push->elements, i));
    if (body->kind == TP_BODY_DYNAMIC) total += body->mass;
  }
  for (uint32_t i = 0; i < count; i++) {
    uint32_t element = tp_chosen(&push->elements, i);
    tp_body *body = tp_body_group_body(body_group, element);
    if (body->kind != TP_BODY_DYNAMIC) continue;
    tp_dvec3 angular = push->angular_impulse;
    if (tp_given(push->point.x))
      angular = tp_dadd(angular, tp_dcross(tp_dsub(push->point, body->center), push->impulse));
    tp_body_group_apply_impulse(body_group, element, tp_narrow(tp_dscale(push->impulse, body->mass / total)),
                                tp_narrow(tp_dscale(angular, body->mass / total)));
  }
}

// The impulse at `arm` that changes the velocity there by `change`, by Cramer's rule.
static tp_vec3 impulse_for(const tp_body *body, tp_mat3 inverse_inertia, tp_vec3 arm, tp_vec3 change) {
  tp_vec3 columns[3];
  for (int i = 0; i < 3; i++) {
    tp_vec3 axis = {i == 0, i == 1, i == 2};
    columns[i] = tp_add_scaled(axis, tp_cross(tp_mat3_apply(inverse_inertia, tp_cross(arm, axis)), arm), body->mass);
  }
  tp_mat3 adjugate = {tp_cross(columns[1], columns[2]), tp_cross(columns[2], columns[0]),
                      tp_cross(columns[0], columns[1])};
  return tp_scale(tp_mat3_apply_transposed(adjugate, change), body->mass / tp_dot(columns[0], adjugate.x));
}

// One clone has to bring all the others along. A spring that strong could not be held for a step, so a drag that is
// sized for them all takes it toward the target, at the pace at which a soft body's point goes.
static void lead(const tp_object *object, uint32_t id, tp_vec3 error, const tp_step_context *step, tp_motion *motion) {
  float rate = (float)(TP_PI * TP_GRAB_HERTZ), drag = 4 * rate * (float)((const tp_body_group *)object)->elements.count;
  tp_motion_add_drags(motion, step->world->slots.items[id], drag, 0);
  tp_motion_accelerate(motion, step->world, id, tp_scale(error, drag * rate / (1 + rate * step->seconds)),
                       (tp_vec3){0});
}

void tp_body_group_pull(tp_object *object, const tp_grab *grab, const tp_step_context *step, tp_motion *motion) {
  uint32_t id = tp_body_group_body_id(object, grab->element);
  const tp_body *body = tp_world_body(step->world, id);
  if (body->kind != TP_BODY_DYNAMIC) return;
  tp_dvec3 point = tp_pose_point(tp_body_pose(body), grab->point);
  tp_vec3 arm = tp_narrow(tp_dsub(point, body->center)), error = tp_narrow(tp_dsub(grab->target, point));
  error = tp_grab_reach(error, tp_body_size(body));
  if (((const tp_body_group *)object)->one_body) {
    lead(object, id, error, step, motion);
    return;
  }
  tp_sampled_spring spring = tp_director_spring(object, TP_GRAB_HERTZ);
  tp_vec3 other = motion->accelerations[step->world->slots.items[id]].linear;
  tp_mat3 inverse_inertia = tp_body_inverse_inertia(body);
  tp_vec3 force = impulse_for(body, inverse_inertia, arm,
                              tp_spring_acceleration(&spring, error, tp_body_velocity_at(body, arm), other));
  tp_vec3 angular = tp_add_scaled(tp_mat3_apply(inverse_inertia, tp_cross(arm, force)), body->spin,
                                  -tp_min(TP_GRAB_SPIN_DAMPING, 0.5f / step->seconds));
  tp_motion_accelerate(motion, step->world, id, tp_scale(force, 1 / body->mass), angular);
}
