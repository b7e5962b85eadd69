// A split impulse: for displacements d = M⁻¹ Jᵀ λ it solves 0 ≤ λ ⊥ J d - w ≥ 0,
// where w is the depth that is to go in this step. Only overlapping contacts take part. What a displacement presses
// into another contact becomes overlap there, so it spreads through a group step by step, and never becomes speed.
#include "solver/rigid/contacts/overlaps.h"

#include "solver/core/tolerances/glue.h"
#include "solver/core/tolerances/rigid.h"
#include "solver/core/tolerances/step.h"
#include "solver/rigid/broad_phase.h"
#include "solver/rigid/pairs.h"

#include <string.h>

enum { SWEEPS = 8 };

typedef struct tp_overlap_row {
  tp_ranked_contact ranked;
  tp_vec3 direction; // in which b is moved
  float wanted, impulse;
} tp_overlap_row;

void tp_overlaps_free(tp_overlaps *overlaps) {
  TP_RELEASE(overlaps->rows);
  TP_RELEASE(overlaps->nudges);
}

float tp_overlap_scale(const tp_step_context *step, float thickness) {
  return thickness * tp_clamp(step->step_seconds / (TP_OVERLAP_SECONDS * sqrtf(thickness)), TP_LEAST_OVERLAP_SCALE, 1);
}

void tp_contact_stiffen(tp_world *world, tp_contact *contact, float factor) {
  float depth = -tp_contact_least_separation(contact);
  if (!(depth > 0)) return;
  for (tp_contact_point *point = contact->points; point < contact->points + contact->point_count; point++)
    if (point->separation < 0) point->separation /= factor;
  contact->overlap += depth - depth / factor;
  world->overlaps = true;
}

static tp_vec3 *nudge_of(const tp_overlaps *overlaps, const tp_world *world, uint32_t id) {
  return &overlaps->nudges.items[tp_world_body(world, id)->kind == TP_BODY_DYNAMIC ? world->places.items[id] : 0];
}

// A light body that is held fast could not pass a nudge on, so it gives way no more than its neighbour.
static float compliance_share(const tp_body *body, const tp_body *other) {
  if (body->kind != TP_BODY_DYNAMIC) return 0;
  // Rubble that is squeezed out of its hole would carry a heavy body along.
  if (other->properties->crushing && other->kind == TP_BODY_DYNAMIC && other->properties != body->properties &&
      body->mass > TP_RUBBLE_MASS_RATIO * other->mass && !body->rest_steps)
    return 0;
  bool wedged = body->supported && (body->colors & (body->colors - 1)) && other->kind == TP_BODY_DYNAMIC;
  // Rubble does not deflect what drives through it.
  wedged = wedged && !(body->properties->crushing && !other->rest_steps);
  return wedged ? tp_min(body->mass / other->mass, 1) : 1;
}

// Bodies are only moved, not turned: a turn would lever a deep overlap's other end in.
static void relax_row(const tp_overlaps *overlaps, const tp_world *world, tp_overlap_row *row) {
  const tp_contact *contact = row->ranked.contact;
  const tp_body *a = tp_world_body(world, contact->a), *b = tp_world_body(world, contact->b);
  tp_vec3 *of_a = nudge_of(overlaps, world, contact->a), *of_b = nudge_of(overlaps, world, contact->b);
  tp_vec3 way_a =
      tp_scale(tp_without_axes(row->direction, a->properties->locked_position), compliance_share(a, b) / a->mass);
  tp_vec3 way_b =
      tp_scale(tp_without_axes(row->direction, b->properties->locked_position), compliance_share(b, a) / b->mass);
  float inverse_mass = tp_dot(tp_add(way_a, way_b), contact->normal);
  if (!(inverse_mass * a->mass > 1e-9f)) return;
  float error = row->wanted - tp_dot(tp_sub(*of_b, *of_a), contact->normal);
  float change = tp_max(error / inverse_mass, -row->impulse);
  row->impulse += change;
  *of_a = tp_add_scaled(*of_a, way_a, -change);
  *of_b = tp_add_scaled(*of_b, way_b, change);
}

// In a heap, a move along one contact presses others in farther than it frees that one.
static bool is_wedged(const tp_world *world, const tp_contact *contact, float thickness) {
  const tp_body *a = tp_world_body(world, contact->a), *b = tp_world_body(world, contact->b);
  return contact->was_loaded && contact->overlap <= TP_WEDGED_SHARE * thickness &&
         __builtin_popcountll(a->colors) > 2 && (b->kind != TP_BODY_DYNAMIC || __builtin_popcountll(b->colors) > 2);
}

// Pieces that have crushed into each other part sideways. Lifting one out would give it energy that no blow had.
static tp_vec3 direction_of(const tp_step_context *step, const tp_contact *contact) {
  const tp_body_properties *a = tp_world_body(step->world, contact->a)->properties;
  if (!a->crushing || a != tp_world_body(step->world, contact->b)->properties || tp_length(step->gravity) == 0)
    return contact->normal;
  tp_vec3 down = tp_normalize(step->gravity);
  tp_vec3 level = tp_add_scaled(contact->normal, down, -tp_dot(contact->normal, down));
  return tp_length(level) > TP_LEAST_SIDEWAYS_SINE ? tp_normalize(level) : contact->normal;
}

