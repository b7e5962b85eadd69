#include "solver/rigid/held_loads.h"

bool tp_held_loads_list(tp_indices *slots, const tp_step_context *step) {
  slots->count = 0;
  for (uint32_t slot = 1; step->world->holds_loads && step->contact_count && slot <= step->moving_count; slot++) {
    const tp_body *body = tp_world_body(step->world, step->bodies[slot - 1]);
    bool holds = body->kind == TP_BODY_DYNAMIC && body->properties->held_linear + body->properties->held_angular > 0;
    if (holds && body->colors && !TP_PUSH(*slots, slot)) return false;
  }
  return true;
}

static void hold(tp_vec3 *velocity, tp_vec3 *unconstrained, float share) {
  tp_vec3 change = tp_scale(tp_sub(*unconstrained, *velocity), share);
  *velocity = tp_add(*velocity, change);
  *unconstrained = tp_add(*unconstrained, change);
}

void tp_held_loads_apply(const tp_indices *slots, const tp_step_context *step, tp_motion *motion) {
  for (const uint32_t *slot = slots->items; slot < slots->items + slots->count; slot++) {
    const tp_body_properties *properties = tp_world_body(step->world, step->bodies[*slot - 1])->properties;
    hold(&motion->velocities[*slot].linear, &motion->unconstrained[*slot].linear, properties->held_linear);
    hold(&motion->velocities[*slot].angular, &motion->unconstrained[*slot].angular, properties->held_angular);
  }
}
