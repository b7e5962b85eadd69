#include "solver/types/body_group/body_group.h"

// An element leaves with the velocity that it has, unless the initial state or an initial velocity says otherwise.
static tp_vec3 leaving_velocity(const tp_troupe *troupe, uint32_t element, tp_vec3 present, tp_dvec3 initial,
                                const tp_list *stated) {
  const tp_direction *direction = troupe->direction;
  const tp_list *statuses = &direction->initial_state.status;
  int status = statuses->given ? ((const int *)statuses->items)[element] : TP_STATUS_SIMULATED;
  bool is_stated = stated->given && (status == TP_STATUS_SIMULATED || status == TP_STATUS_ASLEEP);
  if (is_stated && troupe->object.stage->step == 0) return tp_narrow(tp_placed_vector(stated, element));
  if (tp_given(initial.x))
    return direction->velocity_space == TP_SPACE_OBJECT
               ? tp_rotate(tp_troupe_body(troupe, element)->rotation, tp_narrow(initial))
               : tp_narrow(initial);
  return is_stated ? tp_add(present, tp_narrow(tp_placed_vector(stated, element))) : present;
}

// Returns whether the member was waiting.
static bool hand_over(tp_troupe *troupe, uint32_t element) {
  const tp_direction *direction = troupe->direction;
  if (troupe->members.items[element].role != TP_STATUS_WAITING || !troupe->object.parameters->enabled) return false;
  tp_body *body = tp_troupe_body(troupe, element);
  tp_vec3 velocity = leaving_velocity(troupe, element, body->velocity, direction->initial_velocity,
                                      &direction->initial_state.velocity);
  tp_vec3 spin = leaving_velocity(troupe, element, body->spin, direction->initial_angular_velocity,
                                  &direction->initial_state.angular_velocity);
  body->velocity = tp_without_axes(velocity, troupe->traits.locked_position);
  body->spin = tp_without_axes(spin, troupe->traits.locked_rotation);
  troupe->members.items[element].displaced = false;
  tp_troupe_set_role(troupe, element, TP_STATUS_SIMULATED);
  const tp_list *statuses = &direction->initial_state.status;
  if (troupe->object.stage->step == 0 && statuses->given && ((const int *)statuses->items)[element] == TP_STATUS_ASLEEP)
    body->rest_steps = TP_LONG_REST;
  return true;
}

void tp_troupe_trigger(tp_object *object, const tp_list *elements) {
  for (uint32_t i = 0; i < tp_chosen_count(elements, object->element_count); i++)
    if (hand_over((tp_troupe *)object, tp_chosen(elements, i)))
      tp_stage_raise(object, TP_EVENT_TRIGGER, tp_chosen(elements, i));
}

void tp_troupe_struck(tp_object *object, const tp_strike *strike) {
  tp_world *world = &object->stage->world;
  tp_event event = tp_world_event(world, TP_EVENT_TRIGGER, strike->body, strike->by);
  if (strike->by_object) {
    event.other = strike->by_object;
    event.other_element = (uint32_t)(strike->by_order % (1u << TP_ELEMENT_BITS));
  }
  event.has_impact = true;
  event.speed = strike->speed;
  event.point = strike->point;
  if (hand_over((tp_troupe *)object, event.element)) tp_world_raise(world, event);
}

void tp_troupe_fire_timer(tp_troupe *troupe, bool quietly) {
  tp_object *object = &troupe->object;
  if (troupe->direction->trigger != TP_TRIGGER_IMMEDIATELY || !troupe->roles[TP_STATUS_WAITING]) return;
  uint64_t due = tp_stage_step_at(object->stage, troupe->direction->trigger_time);
  if (due > object->stage->step) {
    tp_stage_set_alarm(object, due);
    return;
  }
  for (uint32_t i = 0; i < object->element_count; i++)
    if (hand_over(troupe, i) && !quietly) tp_stage_raise(object, TP_EVENT_TRIGGER, i);
}

void tp_troupe_watch_peaks(tp_troupe *troupe) {
  if (troupe->direction->trigger != TP_TRIGGER_VELOCITY_PEAK || !troupe->roles[TP_STATUS_WAITING] ||
      !troupe->object.parameters->enabled)
    return;
  for (uint32_t i = 0; i < troupe->members.count; i++) {
    tp_member *member = &troupe->members.items[i];
    tp_body *body = tp_troupe_body(troupe, i);
    if (member->role != TP_STATUS_WAITING || member->to_carrier ||
        !tp_peak_passed(&member->peak, body->velocity, body->spin))
      continue;
    body->velocity = member->peak.velocity;
    body->spin = member->peak.spin;
    hand_over(troupe, i);
    tp_stage_raise(&troupe->object, TP_EVENT_TRIGGER, i);
  }
}