static bool find_rows(tp_overlaps *overlaps, const tp_step_context *step) {
  const tp_world *world = step->world;
  overlaps->rows.count = 0;
  for (uint32_t i = 0; i < world->active_contacts.count; i++) {
    const tp_contact *contact = &world->contacts.items[world->active_contacts.items[i]];
    if (contact->overlap == 0 || !tp_world_is_awake(world, contact->a)) continue;
    float thickness = tp_bodies_thickness(tp_world_body(world, contact->a), tp_world_body(world, contact->b));
    tp_vec3 direction = direction_of(step, contact);
    float speed = TP_SEPARATING_SPEED * sqrtf(thickness) * tp_dot(direction, contact->normal);
    float wanted = tp_min(contact->overlap, speed * step->step_seconds);
    if (is_wedged(world, contact, thickness)) wanted = 0;
    if (!TP_PUSH(overlaps->rows,
                 (tp_overlap_row){.ranked = tp_rank_contact(world, contact), .direction = direction, .wanted = wanted}))
      return false;
  }
  if (overlaps->rows.count)
    qsort(overlaps->rows.items, overlaps->rows.count, sizeof(tp_overlap_row), tp_ranked_contact_compare);
  return TP_RESERVE(overlaps->nudges, (size_t)world->awake.count + 1);
}

static void account(const tp_step_context *step, tp_contact *contact, float widening) {
  const tp_world *world = step->world;
  float least = tp_contact_least_separation(contact);
  float thickness = tp_bodies_thickness(tp_world_body(world, contact->a), tp_world_body(world, contact->b));
  float depth = contact->overlap - widening - tp_max(least, 0);
  contact->overlap = depth > TP_LEAST_OVERLAP_SHARE * tp_overlap_scale(step, thickness) ? depth : 0;
  for (tp_contact_point *point = contact->points; point < contact->points + contact->point_count; point++)
    if (point->separation > 0) point->separation = tp_max(point->separation + widening, 0);
}

// Moves alone cannot free a body that is wedged askew in a heap. So what they leave goes to the spring, a little at a
// time and only while that has room.
static void yield_to_spring(const tp_world *world, const tp_step_context *step, tp_contact *contact) {
  float thickness = tp_bodies_thickness(tp_world_body(world, contact->a), tp_world_body(world, contact->b));
  float least = tp_contact_least_separation(contact), room = 0.9f * TP_SINK_SHARE * thickness + least;
  float given = tp_min(tp_min(contact->overlap, room), TP_YIELDING_SPEED * sqrtf(thickness) * step->step_seconds);
  if (!(given > 0) || least > 0 || contact->overlap > TP_WEDGED_SHARE * thickness) return;
  contact->overlap -= given;
  if (contact->overlap > TP_SINK_SHARE * thickness) tp_world_body(world, contact->a)->rest_steps = 0;
  for (tp_contact_point *point = contact->points; point < contact->points + contact->point_count; point++)
    if (point->separation <= 0) point->separation -= given;
}

static bool is_nudged(const tp_vec3 *nudge) { return tp_dot(*nudge, *nudge) > 0; }

static void move_body(const tp_overlaps *overlaps, const tp_step_context *step, uint32_t id) {
  tp_world *world = step->world;
  tp_body *body = tp_world_body(world, id);
  const tp_vec3 *own = nudge_of(overlaps, world, id);
  if (!is_nudged(own)) return;
  body->center = tp_dadd(body->center, tp_widen(*own));
  body->drift += tp_length(*own);
  // A point that has parted since its overlap was set aside would keep too wide a gap, and a rocking body gain by that.
  if (!body->division.in_crowd) tp_body_outdate_contacts(body);
  if (tp_length(*own) > TP_TOUCH_SHARE * tp_body_thickness(body)) body->rest_steps = 0;
  TP_EACH_PAIR(world, id, pair) {
    for (uint32_t at = world->pairs.items[pair].first_contact; at != TP_NONE; at = world->contacts.items[at].next) {
      tp_contact *contact = &world->contacts.items[at];
      const tp_vec3 *of_a = nudge_of(overlaps, world, contact->a), *of_b = nudge_of(overlaps, world, contact->b);
      if (contact->a == id || !is_nudged(of_a)) account(step, contact, tp_dot(tp_sub(*of_b, *of_a), contact->normal));
    }
  }
}

bool tp_overlaps_reduce(tp_overlaps *overlaps, const tp_step_context *step) {
  tp_world *world = step->world;
  if (!world->overlaps) return false;
  if (!find_rows(overlaps, step)) {
    world->out_of_memory = true;
    return false;
  }
  world->overlaps = overlaps->rows.count > 0;
  if (!world->overlaps) return false;
  world->guards.pushed_apart += overlaps->rows.count;
  memset(overlaps->nudges.items, 0, ((size_t)world->awake.count + 1) * sizeof(tp_vec3));
  for (int sweep = 0; sweep < SWEEPS; sweep++)
    for (uint32_t i = 0; i < overlaps->rows.count; i++) relax_row(overlaps, world, &overlaps->rows.items[i]);
  for (uint32_t i = 0; i < world->awake.count; i++) move_body(overlaps, step, world->awake.items[i]);
  for (uint32_t i = 0; i < overlaps->rows.count; i++)
    yield_to_spring(world, step,
                    &world->contacts.items[overlaps->rows.items[i].ranked.contact - world->contacts.items]);
  return true;
}
