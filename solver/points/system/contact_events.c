#include "solver/points/system/contact_events.h"

#include "solver/collision/cast.h"

typedef struct looking {
  tp_contact_event_search *room;
  const tp_step_context *step;
  tp_contact_listener listener;
  tp_point_set *set, *other;
  uint32_t point; // of `set`
  bool any;       // body is wanted
} looking;

void tp_contact_event_search_free(tp_contact_event_search *room) {
  tp_body_search_free(&room->bodies);
  tp_skin_search_free(&room->skins);
  tp_neighbour_grid_free(&room->neighbour_grid);
  tp_set_tree_free(&room->tree);
}

static bool notices(tp_body_kind kind, tp_body_kind other) {
  if (kind == TP_BODY_GHOST) return other == TP_BODY_DRIVEN || other == TP_BODY_ARMED || other == TP_BODY_DYNAMIC;
  return (kind == TP_BODY_DYNAMIC || kind == TP_BODY_ARMED) && other != TP_BODY_ABSENT;
}

bool tp_parties_meet(tp_party a, tp_party b) {
  return (notices(a.kind, b.kind) || notices(b.kind, a.kind)) && tp_properties_collide(a.properties, b.properties);
}

static bool wants(const looking *at, tp_party other) {
  tp_party own = tp_set_party(at->set);
  return at->listener.wants(at->listener.context, own, other) && tp_parties_meet(own, other);
}

static bool passes_through(const looking *at, tp_party other) {
  return at->set->kind == TP_BODY_GHOST || other.kind == TP_BODY_GHOST;
}

// The gap within which a touch begins. Gravity could close a little more, and the contact would then take the speed
// away unseen.
static float slack_of(const looking *at, tp_party other, float radius) {
  const tp_step_context *step = at->step;
  return passes_through(at, other) ? 0 : 0.1f * radius + tp_length(step->gravity) * step->seconds * step->seconds;
}

// How much wider it must get for the touch to end, so that what rests or slides does not flicker.
static float play_of(float radius) { return 0.3f * radius; }

// `least` is the narrowest that the gap will get.
static void see(const looking *at, tp_contact_event event, float least, float radius) {
  float slack = slack_of(at, event.parties[1], radius);
  event.barely = least > slack;
  if (least <= slack + play_of(radius)) at->listener.see(at->listener.context, &event);
}

static tp_box reach_of(const tp_point_set *set) {
  tp_box box = tp_box_expand(set->bounds, 2 * set->radius);
  return set->active ? set->swept : set->narrows ? tp_box_union(box, set->swept) : box;
}

static void give_rows(tp_point_set *set, const tp_step_context *step) {
  if (!set->active) tp_point_set_fill_rows(set, step);
}

// Whether a ray from the place crosses the closed skin an odd number of times. It runs askew, to miss edges.
static bool encloses(const tp_point_set *set, tp_dvec3 place) {
  if (!set->skin.closed || !tp_box_contains(set->bounds, (tp_box){tp_narrow(place), tp_narrow(place)})) return false;
  tp_dvec3 ray =
      tp_dscale((tp_dvec3){0.7548777, 0.5698403, 0.9171873}, tp_length(tp_sub(set->bounds.max, set->bounds.min)));
  bool inside = false;
  for (size_t i = 0; i < 3 * (size_t)set->skin.triangle_count; i += 3) {
    tp_dvec3 corners[3], normal;
    double time = 1;
    for (int j = 0; j < 3; j++) corners[j] = tp_dsub(set->positions[set->skin.triangles[i + j]], place);
    inside ^= tp_cast_triangle(corners, ray, &time, &normal);
  }
  return inside;
}

// What lies wholly within a closed skin touches none of its faces.
static void look_inside(const looking *at, tp_point_set *set, tp_party other, uint32_t element, tp_dvec3 place) {
  if (!encloses(set, place)) return;
  tp_contact_event event = {{tp_set_party(set), other}, {0, element}, .place = place};
  double least = DBL_MAX;
  for (uint32_t i = 0; i < set->count; i++) {
    double distance = tp_dlength(tp_dsub(set->positions[i], place));
    if (distance < least) least = distance, event.elements[0] = i;
  }
  at->listener.see(at->listener.context, &event);
}

