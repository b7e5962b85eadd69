#include "solver/points/system/stiction.h"

// What bodies did to a set in this division, as shoves.
typedef struct footing {
  tp_vec3 push, traction;
  float pushes, most_traction;
} footing;

static footing footing_of(const tp_body_contacts *contacts, const tp_point_set *set) {
  footing sum = {0};
  for (uint32_t i = 0; i < set->body_contacts.acting; i++) {
    const tp_body_press *press = &tp_body_presses(contacts, set)[i];
    sum.push = tp_add_scaled(sum.push, press->normal, press->push);
    sum.traction = tp_add(sum.traction, press->traction);
    sum.pushes += press->push;
    sum.most_traction += press->friction * press->push;
  }
  return sum;
}

// Whether friction with the bodies could supply that shove too. If not, the heap slides as a whole.
static bool can_hold(const footing *ground, tp_vec3 shove) {
  if (ground->pushes == 0) return true;
  tp_vec3 up = tp_normalize(ground->push), needed = tp_add(ground->traction, shove);
  float friction = ground->most_traction / ground->pushes;
  return tp_length(tp_add_scaled(needed, up, -tp_dot(needed, up))) <=
         ground->most_traction + friction * tp_max(tp_dot(shove, up), 0);
}

static void stick(const tp_neighbour_grid *neighbour_grid, const footing *ground, float seconds) {
  const tp_point_set set = *neighbour_grid->set;
  uint8_t *heaped = neighbour_grid->heaped.items;
  float most = set.stiction * seconds;
  tp_vec3 shove = {0};
  for (uint32_t i = 0; i < set.count; i++) {
    heaped[i] &= 1;
    if (set.rows[i].inverse_mass == 0) continue;
    tp_vec3 way = tp_sub(set.rows[i].at, set.previous[i].at), push = tp_add_scaled(way, set.velocities[i], -seconds);
    uint8_t stays = heaped[i] & (tp_dot(way, way) < tp_min(most * most, tp_dot(push, push)));
    heaped[i] = (uint8_t)(heaped[i] | stays << 1);
    shove = tp_add_scaled(shove, way, -set.masses[i] * (float)stays);
  }
  if (!can_hold(ground, shove)) return;
  const tp_point_row *const choices[] = {set.rows, set.previous};
  for (uint32_t i = 0; i < set.count; i++) set.rows[i] = choices[heaped[i] >> 1][i];
}

void tp_points_stick(const tp_points *points, const tp_point_island *island) {
  const tp_point_contacts *contacts = &island->point_contacts;
  for (uint32_t i = 0; i < contacts->meetings.count; i++) {
    const tp_meeting *meeting = &contacts->meetings.items[i];
    const tp_neighbour_grid *neighbour_grid = &contacts->neighbour_grids.items[meeting->a];
    if (meeting->a != meeting->b || !(neighbour_grid->set->stiction > 0)) continue;
    footing ground = footing_of(&points->body_contacts, neighbour_grid->set);
    stick(neighbour_grid, &ground, island->division.step.substep_seconds);
  }
}
