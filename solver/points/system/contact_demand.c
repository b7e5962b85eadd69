#include "solver/points/system/contact_demand.h"

#include "solver/core/tolerances/points.h"

static float air_rate(const tp_point_set *set, tp_feature feature) {
  if (!set->air_drags) return 0;
  const tp_air_drag *drag = &set->air_drags[feature.corners[0]];
  return (drag->xx + drag->yy + drag->zz) / TP_RESTING_AIR_LOSS;
}

// A long, thin body cuts through a face as a small one does. A mesh that deforms is not followed so.
static float shot_rate(const tp_body_contact *contact, const tp_world *world) {
  const tp_body *body = tp_world_body(world, contact->body);
  const tp_point_set *set = contact->set;
  const uint32_t *corners = contact->feature.corners;
  if (body->kind != TP_BODY_DYNAMIC && (!contact->touches || body->solid->endless || body->properties->deformation))
    return 0;
  tp_vec3 velocity = tp_body_velocity_at(body, tp_rotate(body->rotation, contact->local_point));
  float size = body->solid->collider.outer_radius;
  if (contact->feature.count > 1 && contact->touches) {
    float width = tp_length(tp_sub(set->rows[corners[1]].at, set->rows[corners[0]].at));
    size = tp_min(size, tp_max(body->solid->collider.inner_radius, width));
  }
  return tp_length(tp_sub(velocity, set->velocities[corners[0]])) / (TP_SHOT_TRAVEL * (set->radius + size));
}

// Of a side that is an edge or a face of the set.
static float stretch_of(const tp_point_set *set, const tp_skin_side *side) {
  const uint32_t *ends = side->feature.corners;
  if (side->set != set || side->feature.count < 2) return 0;
  return tp_length(tp_sub(set->rows[ends[1]].at, set->rows[ends[0]].at)) -
         (float)tp_dlength(tp_dsub(set->shape[ends[1]], set->shape[ends[0]]));
}

// In a division that is just stable, a spring moves its point by a good part of its stretch. Where taut cloth presses
// on a skin, that must stay within their thickness. This is by how much the divisions must be shorter.
static float wringing_of(const tp_skin_contact *contact, const tp_point_set *set) {
  if (set->skin.closed || !(contact->touches || contact->pair.a.set == contact->pair.b.set)) return 1;
  float stretch = tp_max(stretch_of(set, &contact->pair.a), stretch_of(set, &contact->pair.b));
  float most = TP_WRINGING_STRETCH * (contact->pair.a.set->radius + contact->pair.b.set->radius);
  return stretch > most ? tp_min(sqrtf(stretch / most), TP_MOST_WRINGING) : 1;
}

void tp_demand_for_contacts(const tp_points *points, tp_point_set *set, const tp_step_context *step) {
  if (!set->skin.triangle_count) return;
  tp_demand *demand = &set->demand;
  float air = 0, wringing = 1;
  for (uint32_t i = 0; i < set->body_contacts.count; i++) {
    const tp_body_contact *contact = &points->body_contacts.found.items[set->body_contacts.first + i];
    demand->shot = tp_max(demand->shot, shot_rate(contact, step->world));
    if (contact->touches) air = tp_max(air, air_rate(set, contact->feature));
  }
  for (uint32_t i = 0; i < set->skin_contacts.count; i++) {
    const tp_skin_contact *contact = &points->skin_contacts.found.items[set->skin_contacts.first + i];
    wringing = tp_max(wringing, wringing_of(contact, set));
    if (contact->touches)
      air = tp_max(air, tp_max(air_rate(contact->pair.a.set, contact->pair.a.feature),
                               air_rate(contact->pair.b.set, contact->pair.b.feature)));
  }
  air = tp_min(air, tp_affordable_rate(demand->work, TP_POINT_BUDGET / 4, step));
  float shot = tp_min(demand->shot, tp_affordable_rate(demand->work, TP_POINT_GREAT_BUDGET, step));

  float wrung = tp_min(wringing * demand->rate, tp_affordable_rate(demand->work, TP_POINT_BUDGET, step));
  demand->rate = tp_max(tp_max(demand->rate, wrung), tp_max(air, shot));
}
