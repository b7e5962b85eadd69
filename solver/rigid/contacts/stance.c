#include "solver/rigid/contacts/stance.h"

#include "solver/rigid/broad_phase.h"

static bool measure(const tp_contact *contact, bool flipped, tp_vec3 *pressure) {
  tp_vec3 moment = {0};
  float load = 0;
  for (const tp_contact_point *point = contact->points; point < contact->points + contact->point_count; point++) {
    moment = tp_add_scaled(moment, flipped ? point->anchor_b : point->anchor_a, point->force);
    load += point->force;
  }
  if (!(load > FLT_MIN)) return false;
  *pressure = tp_scale(moment, 1 / load);
  return true;
}

// The upper body presses along its weight, or along the edge of the cone of friction if it slides.
static bool foresee(const tp_step_context *step, const tp_body *a, const tp_body *b, tp_vec3 normal, tp_vec3 on_face,
                    tp_vec3 *pressure) {
  float side = tp_dot(step->gravity, normal) > 0 ? 1 : -1;
  const tp_body *upper = side > 0 ? a : b;
  tp_vec3 down = tp_scale(normal, side), center = tp_narrow(tp_dsub(upper->center, a->center));
  float weight = tp_dot(step->gravity, down);
  if (upper->kind != TP_BODY_DYNAMIC || !(weight > FLT_MIN)) return false;
  tp_vec3 from_b = tp_add(on_face, tp_narrow(tp_dsub(a->center, b->center)));
  tp_vec3 slip = tp_scale(tp_sub(tp_body_surface_velocity(a, on_face), tp_body_surface_velocity(b, from_b)), side);
  slip = tp_add_scaled(slip, down, -tp_dot(slip, down));
  tp_vec3 way = tp_scale(step->gravity, 1 / weight);
  float speed = tp_length(slip);
  if (speed > weight * step->step_seconds)
    way = tp_add_scaled(down, slip, tp_properties_combine(a->properties, b->properties).friction / speed);
  *pressure = tp_add_scaled(center, way, tp_dot(tp_sub(on_face, center), down));
  return true;
}

bool tp_pair_stance(const void *pressed, tp_vec3 normal, tp_vec3 on_face, tp_stance *stance) {
  const tp_pressed_pair *of = pressed;
  const tp_world *world = of->step->world;
  const tp_body *a = tp_world_body(world, of->pair->bodies[0]), *b = tp_world_body(world, of->pair->bodies[1]);
  stance->weight = on_face;
  bool weighs = foresee(of->step, a, b, normal, on_face, &stance->weight);
  stance->pressure = stance->weight;
  for (uint32_t id = of->pair->first_contact; id != TP_NONE; id = world->contacts.items[id].next) {
    const tp_contact *contact = &world->contacts.items[id];
    if (contact->point_count == TP_MANIFOLD_POINTS &&
        measure(contact, contact->a != of->pair->bodies[0], &stance->pressure))
      return true;
  }
  return weighs;
}
