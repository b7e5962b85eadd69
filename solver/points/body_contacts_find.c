#include "solver/points/body_contacts.h"
#include "solver/points/probe.h"
#include "solver/rigid/pairing.h"

// Features are taken in runs, which lie close together in most sets, to share the queries.
enum { RUN = 16 };
enum { MOST_LOOKS = 6 };

typedef struct search {
  tp_body_contacts *contacts;
  tp_point_set *set;
  const tp_pass *pass;
  bool points; // edges and faces need not meet planes, as their corners do
  tp_feature features[RUN];
  tp_box boxes[RUN], box;
  uint32_t count;
  uint32_t body, part;
  tp_transform frame;
} search;

void tp_body_contacts_free(tp_body_contacts *contacts) {
  TP_RELEASE(contacts->found);
  TP_RELEASE(contacts->presses);
  TP_RELEASE(contacts->bodies);
  TP_RELEASE(contacts->triangles);
}

size_t tp_body_contacts_bytes(const tp_body_contacts *contacts) {
  return TP_BYTES(contacts->found) + TP_BYTES(contacts->presses) + TP_BYTES(contacts->bodies) +
         TP_BYTES(contacts->triangles);
}

static bool gather_body(void *context, uint32_t id) {
  search *at = context;
  tp_world *world = at->pass->world;
  const tp_body *body = tp_world_body(world, id);
  bool may_act = at->set->free || at->set->armed || body->kind == TP_BODY_DYNAMIC || body->kind == TP_BODY_ARMED;
  if (!may_act || body->kind == TP_BODY_GHOST || (body->solid->endless && !at->points) ||
      !tp_traits_collide(&at->set->traits, body->traits))
    return true;
  tp_indices *bodies = &at->contacts->bodies;
  if (!TP_PUSH(*bodies, id)) return world->out_of_memory = true;
  uint32_t place = bodies->count - 1;
  for (; place > 0 && tp_world_body(world, bodies->items[place - 1])->order > body->order; place--)
    bodies->items[place] = bodies->items[place - 1];
  bodies->items[place] = id;
  return true;
}

static bool gather_triangle(void *context, uint32_t triangle) {
  search *at = context;
  at->pass->world->out_of_memory |= !TP_PUSH(at->contacts->triangles, triangle);
  return true;
}

static int compare_indices(const void *left, const void *right) {
  uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
  return (a > b) - (a < b);
}

static void tell_both(const search *at, tp_feature feature, const tp_gap *gap, float speed) {
  tp_world *world = at->pass->world;
  const tp_body *body = tp_world_body(world, at->body);
  for (uint32_t i = 0; i < feature.count && tp_world_is_awake(world, at->body); i++)
    tp_point_set_touch(at->set, world,
                       &(tp_point_hit){feature.corners[i], tp_body_element(body), body->traits->owner, speed});
  if (!tp_point_set_stirs(at->set) || (!at->set->driven && feature.count == 1 && at->set->flags[feature.corners[0]]))
    return;
  if (body->kind == TP_BODY_DYNAMIC && !tp_world_is_awake(world, at->body)) tp_world_wake(world, at->body);
  if (body->kind != TP_BODY_ARMED || speed <= body->traits->trigger_speed) return;
  tp_strike strike = {at->body, TP_NONE, at->set->order << TP_ELEMENT_BITS | feature.corners[0], speed,
                      tp_dadd(at->set->origin, tp_widen(gap->point))};
  world->out_of_memory |= !TP_PUSH(world->strikes, strike);
}

static void consider(const search *at, const tp_convex *piece, uint32_t index, uint32_t triangle) {
  tp_point_set *set = at->set;
  tp_feature feature = at->features[index];
  const tp_body *body = tp_world_body(at->pass->world, at->body);
  for (uint32_t i = 0; i < feature.count; i++)
    if (set->tied_bodies[feature.corners[i]] == at->body) return;
  float seconds = at->pass->seconds, leeway = set->leeway + tp_body_turning_reach(body, seconds);
  tp_gap gap = tp_probe(piece, set->rows, feature, (tp_vec3){0}, set->radius, FLT_MAX / 2);
  tp_vec3 arm = tp_sub(gap.point, at->frame.position);
  float own = tp_feature_speed(set, feature, tp_neg(gap.normal));
  if (!(gap.separation - tp_max(0, own + tp_dot(body->velocity, gap.normal)) * seconds < leeway)) return;
  tp_vec3 surface = tp_body_surface_velocity(body, arm), swell = tp_sub(surface, tp_body_velocity_at(body, arm));
  float speed = tp_max(0, own + tp_dot(surface, gap.normal));
  tp_traits touched = tp_body_traits_at(body, at->part);
  tp_body_contact contact = {set,
                             feature,
                             at->body,
                             at->part,
                             triangle,
                             .friction = tp_traits_combine(&set->traits, &touched).friction,
                             .overlap = tp_max(0, -gap.separation),
                             .local_normal = tp_unrotate(at->frame.rotation, gap.normal),
                             .local_point = tp_unrotate(at->frame.rotation, arm),
                             .swell = swell,
                             .weights = {gap.weights[0], gap.weights[1], gap.weights[2]}};
  // Easing out of an overlap that it starts in, or has come to rest in, takes energy that the set never had.
  if (set->energy_allowed < 0 ? contact.overlap > 0 : set->rest_steps && contact.overlap > set->radius / 2)
    set->energy_allowed = DBL_MAX;
  float slack = 0.1f * set->radius;
  contact.touches = gap.separation - speed * seconds < slack;
  // What passes a corner closes on its plane too, so look again from where it would meet that.
  tp_vec3 way = tp_sub(set->velocities[feature.corners[0]], tp_add(body->velocity, swell));
  float left = gap.separation, time = 0;
  for (int look = 0; look < MOST_LOOKS && contact.touches && left > slack; look++) {
    time += left / speed;
    tp_gap then = tp_probe(piece, set->rows, feature, tp_scale(way, time), set->radius, FLT_MAX / 2);
    speed = tp_min(speed, tp_max(0, -tp_dot(way, then.normal)));
    left = then.separation;
    contact.touches = left - speed * tp_max(0, seconds - time) < slack;
  }
  at->pass->world->out_of_memory |= !TP_PUSH(at->contacts->found, contact);
  if (contact.touches) tell_both(at, feature, &gap, speed);
}

