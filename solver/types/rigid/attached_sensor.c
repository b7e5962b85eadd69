#include "solver/types/rigid/attached_sensor.h"

#include "solver/core/tolerances/step.h"
#include "solver/core/trigonometry.h"
#include "solver/rigid/pairs.h"

enum { MOST_LEGS = 128 };

bool tp_attached_sensor_check_reference(const void *parameters, const tp_reference *reference,
                                        const tp_definition *target, tp_error *error) {
  (void)parameters;
  if (!(target->type->operations->channels >> TP_CHANNEL_POSITION & 1))
    return tp_invalid(error, "carried_by: \"%s\" is a %s, which has no elements", reference->object,
                      target->type->name);
  bool is_carried = target->type->table == &tp_rigid_table &&
                    ((const tp_rigid_parameters *)target->parameters)->carried_by.object != NULL;
  return !is_carried ||
         tp_invalid(error, "carried_by: \"%s\" is itself carried; name what carries it", reference->object);
}

void tp_attached_sensor_bind(tp_object *object) {
  tp_body_group *body_group = (tp_body_group *)object;
  const tp_reference *named = &((const tp_rigid_parameters *)object->parameters)->carried_by;
  if (!named->object && !body_group->stranded) return;
  const tp_object *mount = named->object ? tp_context_find(object->scene, named->object) : NULL;
  body_group->mount_element = named->element > 0 ? (uint32_t)named->element : 0;
  bool holds = mount && mount->parameters->enabled && body_group->mount_element < mount->element_count;
  body_group->mount = body_group->properties.mount = holds ? mount : NULL;
  body_group->stranded = named->object && !holds;
  for (uint32_t i = 0; i < body_group->elements.count; i++) {
    tp_body_group_renew_role(body_group, i);
    tp_world_disturb(tp_body_group_world(body_group), body_group->elements.items[i].body);
  }
  tp_attached_sensor_follow(body_group);
  tp_context_engage(object);
}

void tp_attached_sensor_unbind(tp_object *object) {
  tp_body_group *body_group = (tp_body_group *)object;
  body_group->mount = body_group->properties.mount = NULL;
}

void tp_attached_sensor_follow(tp_body_group *body_group) {
  if (!body_group->mount || !body_group->object.parameters->enabled) return;
  tp_stride stride = tp_timeline_last_stride(&body_group->object);
  for (uint32_t i = 0; i < body_group->elements.count; i++)
    if (tp_body_group_unit(body_group, i)->role == TP_STATUS_GHOST &&
        tp_body_group_follow_mount(body_group, i, &stride))
      tp_context_mark_moved(&body_group->object);
}

// The velocity of the axis about which a body turns: its own if it is free, that of what anchors it, or else that of
// the centre of mass which it shares with the bodies that are joined to it.
static tp_vec3 axis_velocity(const tp_world *world, uint32_t id) {
  const tp_body *body = tp_world_body(world, id), *anchor = NULL, *heaviest = NULL;
  uint32_t links = 0;
  TP_EACH_PAIR(world, id, pair) {
    if (!world->pairs.items[pair].links) continue;
    links += world->pairs.items[pair].links;
    const tp_body *other = tp_world_body(world, tp_pair_other(&world->pairs.items[pair], id));
    if (other->kind != TP_BODY_DYNAMIC) {
      if (!anchor || other->order < anchor->order) anchor = other;
    } else if (!heaviest || other->mass > heaviest->mass ||
               (other->mass == heaviest->mass && other->order < heaviest->order)) {
      heaviest = other;
    }
  }
  if (body->kind != TP_BODY_DYNAMIC || !body->joint_count) return body->velocity;
  if (anchor) return anchor->velocity;
  if (!heaviest || links < body->joint_count) return (tp_vec3){0};
  return tp_lerp(body->velocity, heaviest->velocity, heaviest->mass / (heaviest->mass + body->mass));
}

// The mount is taken to go on turning steadily about that axis.
static bool foresee_path(tp_body_group *body_group, uint32_t mount, const tp_step_context *step) {
  const tp_body *body = tp_world_body(step->world, mount);
  tp_frame_path *path = &body_group->path;
  uint32_t legs = 1 + (uint32_t)tp_min(tp_length(body->spin) * step->seconds / TP_PASS_ANGLE, MOST_LEGS - 1);
  if (legs == 1 || !TP_RESERVE(path->knots, legs + 1)) return false;
  tp_dvec3 spin = tp_widen(body->spin), velocity = tp_widen(body->velocity);
  tp_dvec3 around = tp_dsub(velocity, tp_widen(axis_velocity(step->world, mount)));
  tp_dvec3 to_axis = tp_dscale(tp_dcross(spin, around), 1 / tp_ddot(spin, spin));
  velocity = tp_dadd(velocity, tp_dcross(spin, to_axis));
  path->tick_seconds = (double)step->seconds / TP_STEP_TICKS;
  path->knots.count = legs + 1;
  for (uint32_t i = 0; i <= legs; i++) {
    uint32_t tick = (uint32_t)((uint64_t)TP_STEP_TICKS * i / legs);
    double seconds = tick * path->tick_seconds;
    path->knots.items[i] =
        (tp_knot){tp_dadd_scaled(tp_dadd(body->center, to_axis), velocity, seconds),
                  tp_dquat_from_turn(tp_dscale(spin, seconds)), body->spin, tick, .is_key = i % legs == 0};
  }
  return true;
}

void tp_attached_sensor_before_step(tp_body_group *body_group, const tp_step_context *step) {
  tp_attached_sensor_follow(body_group);
  const tp_object *mount = body_group->mount;
  if (!mount || !body_group->object.parameters->enabled || !tp_operations(mount)->body) return;
  uint32_t id = tp_operations(mount)->body(mount, body_group->mount_element);
  if (id == TP_NONE || !foresee_path(body_group, id, step)) return;
  body_group->properties.path = &body_group->path;
  for (uint32_t i = 0; i < body_group->elements.count; i++) {
    tp_body *body = tp_body_group_body(body_group, i);
    if (body->kind != TP_BODY_GHOST || !tp_world_is_awake(step->world, body_group->elements.items[i].body)) continue;
    tp_body_take_path(body, &body_group->path, false);
    step->world->has_paths |= body->on_path;
  }
}
