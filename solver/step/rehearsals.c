#include "solver/step/rehearsals.h"

#include "solver/rigid/contacts/approach.h"

#include <string.h>

// A blow may reach glue through other bodies, so the three need not be at one contact.
typedef struct tp_island_threat {
  float least_blow;
  float speed, mass; // the fastest hit in the pass, and the heaviest body at any
} tp_island_threat;

#define EACH_CONTACT_EDGE(islands, edge) \
  for (const tp_island_edge *edge = (islands)->edges.items; edge < (islands)->edges.items + (islands)->edges.count; \
       edge++) \
    if (edge->contact != TP_NONE && tp_edge_island(islands, edge) != TP_NONE)

void tp_rehearsals_free(tp_rehearsals *rehearsals) {
  TP_RELEASE(rehearsals->threats);
  TP_RELEASE(rehearsals->islands);
  TP_RELEASE(rehearsals->contacts);
  TP_RELEASE(rehearsals->motion.rows);
}

size_t tp_rehearsals_bytes(const tp_rehearsals *rehearsals) {
  return TP_BYTES(rehearsals->threats) + TP_BYTES(rehearsals->islands) + TP_BYTES(rehearsals->contacts) +
         TP_BYTES(rehearsals->motion.rows);
}

static void add_contact(tp_island_threat *threat, const tp_world *world, const tp_motion *motion,
                        const tp_contact *contact, float seconds) {
  const tp_body *a = tp_world_body(world, contact->a), *b = tp_world_body(world, contact->b);
  const uint32_t slots[2] = {world->slots.items[contact->a], tp_motion_second_slot(motion, world, contact)};
  float speed = 0, acceleration = tp_closing_acceleration(world, motion, slots, contact);
  for (const tp_contact_point *point = contact->points; point < contact->points + contact->point_count; point++) {
    tp_arrival arrival = {0, tp_closing_speed(motion, slots, contact, point)};
    if (point->separation > 0) arrival = tp_arrive(point->separation, arrival.speed, acceleration);
    if (arrival.time < seconds) speed = tp_max(speed, arrival.speed);
  }
  threat->least_blow = tp_min(threat->least_blow, tp_bodies_least_blow(a, b));
  if (speed == 0 || speed <= tp_slowest_bounce(motion, slots[0], contact, tp_bodies_thickness(a, b))) return;
  threat->speed = tp_max(threat->speed, speed);
  threat->mass = tp_max(threat->mass, tp_max(a->mass, b->kind == TP_BODY_DYNAMIC ? b->mass : 0));
}

bool tp_rehearsals_find(tp_rehearsals *rehearsals, const tp_islands *islands, const tp_pass_choice *choices,
                        const tp_step_context *round, const tp_motion *motion, uint32_t tick) {
  const tp_world *world = round->world;
  if (!TP_RESERVE(rehearsals->threats, islands->all.count)) return false;
  tp_island_threat *threats = rehearsals->threats.items;
  for (uint32_t i = 0; i < islands->all.count; i++) threats[i] = (tp_island_threat){FLT_MAX, 0, 0};
  EACH_CONTACT_EDGE(islands, edge) {
    uint32_t island = tp_edge_island(islands, edge);
    if (choices[island].end == tick) continue;
    // Only a flight is known exactly. What lies or hangs may come sooner than it seems.
    bool flies = !islands->members.items[edge->slots[0] ? edge->slots[0] : edge->slots[1]].supported &&
                 !(edge->slots[1] && islands->members.items[edge->slots[1]].supported);
    add_contact(&threats[island], world, motion, &world->contacts.items[world->active_contacts.items[edge->contact]],
                tp_tick_seconds(round, choices[island].end - tick) * (flies ? 1 : 1.25f));
  }
  rehearsals->islands.count = 0;
  for (uint32_t i = 0; i < islands->all.count; i++)
    if (threats[i].speed * threats[i].mass > threats[i].least_blow && !TP_PUSH(rehearsals->islands, i)) return false;
  return true;
}

static bool copy_motion(tp_motion *copy, const tp_motion *motion) {
  tp_motion made = *motion;
  made.rows = copy->rows;
  if (!TP_RESERVE(made.rows, 5 * (size_t)motion->count)) return false;
  tp_twist **arrays[] = {&made.velocities, &made.unconstrained, &made.shifts, &made.accelerations, &made.drags};
  for (size_t i = 0; i < TP_COUNT(arrays); i++)
    *arrays[i] = memcpy(made.rows.items + i * motion->count, *arrays[i], motion->count * sizeof(tp_twist));
  *copy = made;
  return true;
}

// What lies on something, or hangs from it, has no weight here: the glue knows that load already.
bool tp_rehearsal_begin(tp_rehearsals *rehearsals, const tp_islands *islands, uint32_t island, tp_step_context *pass,
                        const tp_motion *motion) {
  rehearsals->contacts.count = 0;
  EACH_CONTACT_EDGE(islands, edge) {
    if (tp_edge_island(islands, edge) == island && !TP_PUSH(rehearsals->contacts, edge->contact)) return false;
  }
  pass->is_recorded = true;
  pass->contacts = rehearsals->contacts.items;
  pass->contact_count = rehearsals->contacts.count;
  tp_motion *copy = &rehearsals->motion;
  if (!copy_motion(copy, motion)) return false;
  for (uint32_t slot = 1; slot <= pass->moving_count; slot++) {
    const tp_island_member *member = &islands->members.items[slot];
    copy->drags[slot] = (tp_twist){0};
    if (member->island != island || member->supported) copy->accelerations[slot] = (tp_twist){0};
    // An earlier rehearsal may have changed the bodies.
    const tp_body *body = tp_world_body(pass->world, pass->bodies[slot - 1]);
    copy->velocities[slot] = copy->unconstrained[slot] = (tp_twist){.linear = body->velocity, .angular = body->spin};
  }
  return true;
}