static bool wants_body(void *context, tp_point_set *set, uint32_t id) {
  (void)set;
  const looking *at = context;
  return wants(at, tp_body_party(at->step->world, id));
}

static bool glance_at_body(void *context, uint32_t id) {
  looking *at = context;
  tp_party other = tp_body_party(at->step->world, id);
  const tp_body *body = tp_world_body(at->step->world, id);
  if (!wants(at, other)) return true;
  at->any = true;
  if (passes_through(at, other) && !body->solid->concave)
    look_inside(at, at->set, other, tp_body_element(body), body->center);
  return true;
}

// A corner that touches has an event of its own.
static bool corner_touches(const tp_near_piece *near, float slack) {
  for (uint32_t i = 0; near->feature.count > 1 && i < near->feature.count; i++) {
    tp_feature corner = tp_feature_at(NULL, 1, near->feature.corners[i]);
    if (tp_probe(&near->piece, near->set->rows, corner, (tp_vec3){0}, near->set->radius, FLT_MAX / 2).separation <=
        slack)
      return true;
  }
  return false;
}

static void see_piece(void *context, const tp_near_piece *near) {
  const looking *at = context;
  tp_party other = tp_body_party(at->step->world, near->body);
  float slack = slack_of(at, other, at->set->radius);
  tp_approach approach;
  if ((!passes_through(at, other) && tp_piece_is_attached(near)) || corner_touches(near, slack) ||
      !tp_piece_approach(near, slack + 0.01f * at->set->radius, &approach))
    return;
  tp_dvec3 place = tp_dadd(at->set->origin, tp_widen(approach.gap.point));
  tp_contact_event event = {{tp_set_party(at->set), other},
                            {tp_feature_nearest(near->feature, approach.gap.weights),
                             tp_body_element_at(tp_world_body(at->step->world, near->body), place)},
                            place,
                            approach.gap.normal,
                            .speed = approach.speed};
  see(at, event, approach.least, at->set->radius);
}

static void look_at_bodies(looking *at) {
  at->any = false;
  tp_broad_query(&at->step->world->broad, reach_of(at->set), glance_at_body, at);
  if (!at->any) return;
  give_rows(at->set, at->step);
  tp_search_bodies(&at->room->bodies, at->set, at->step, (tp_piece_visitor){wants_body, see_piece, .context = at});
}

static void see_skins(void *context, const tp_near_skins *near) {
  const tp_skin_side *a = &near->pair.a, *b = &near->pair.b;
  tp_vec3 place =
      tp_add_scaled(tp_feature_place(b->set->rows, b->feature, b->weights), near->pair.normal, b->set->radius);
  tp_contact_event event = {{tp_set_party(a->set), tp_set_party(b->set)},
                            {tp_feature_nearest(a->feature, a->weights), tp_feature_nearest(b->feature, b->weights)},
                            tp_dadd(b->set->origin, tp_widen(place)),
                            near->pair.normal,
                            .speed = near->speed};
  looking turned = *(const looking *)context;
  turned.set = a->set;
  see(&turned, event, near->least, a->set->radius + b->set->radius);
}

static void see_point(void *context, uint32_t point, float approach) {
  const looking *at = context;
  const tp_point_set *a = at->set, *b = at->other;
  if (a == b ? point <= at->point : tp_points_are_attached(a, at->point, b, point)) return;
  float seconds = at->step->seconds, radius = a->radius + b->radius;
  tp_vec3 between = tp_narrow(tp_dsub(a->positions[at->point], b->positions[point])), normal = tp_normalize(between);
  tp_vec3 way = tp_scale(tp_sub(a->velocities[at->point], b->velocities[point]), seconds);
  float time = tp_clamp(-tp_dot(between, way) / tp_max(tp_dot(way, way), FLT_MIN), 0, 1);
  tp_contact_event event = {{tp_set_party(at->set), tp_set_party(at->other)},
                            {at->point, point},
                            tp_dadd_scaled(b->positions[point], tp_widen(normal), b->radius),
                            normal,
                            .speed = seconds > 0 ? tp_max(approach, 0) / seconds : 0};
  see(at, event, tp_length(tp_add_scaled(between, way, time)) - radius, radius);
}

