#include "solver/points/system/contact_demand.h"

#include "solver/core/tolerances/points.h"

static float air_rate(const tp_point_set *set, tp_feature feature) {
  if (!set->air_drags) return 0;
  const tp_air_drag *drag = &set->air_drags[feature.corners[0]];
  return (drag->xx + drag->yy + drag->zz) / TP_RESTING_AIR_LOSS;
}

static float shot_rate(const tp_body_contact *contact, const tp_world *world) {
  const tp_body *body = tp_world_body(world, contact->body);
  if (body->kind != TP_BODY_DYNAMIC) return 0;
  float speed = tp_length(tp_sub(body->velocity, contact->set->velocities[contact->feature.corners[0]]));
  return speed / (TP_SHOT_TRAVEL * (contact->set->radius + body->solid->collider.outer_radius));
}

void tp_demand_for_contacts(const tp_points *points, tp_point_set *set, const tp_step_context *step) {
  if (!set->skin.triangle_count) return;
  tp_demand *demand = &set->demand;
  float air = 0;
  for (uint32_t i = 0; i < set->body_contacts.count; i++) {
    const tp_body_contact *contact = &points->body_contacts.found.items[set->body_contacts.first + i];
    demand->shot = tp_max(demand->shot, shot_rate(contact, step->world));
    if (contact->touches) air = tp_max(air, air_rate(set, contact->feature));
  }
  for (uint32_t i = 0; i < set->skin_contacts.count; i++) {
    const tp_skin_contact *contact = &points->skin_contacts.found.items[set->skin_contacts.first + i];
    if (contact->touches)
      air = tp_max(air, tp_max(air_rate(contact->pair.a.set, contact->pair.a.feature),
                               air_rate(contact->pair.b.set, contact->pair.b.feature)));
  }
  air = tp_min(air, tp_affordable_rate(demand->work, TP_POINT_BUDGET / 4, step));
  float shot = tp_min(demand->shot, tp_affordable_rate(demand->work, TP_POINT_GREAT_BUDGET, step));

  demand->rate = tp_max(demand->rate, tp_max(air, shot));
}
