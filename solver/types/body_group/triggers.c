#include "solver/types/body_group/body_group.h"

// An element leaves with the velocity that it has, unless the initial state or an initial velocity says otherwise.
static tp_vec3 leaving_velocity(const tp_body_group *body_group, uint32_t element, tp_vec3 present, tp_dvec3 initial,
                                const tp_list *stated) {
  const tp_direction *direction = body_group->direction;
  const tp_list *statuses = &direction->initial_state.status;
  int status = statuses->given ? ((const int *)statuses->items)[element] : TP_STATUS_SIMULATED;
  bool is_stated = stated->given && (status == TP_STATUS_SIMULATED || status == TP_STATUS_ASLEEP);
  if (is_stated && body_group->object.scene->step == 0) return tp_narrow(tp_placed_vector(stated, element));
  if (tp_given(initial.x))
    return direction->velocity_space == TP_SPACE_OBJECT
               ? tp_rotate(tp_body_group_body(body_group, element)->rotation, tp_narrow(initial))
               : tp_narrow(initial);
  return is_stated ? tp_add(present, tp_narrow(tp_placed_vector(stated, element))) : present;
}

// Returns whether the element was waiting.
static bool hand_over(tp_body_group *body_group, uint32_t element) {
  const tp_direction *direction = body_group->direction;
  if (body_group->elements.items[element].role != TP_STATUS_WAITING || !body_group->object.parameters->enabled)
    return false;
  tp_body *body = tp_body_group_body(body_group, element);
  tp_vec3 velocity = leaving_velocity(body_group, element, body->velocity, direction->initial_velocity,
                                      &direction->initial_state.velocity);
  tp_vec3 spin = leaving_velocity(body_group, element, body->spin, direction->initial_angular_velocity,
                                  &direction->initial_state.angular_velocity);
  body->velocity = tp_without_axes(velocity, body_group->properties.locked_position);
  body->spin = tp_without_axes(spin, body_group->properties.locked_rotation);
  body_group->elements.items[element].displaced = false;
  tp_body_group_set_role(body_group, element, TP_STATUS_SIMULATED);
  const tp_list *statuses = &direction->initial_state.status;
  if (body_group->object.scene->step == 0 && statuses->given &&
      ((const int *)statuses->items)[element] == TP_STATUS_ASLEEP)
    body->rest_steps = TP_LONG_REST;
  return true;
}

void tp_body_group_trigger(tp_object *object, const tp_list *elements) {
  for (uint32_t i = 0; i < tp_chosen_count(elements, object->element_count); i++)
    if (hand_over((tp_body_group *)object, tp_chosen(elements, i)))
      tp_context_raise(object, TP_EVENT_TRIGGER, tp_chosen(elements, i));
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
  if (hand_over((tp_body_group *)object, event.element)) tp_world_raise(world, event);
}

void tp_body_group_fire_timer(tp_body_group *body_group, bool quietly) {
  tp_object *object = &body_group->object;
  if (body_group->direction->trigger != TP_TRIGGER_IMMEDIATELY || !body_group->roles[TP_STATUS_WAITING]) return;
  uint64_t due = tp_context_step_at(object->scene, body_group->direction->trigger_time);
  if (due > object->scene->step) {
    tp_context_set_alarm(object, due);
    return;
  }
  for (uint32_t i = 0; i < object->element_count; i++)
    if (hand_over(body_group, i) && !quietly) tp_context_raise(object, TP_EVENT_TRIGGER, i);
}

void tp_body_group_watch_peaks(tp_body_group *body_group) {
  if (body_group->direction->trigger != TP_TRIGGER_VELOCITY_PEAK || !body_group->roles[TP_STATUS_WAITING] ||
      !body_group->object.parameters->enabled)
    return;
  for (uint32_t i = 0; i < body_group->elements.count; i++) {
    tp_group_element *entry = &body_group->elements.items[i];
    tp_body *body = tp_body_group_body(body_group, i);
    if (entry->role != TP_STATUS_WAITING || entry->to_carrier ||
        !tp_peak_passed(&entry->peak, body->velocity, body->spin))
      continue;
    body->velocity = entry->peak.velocity;
    body->spin = entry->peak.spin;
    hand_over(body_group, i);
    tp_context_raise(&body_group->object, TP_EVENT_TRIGGER, i);
  }
}
