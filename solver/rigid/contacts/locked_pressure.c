// The forces f of a contact's points act only through their sum, and through their torque about each free axis. Among
// all that act alike, this takes the least |f| that leaves no torque to the locks, as far as no point pulls.
#include "solver/rigid/contacts/locked_pressure.h"

#include "solver/core/tolerances/rigid.h"
#include "solver/rigid/pairs.h"

static float sum_of(tp_four values) { return values[0] + values[1] + values[2] + values[3]; }

// The least f that meets the conditions so far, each of the form  row · f = wanted. The rows are kept orthonormal.
typedef struct least_forces {
  tp_four forces, rows[4];
  int count;
} least_forces;

// One that follows from the earlier ones is passed over.
static void require(least_forces *least, tp_four row, float wanted) {
  wanted -= sum_of(row * least->forces);
  for (int i = 0; i < least->count; i++) row -= least->rows[i] * sum_of(row * least->rows[i]);
  float length = sqrtf(sum_of(row * row));
  if (!(length > TP_LEVEL_SLOPE)) return;
  least->rows[least->count++] = row / length;
  least->forces += row * (wanted / (length * length));
}

static void even_out(tp_contact *contact, unsigned locked, float thickness, float radius) {
  float level = tp_max(tp_contact_least_separation(contact), 0) + TP_LEAST_OVERLAP_SHARE * thickness;
  tp_four forces = {0}, touching = {0}, levers[3] = {0};
  for (uint32_t i = 0; i < contact->point_count; i++) {
    if (contact->points[i].separation > level) continue;
    tp_vec3 lever = tp_scale(tp_cross(contact->points[i].anchor_a, contact->normal), 1 / radius);
    forces[i] = contact->points[i].force;
    touching[i] = 1;
    levers[0][i] = lever.x;
    levers[1][i] = lever.y;
    levers[2][i] = lever.z;
  }
  least_forces least = {0};
  require(&least, touching, sum_of(forces));
  for (int axis = 0; axis < 3; axis++)
    if (!(locked >> axis & 1)) require(&least, levers[axis], sum_of(levers[axis] * forces));
  for (int axis = 0; axis < 3; axis++)
    if (locked >> axis & 1) require(&least, levers[axis], 0);
  tp_four even = least.forces;
  float share = 1;
  for (uint32_t i = 0; i < contact->point_count; i++)
    if (even[i] < 0) share = tp_min(share, forces[i] / (forces[i] - even[i]));
  for (uint32_t i = 0; i < contact->point_count; i++)
    contact->points[i].force = tp_max(contact->points[i].force + share * (even[i] - forces[i]), 0);
}

void tp_even_out_locked(const tp_world *world, uint32_t id) {
  const tp_body *body = tp_world_body(world, id);
  TP_EACH_PAIR(world, id, pair) {
    const tp_body *other = tp_world_body(world, tp_pair_other(&world->pairs.items[pair], id));
    unsigned locked = body->properties->locked_rotation;
    if (other->kind == TP_BODY_DYNAMIC) locked &= other->properties->locked_rotation;
    for (uint32_t at = world->pairs.items[pair].first_contact; locked && at != TP_NONE;
         at = world->contacts.items[at].next) {
      tp_contact *contact = &world->contacts.items[at];
      if (contact->a == id && contact->point_count > 1)
        even_out(contact, locked, tp_bodies_thickness(body, other), body->solid->collider.outer_radius);
    }
  }
}
