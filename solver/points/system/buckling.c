#include "solver/points/system/buckling.h"

#include "solver/core/random.h"

static bool is_pressed_across(const tp_body_contacts *contacts, const tp_point_set *set, const tp_world *world,
                              int axis) {
  bool touched = false;
  for (uint32_t i = 0; i < set->body_contacts.count; i++) {
    const tp_body_contact *contact = &contacts->found.items[set->body_contacts.first + i];
    if (!contact->touches) continue;
    if (fabsf(tp_component(tp_rotate(tp_world_body(world, contact->body)->rotation, contact->local_normal), axis)) >
        TP_FLAT_EDGE_ANGLE)
      return false;
    touched = true;
  }
  return touched;
}

static bool is_flat(const tp_point_set *set, int axis) {
  for (uint32_t i = 1; i < set->count; i++)
    if (tp_component(set->starts[i], axis) != tp_component(set->starts[0], axis)) return false;
  return true;
}

void tp_buckle_if_flat(const tp_body_contacts *contacts, tp_point_set *set, const tp_world *world) {
  for (int axis = 0; set->body_contacts.count && axis < 3; axis++) {
    if (!is_flat(set, axis) || !is_pressed_across(contacts, set, world, axis)) continue;
    tp_vec3 across = {axis == 0, axis == 1, axis == 2};
    for (uint32_t i = 0; i < set->count; i++)
      set->accelerations[i] =
          tp_add_scaled(set->accelerations[i], across, TP_BUCKLING_PUSH * (2 * (float)tp_random(axis, i) - 1));
  }
}
