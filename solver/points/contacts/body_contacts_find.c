#include "solver/core/tolerances/points.h"
#include "solver/points/contacts/sunken.h"

void tp_body_contacts_free(tp_body_contacts *contacts) {
  TP_RELEASE(contacts->found);
  TP_RELEASE(contacts->presses);
  TP_RELEASE(contacts->simplices);
  TP_RELEASE(contacts->unsorted);
  TP_RELEASE(contacts->patches);
  tp_surface_search_free(&contacts->surfaces);
  tp_body_search_free(&contacts->search);
}

typedef struct body_finder {
  tp_body_contacts *contacts;
  const tp_world *world;
} body_finder;

static bool may_act(void *context, tp_point_set *set, uint32_t id) {
  tp_body_kind kind = tp_world_body(((const body_finder *)context)->world, id)->kind;
  return kind != TP_BODY_GHOST && (set->free || set->armed || kind == TP_BODY_DYNAMIC || kind == TP_BODY_ARMED);
}

static void tell_both(const tp_near_piece *near, const tp_approach *approach) {
  tp_world *world = near->step->world;
  tp_point_set *set = near->set;
  tp_feature feature = near->feature;
  const tp_body *body = tp_world_body(world, near->body);
  for (uint32_t i = 0; i < feature.count && tp_world_is_awake(world, near->body); i++)
    tp_point_set_touch(
        set, world,
        &(tp_point_hit){feature.corners[i], tp_body_element(body), body->properties->owner, approach->speed});
  if (!tp_point_set_moves(set) || (!set->driven && feature.count == 1 && set->flags[feature.corners[0]])) return;
  if (body->kind == TP_BODY_DYNAMIC && !tp_world_is_awake(world, near->body)) tp_world_wake(world, near->body);
  tp_point_set_report_impact(set, tp_feature_nearest(feature, approach->gap.weights), world, near->body,
                             approach->speed, tp_dadd(set->origin, tp_widen(approach->gap.point)));
}

// A slow face that lies over one flat side of a piece touches it only where its corners do.
static bool is_left_to_footings(const tp_point_footing *footings, const tp_near_piece *near) {
  tp_vec3 normal = footings[near->feature.corners[0]].normal;
  for (uint32_t i = 0; i < near->feature.count; i++) {
    const tp_point_footing *footing = &footings[near->feature.corners[i]];
    if (footing->body != near->body || footing->part != near->part ||
        tp_dot(footing->normal, normal) < TP_FOOTING_COSINE)
      return false;
  }
  return true;
}

// Returns the velocity with which the two pass each other.
static tp_vec3 add_contact(tp_body_contacts *contacts, const tp_near_piece *near, const tp_approach *approach,
                           uint32_t simplex, bool sunken) {
  tp_point_set *set = near->set;
  const tp_gap *gap = &approach->gap;
  const tp_body *body = tp_world_body(near->step->world, near->body);
  tp_body_properties touched = tp_body_properties_at(body, near->part);
  tp_vec3 arm = tp_sub(gap->point, near->frame.position);
  tp_body_contact contact = {set,
                             near->feature,
                             near->body,
                             near->part,
                             near->triangle,
                             .friction = sunken ? 0 : tp_properties_combine(&set->properties, &touched).friction,
                             .overlap = tp_max(0, -gap->separation),
                             .local_normal = tp_unrotate(near->frame.rotation, gap->normal),
                             .local_point = tp_unrotate(near->frame.rotation, arm),
                             .swell = approach->swell,
                             .weights = {gap->weights[0], gap->weights[1], gap->weights[2]},
                             .touches = approach->least < TP_POINT_TOUCH_SHARE * set->radius,
                             .sunken = sunken,
                             .simplex = simplex};
  tp_vec3 passing =
      tp_sub(set->velocities[near->feature.corners[0]], tp_add(tp_body_velocity_at(body, arm), approach->swell));
  contact.rides = tp_length(passing) < 0.25f * tp_length(tp_cross(body->spin, arm));
  near->step->world->out_of_memory |= !TP_PUSH(contacts->found, contact);
  set->body_contacts.speed = tp_max(set->body_contacts.speed, tp_length(passing));
  if (contact.touches) tell_both(near, approach);
  return passing;
}

static uint32_t add_simplex_contact(void *context, const tp_near_piece *near, const tp_approach *approach, bool sunken,
                                    const tp_body_simplex *simplex, uint32_t number) {
  tp_body_contacts *contacts = context;
  if (!number && !TP_PUSH(contacts->simplices, *simplex)) {
    near->step->world->out_of_memory = true;
    return 0;
  }
  if (!number) number = contacts->simplices.count;
  add_contact(contacts, near, approach, number, sunken);
  return number;
}

// For a corner or an edge of the piece, and the triangle or one of its edges, if the one lies over the other.
static void add_crossing(tp_body_contacts *contacts, const tp_near_piece *near, tp_vec3 normal, tp_vec3 from,
                         tp_vec3 to) {
  tp_body_simplex simplex = {.skin = near->piece.skin, .count = 4 - near->feature.count, .placed = {from, to, from}};
  float own[3];
  tp_gap gap = tp_probe_simplex(&simplex, near->set->rows, near->feature, (tp_vec3){0}, near->set->radius, own);
  if (!(gap.weights[0] > 0 && gap.weights[1] > 0 && (simplex.count == 1 ? gap.weights[2] > 0 : own[0] * own[1] > 0)) ||
      !(tp_dot(gap.normal, normal) > 0))
    return;
  for (int i = 0; i < 3; i++)
    simplex.corners[i] = tp_unrotate(near->frame.rotation, tp_sub(simplex.placed[i], near->frame.position));
  add_simplex_contact(contacts, near, &(tp_approach){gap, .least = FLT_MAX}, false, &simplex, 0);
}

