// On an elastic floor the pressure is linear in the place (Winkler, 1867). So each point, which stands for the area A
// at the way d from the middle of all, bears f = A (F / ΣA + g · d), where Σ A d dᵀ g is the moment of the present
// forces about that middle. The resultant stays as it is.
#include "solver/rigid/contacts/pressure.h"

#include "solver/core/tolerances/collision.h"
#include "solver/core/tolerances/rigid.h"
#include "solver/linear/symmetric.h"
#include "solver/rigid/contacts/locked_pressure.h"
#include "solver/rigid/pairs.h"

enum { MOST_CONTACTS = TP_OVERFLOW_COLOR - TP_FIRST_IMMOVABLE_COLOR };

typedef struct footprint {
  tp_contact *contacts[MOST_CONTACTS];
  uint32_t contact_count, count;
  struct footprint_point {
    tp_contact *contact;
    tp_contact_point *point;
    float area;
  } points[MOST_CONTACTS * TP_MANIFOLD_POINTS];
} footprint;

static float load_of(const tp_contact *contact) {
  tp_four forces = tp_contact_forces(contact);
  return forces[0] + forces[1] + forces[2] + forces[3];
}

// Those with immovable bodies that share the normal of the most loaded, in the order of their colours.
static void find_contacts(footprint *all, const tp_world *world, uint32_t id) {
  tp_contact *by_color[MOST_CONTACTS] = {0}, *heaviest = NULL;
  TP_EACH_PAIR(world, id, pair) {
    for (uint32_t at = world->pairs.items[pair].first_contact; at != TP_NONE; at = world->contacts.items[at].next) {
      tp_contact *contact = &world->contacts.items[at];
      if (contact->color >= TP_FIRST_IMMOVABLE_COLOR && contact->color < TP_OVERFLOW_COLOR && contact->point_count > 1)
        by_color[contact->color - TP_FIRST_IMMOVABLE_COLOR] = contact;
    }
  }
  for (tp_contact **each = by_color; each < by_color + MOST_CONTACTS; each++)
    if (*each && (!heaviest || load_of(*each) > load_of(heaviest))) heaviest = *each;
  all->contact_count = 0;
  for (tp_contact **each = by_color; heaviest && each < by_color + MOST_CONTACTS; each++)
    if (*each && tp_dot((*each)->normal, heaviest->normal) > TP_ON_FACE_COSINE)
      all->contacts[all->contact_count++] = *each;
}

// The points come in no order, and the diagonals span most. A line counts as a narrow strip.
static float area_of(const struct footprint_point *first, uint32_t count, float width) {
  tp_vec3 places[TP_MANIFOLD_POINTS];
  for (uint32_t i = 0; i < TP_MANIFOLD_POINTS; i++) places[i] = first[i < count ? i : 0].point->anchor_a;
  float area = 0;
  for (int i = 1; i < TP_MANIFOLD_POINTS; i++) {
    tp_vec3 diagonal = tp_sub(places[i], places[0]), other = tp_sub(places[i % 3 + 1], places[(i + 1) % 3 + 1]);
    area = tp_max(area, tp_max(tp_length(tp_cross(diagonal, other)) / 2, tp_length(diagonal) * width));
  }
  return area;
}

// Returns how many contacts have points that lie level with the lowest.
static uint32_t find_points(footprint *all, const tp_body *body) {
  float level = FLT_MAX, thickness = tp_body_thickness(body);
  for (uint32_t i = 0; i < all->contact_count; i++)
    level = tp_min(level, tp_contact_least_separation(all->contacts[i]));
  level = tp_max(level, 0) + TP_LEAST_OVERLAP_SHARE * thickness;
  uint32_t touching = all->count = 0;
  for (uint32_t i = 0; i < all->contact_count; i++) {
    tp_contact *contact = all->contacts[i];
    uint32_t first = all->count;
    for (tp_contact_point *point = contact->points; point < contact->points + contact->point_count; point++)
      if (point->separation <= level) all->points[all->count++] = (struct footprint_point){contact, point, 0};
    if (all->count == first) continue;
    float area = area_of(&all->points[first], all->count - first, TP_ROLLING_SPOT_SHARE * thickness);
    for (uint32_t j = first; j < all->count; j++) all->points[j].area = area / (float)(all->count - first);
    touching += area > 0;
  }
  return touching;
}