static void look_at_points(looking *at) {
  const tp_point_set *a = at->set, *b = at->other;
  tp_neighbour_grid *neighbour_grid = &at->room->neighbour_grid;
  float radius = a->radius + b->radius, seconds = at->step->seconds;
  neighbour_grid->set = at->other;
  neighbour_grid->visitor_radius = a->radius + slack_of(at, tp_set_party(at->other), radius) + play_of(radius);
  if (!tp_neighbour_grid_take_for_step(neighbour_grid, seconds)) {
    at->step->world->out_of_memory = true;
    return;
  }
  for (at->point = 0; at->point < a->count; at->point++) {
    tp_path path = {tp_add(a->rows[at->point].at, tp_point_set_offset(b, a)),
                    tp_scale(a->velocities[at->point], seconds), neighbour_grid->visitor_radius};
    if (!(a->flags[at->point] & TP_POINT_ABSENT)) tp_walk_path(neighbour_grid, path, see_point, at);
  }
}

static void look_for_points_inside(const looking *at, tp_point_set *set, tp_point_set *other) {
  for (uint32_t i = 0; set->skin.closed && i < other->count && wants(at, tp_set_party(at->other)); i++)
    if (!(other->flags[i] & TP_POINT_ABSENT)) look_inside(at, set, tp_set_party(other), i, other->positions[i]);
}

// The points of one set count as touching each other only if they are loose.
static void look_at_set(looking *at) {
  tp_point_set *a = at->set, *b = at->other;
  if ((a == b && !a->loose) || !tp_box_overlaps(reach_of(a), reach_of(b)) || !wants(at, tp_set_party(b))) return;
  give_rows(a, at->step);
  give_rows(b, at->step);
  if (!a->skin.triangle_count && !b->skin.triangle_count) look_at_points(at);
  tp_search_skins(&at->room->skins, a, b, at->step, see_skins, at);
  if (!passes_through(at, tp_set_party(b))) return;
  look_for_points_inside(at, a, b);
  look_for_points_inside(at, b, a);
}

// Unless the sets are many, looking around each costs less than finding that out.
static bool no_body_is_watched(const tp_world *world, uint32_t set_count) {
  enum { BODIES_PER_LOOK = 8 };
  if (world->bodies.count / BODIES_PER_LOOK > set_count) return false;
  for (uint32_t i = 0; i < world->bodies.count; i++) {
    const tp_body *body = &world->bodies.items[i];
    if (body->kind == TP_BODY_GHOST || (body->kind != TP_BODY_ABSENT && body->properties->report_contacts))
      return false;
  }
  return true;
}

void tp_points_look(tp_contact_event_search *room, const tp_points *points, const tp_step_context *step,
                    tp_contact_listener listener) {
  looking at = {.room = room, .step = step, .listener = listener};
  bool among_sets = !listener.watched_only;
  uint32_t set_count = 0;
  TP_EACH_SET(points, set) {
    among_sets |= set->kind == TP_BODY_GHOST || set->properties.report_contacts;
    set_count++;
  }
  if (!among_sets && no_body_is_watched(step->world, set_count)) return;
  if (among_sets) tp_set_tree_build(&room->tree, points->first, step->world);
  for (at.set = points->first; at.set; at.set = at.set->next) {
    look_at_bodies(&at);
    if (!among_sets) continue;
    TP_EACH_SET_NEAR(&room->tree, reach_of(at.set), other) {
      at.other = other;
      if (other->order >= at.set->order) look_at_set(&at);
    }
  }
}

bool tp_points_look_now(const tp_points *points, tp_world *world, tp_contact_listener listener) {
  const tp_step_context instant = {.world = world};
  TP_EACH_SET(points, set) {
    set->active = false;
    tp_point_set_activate(set, &instant);
  }
  for (const tp_attachments *attachments = points->first_attachments; attachments; attachments = attachments->next)
    tp_attachments_exempt(attachments);
  tp_contact_event_search room = {0};
  bool was_short = world->out_of_memory;
  world->out_of_memory = false;
  tp_points_look(&room, points, &instant, listener);
  bool sound = !world->out_of_memory;
  world->out_of_memory = was_short;
  tp_contact_event_search_free(&room);
  return sound;
}