// One contact with a triangle would let a body rock on it. So the side that it turns to the triangle has one at each
// corner of their overlap, but for the triangle's own corners, which have theirs.
static void add_manifold(tp_body_contacts *contacts, const tp_near_piece *near, tp_vec3 normal) {
  tp_face face;
  tp_convex_face(&near->piece, normal, TP_NONE, &face);
  for (uint32_t i = 0; i < face.count; i++) add_crossing(contacts, near, normal, face.points[i], face.points[i]);
  tp_near_piece edge = *near;
  for (uint32_t side = 0; face.count && side < 3; side++) {
    uint32_t from = near->feature.corners[side], to = near->feature.corners[(side + 1) % 3];
    edge.feature = (tp_feature){{from, to, to}, 2};
    for (uint32_t i = 0; i < (face.count > 2 ? face.count : face.count - 1); i++)
      add_crossing(contacts, &edge, normal, face.points[i], face.points[(i + 1) % face.count]);
  }
}

static void consider(void *context, const tp_near_piece *near) {
  const tp_point_set *set = near->set;
  tp_body_contacts *contacts = ((body_finder *)context)->contacts;
  tp_approach approach;
  tp_point_footing *footings = contacts->search.footings.items;
  if (near->feature.count == 3 && is_left_to_footings(footings, near)) return;
  if (tp_piece_is_attached(near) || !tp_piece_approach(near, TP_POINT_TOUCH_SHARE * set->radius, &approach)) return;
  tp_vec3 passing = add_contact(contacts, near, &approach, 0, false);
  if (near->feature.count == 1 && set->skin.triangle_count && tp_length(passing) * near->step->seconds < set->radius)
    footings[near->feature.corners[0]] = (tp_point_footing){near->body, near->part, approach.gap.normal};
  if (near->feature.count == 3 && near->piece.kind != TP_CONVEX_SPHERE &&
      tp_world_body(near->step->world, near->body)->kind == TP_BODY_DYNAMIC)
    add_manifold(contacts, near, approach.gap.normal);
}

// Where a deforming mesh pinches the set, the later contact has its way. That is the side that moves most as the set
// does: the hip that wears a skirt, and not the hand that sweeps through it.
static bool put_steadiest_last(tp_body_contacts *contacts, const tp_near_piece *near, uint32_t first) {
  enum { RANKS = 8 };
  uint32_t count = contacts->found.count - first, starts[RANKS + 2] = {0};
  if (!count) return true;
  if (!TP_RESERVE(contacts->unsorted, count)) return false;
  tp_body_contact *unsorted = memcpy(contacts->unsorted.items, contacts->found.items + first, count * sizeof *unsorted);
  tp_vec3 drift = tp_sub(tp_point_set_drift(near->set), tp_world_body(near->step->world, near->body)->velocity);
  float fastest = FLT_MIN;
  for (uint32_t i = 0; i < count; i++) fastest = tp_max(fastest, tp_length(tp_sub(unsorted[i].swell, drift)));
  for (int places = 0; places < 2; places++) {
    for (const tp_body_contact *each = unsorted; each < unsorted + count; each++) {
      float share = tp_length(tp_sub(each->swell, drift)) / fastest;
      uint32_t rank = each->sunken ? 0 : RANKS - (uint32_t)tp_clamp(share * RANKS, 0, RANKS - 1);
      if (places)
        contacts->found.items[first + starts[rank]++] = *each;
      else
        starts[rank + 1]++;
    }
    for (int rank = 0; !places && rank < RANKS; rank++) starts[rank + 1] += starts[rank];
  }
  return true;
}

static bool find_on_surfaces(body_finder *at, tp_point_set *set, const tp_step_context *step) {
  tp_body_contacts *contacts = at->contacts;
  tp_search_near_bodies(&contacts->search, set, step, (tp_piece_visitor){may_act, .context = at});
  for (uint32_t i = 0; i < contacts->search.bodies.count; i++) {
    tp_near_piece near = {set, step, .body = contacts->search.bodies.items[i]};
    const tp_body *body = tp_world_body(step->world, near.body);
    near.frame = tp_body_frame(step->world, NULL, near.body, set->origin);
    for (; near.part < body->solid->collider.part_count; near.part++) {
      const tp_part *part = &body->solid->collider.parts[near.part];
      if (part->kind != TP_PART_SURFACE) continue;
      uint32_t first = contacts->found.count;
      if (!tp_search_surface(&contacts->surfaces, &near, (tp_surface_visitor){add_simplex_contact, contacts}) ||
          (tp_part_deformation(body, part) && !put_steadiest_last(contacts, &near, first)))
        return false;
    }
  }
  return true;
}

void tp_body_contacts_find(tp_body_contacts *contacts, tp_point_set *set, const tp_step_context *step) {
  body_finder at = {contacts, step->world};
  set->body_contacts.first = contacts->found.count;
  if (!contacts->found.count) contacts->simplices.count = 0;
  uint32_t footing_count = set->skin.triangle_count ? set->count : 0;
  if (!TP_RESERVE(contacts->search.footings, footing_count)) {
    step->world->out_of_memory = true;
    return;
  }
  for (uint32_t i = 0; i < footing_count; i++) contacts->search.footings.items[i] = (tp_point_footing){.body = TP_NONE};
  bool by_simplices = set->skin.edge_count;
  tp_sunken_points_find(contacts, set, step);
  tp_search_bodies(&contacts->search, set, step, (tp_piece_visitor){may_act, consider, &at, by_simplices});
  if (by_simplices && !find_on_surfaces(&at, set, step)) step->world->out_of_memory = true;
  set->body_contacts.count = contacts->found.count - set->body_contacts.first;
}