static void search_surface(search *at, const tp_part *part, tp_vec3 way, float reach) {
  tp_indices *triangles = &at->contacts->triangles;
  tp_transform into =
      tp_transform_relative(tp_transform_mul(at->frame, part->pose), (tp_transform){{0, 0, 0}, TP_QUAT_IDENTITY});
  for (uint32_t i = 0; i < at->count; i++) {
    triangles->count = 0;
    tp_box box = tp_box_expand(tp_box_sweep(at->boxes[i], tp_neg(way)), reach);
    tp_tree_query(&part->surface->tree, tp_box_transform(into, box), gather_triangle, at);
    if (triangles->count) qsort(triangles->items, triangles->count, sizeof(uint32_t), compare_indices);
    for (uint32_t j = 0; j < triangles->count; j++) {
      tp_convex piece;
      tp_probe_place(&piece, part, triangles->items[j], at->frame);
      consider(at, &piece, i, triangles->items[j]);
    }
  }
}

static bool clears_plane(const tp_convex *plane, tp_box box) {
  tp_vec3 half = tp_scale(tp_sub(box.max, box.min), 0.5f);
  return tp_dot(tp_sub(tp_add(box.min, half), plane->position), plane->axes.y) > tp_dot(half, tp_abs(plane->axes.y));
}

// A ball reaches only a little way between the corners of a feature that is much smaller, and those have contacts.
static bool is_left_to_corners(const search *at, const tp_convex *piece, tp_feature feature) {
  if (piece->kind != TP_CONVEX_SPHERE || feature.count == 1) return false;
  for (int i = 0; i < 3; i++) {
    tp_vec3 side = tp_sub(at->set->rows[feature.corners[i]].at, at->set->rows[feature.corners[(i + 1) % 3]].at);
    if (tp_dot(side, side) > piece->radius * at->set->radius) return false;
  }
  return true;
}

static void search_part(search *at, const tp_body *body) {
  const tp_part *part = &body->solid->collider.parts[at->part];
  tp_vec3 way = tp_scale(body->velocity, at->pass->seconds);
  float reach = tp_body_turning_reach(body, at->pass->seconds);
  if (part->kind == TP_PART_SURFACE) {
    search_surface(at, part, way, reach);
    return;
  }
  tp_convex piece;
  tp_probe_place(&piece, part, 0, at->frame);
  bool plane = part->kind == TP_PART_PLANE;
  if (plane && !tp_world_is_awake(at->pass->world, at->body) && clears_plane(&piece, at->box)) return;
  tp_box box = plane ? at->box : tp_box_expand(tp_box_sweep(tp_convex_bounds(&piece), way), reach);
  for (uint32_t i = 0; i < at->count; i++)
    if (tp_box_overlaps(box, at->boxes[i]) && !is_left_to_corners(at, &piece, at->features[i]))
      consider(at, &piece, i, 0);
}

static void search_run(search *at) {
  const tp_world *world = at->pass->world;
  tp_vec3 origin = tp_narrow(at->set->origin);
  at->contacts->bodies.count = 0;
  tp_broad_query(&world->broad, (tp_box){tp_add(at->box.min, origin), tp_add(at->box.max, origin)}, gather_body, at);
  for (uint32_t i = 0; i < at->contacts->bodies.count; i++) {
    at->body = at->contacts->bodies.items[i];
    at->frame = tp_body_frame(world, NULL, at->body, at->set->origin);
    const tp_body *body = tp_world_body(world, at->body);
    for (at->part = 0; at->part < body->solid->collider.part_count; at->part++) search_part(at, body);
  }
}

static void search_features(search *at, const uint32_t *indices, uint32_t corners, uint32_t count) {
  at->points = !indices;
  at->contacts->bodies.count = 0;
  tp_broad_query(&at->pass->world->broad, at->set->swept, gather_body, at);
  if (!at->contacts->bodies.count) return;
  for (uint32_t next = 0; next < count;) {
    at->box = TP_BOX_EMPTY;
    for (at->count = 0; at->count < RUN && next < count; next++) {
      tp_feature feature = tp_feature_at(indices, corners, next);
      if (tp_feature_is_absent(at->set, feature)) continue;
      at->features[at->count] = feature;
      at->boxes[at->count] = tp_feature_sweep(at->set, feature, at->pass->seconds);
      at->box = tp_box_union(at->box, at->boxes[at->count++]);
    }
    if (at->count) search_run(at);
  }
}

void tp_body_contacts_find(tp_body_contacts *contacts, tp_point_set *set, const tp_pass *pass) {
  search at = {.contacts = contacts, .set = set, .pass = pass};
  if (set->skin.triangle_count) search_features(&at, set->skin.triangles, 3, set->skin.triangle_count);
  if (set->skin.line_count) search_features(&at, set->skin.edges, 2, set->skin.line_count);
  search_features(&at, NULL, 1, set->count);
}