// A body without any load yet gets that weight, under its centre. The change is cut back so that no point pulls.
static bool share_out(footprint *all, float size, float weight) {
  struct footprint_point *end = all->points + all->count;
  double area = 0, load = 0;
  tp_dvec3 middle = {0}, moment = {0}, slope;
  for (const struct footprint_point *each = all->points; each < end; each++) {
    area += each->area;
    load += each->point->force;
    middle = tp_dadd_scaled(middle, tp_widen(each->point->anchor_a), each->area);
  }
  middle = tp_dscale(middle, 1 / area);
  tp_symmetric spread = tp_symmetric_diagonal(TP_PRESSURE_REDUNDANCY * area * size * size);
  for (const struct footprint_point *each = all->points; each < end; each++) {
    tp_dvec3 way = tp_dsub(tp_widen(each->point->anchor_a), middle);
    moment = tp_dadd_scaled(moment, way, each->point->force);
    spread = tp_symmetric_add(spread, tp_symmetric_outer(way, way, each->area));
  }
  if (load == 0) {
    tp_dvec3 normal = tp_widen(all->contacts[0]->normal);
    load = weight;
    moment = tp_dscale(tp_dadd_scaled(middle, normal, -tp_ddot(middle, normal)), -load);
  }
  if (!(load > 0) || !tp_symmetric_solve(spread, moment, &slope)) return false;
  float changes[TP_COUNT(all->points)], share = 1;
  for (uint32_t i = 0; i < all->count; i++) {
    const tp_contact_point *point = all->points[i].point;
    double pressure = load / area + tp_ddot(slope, tp_dsub(tp_widen(point->anchor_a), middle));
    changes[i] = (float)(pressure * all->points[i].area) - point->force;
    if (changes[i] < 0) share = tp_min(share, point->force / -changes[i]);
  }
  for (uint32_t i = 0; i < all->count; i++) {
    tp_contact_point *point = all->points[i].point;
    point->force = tp_max(point->force + share * changes[i], 0);
    all->points[i].contact->was_loaded |= point->force > 0;
  }
  return true;
}

// What a body that was put down on the contact is about to press it with; else 0.
static float weight_on(const tp_contact *contact, const tp_body *body, tp_vec3 acceleration) {
  float pull = tp_dot(acceleration, contact->normal), speed = tp_dot(body->velocity, contact->normal);
  float room = TP_LEAST_OVERLAP_SHARE * tp_body_thickness(body);
  return tp_contact_least_separation(contact) < room && speed * speed < pull * room ? body->mass * pull : 0;
}

static bool even_out(const tp_world *world, uint32_t id, tp_vec3 acceleration) {
  const tp_body *body = tp_world_body(world, id);
  footprint all;
  find_contacts(&all, world, id);
  return all.contact_count > 1 && find_points(&all, body) > 1 &&
         share_out(&all, body->solid->collider.outer_radius, weight_on(all.contacts[0], body, acceleration));
}

void tp_even_out_pressures(const tp_step_context *step, tp_motion *motion) {
  for (uint32_t slot = 1; slot <= step->moving_count; slot++) {
    tp_solver_body *row = &motion->solver_bodies.items[slot];
    bool is_locked = tp_min(row->diagonal.x, tp_min(row->diagonal.y, row->diagonal.z)) == 0 && row->inner_radius > 0;
    if (is_locked) tp_even_out_locked(step->world, step->bodies[slot - 1]);
    row->straddles =
        row->straddles && even_out(step->world, step->bodies[slot - 1], motion->accelerations[slot].linear);
  }
}
