#include "solver/points/contacts/sunken.h"

#include "solver/collision/cast.h"
#include "solver/core/cancel.h"
#include "solver/core/tolerances/points.h"
#include "solver/core/union_find.h"

// All in the surface's own frame.
typedef struct exit_search {
  const tp_surface *surface;
  tp_vec3 point, ray;
  bool inside;
  uint32_t triangle; // the nearest, so far
  tp_vec3 exit;      // on that
  float distance;
} exit_search;

static void corners_of(const exit_search *at, uint32_t triangle, tp_vec3 corners[3]) {
  for (int i = 0; i < 3; i++)
    corners[i] = tp_sub(at->surface->vertices[at->surface->triangles[triangle].vertices[i]], at->point);
}

static float count_crossing(void *context, uint32_t triangle, float reach) {
  exit_search *at = context;
  tp_vec3 corners[3];
  tp_dvec3 normal;
  double time = 1;
  corners_of(at, triangle, corners);
  at->inside ^= tp_cast_triangle((tp_dvec3[]){tp_widen(corners[0]), tp_widen(corners[1]), tp_widen(corners[2])},
                                 tp_widen(at->ray), &time, &normal);
  return reach;
}

// Whether a ray from the point crosses the surface an odd number of times. It runs askew, to miss edges.
static bool is_inside(exit_search *at) {
  tp_box bounds = at->surface->bounds, spot = {at->point, at->point};
  if (!tp_box_contains(bounds, spot)) return false;
  at->inside = false;
  at->ray = tp_scale((tp_vec3){0.5698403f, 0.9171873f, 0.7548777f}, tp_length(tp_sub(bounds.max, bounds.min)));
  tp_tree_cast(&at->surface->tree, spot, at->ray, count_crossing, at);
  return at->inside;
}

bool tp_surface_encloses(const tp_surface *surface, tp_transform pose, tp_vec3 place) {
  return is_inside(&(exit_search){surface, .point = tp_unrotate(pose.rotation, tp_sub(place, pose.position))});
}

bool tp_surface_houses(const tp_surface *surface, tp_transform pose, const tp_point_set *set) {
  enum { SAMPLES = 11 };
  float outside = 0;
  for (uint64_t i = 0; i < SAMPLES && outside <= (1 - TP_MOST_SUNKEN) * SAMPLES; i++)
    outside += !tp_surface_encloses(surface, pose, set->rows[i * set->count / SAMPLES].at);
  return outside <= (1 - TP_MOST_SUNKEN) * SAMPLES;
}

static bool weigh_exit(void *context, uint32_t triangle) {
  exit_search *at = context;
  tp_vec3 corners[3];
  float weights[3];
  corners_of(at, triangle, corners);
  tp_nearest_weights(corners, 3, (tp_vec3){0}, weights);
  tp_vec3 way =
      tp_mat3_apply((tp_mat3){corners[0], corners[1], corners[2]}, (tp_vec3){weights[0], weights[1], weights[2]});
  float distance = tp_length(way);
  if (distance < at->distance || (distance == at->distance && triangle < at->triangle)) {
    at->distance = distance;
    at->triangle = triangle;
    at->exit = tp_add(at->point, way);
  }
  return !tp_cancelled(1);
}

static void find_exit(exit_search *at, float reach) {
  at->distance = FLT_MAX;
  at->triangle = TP_NONE;
  for (bool found = false; !found && reach < 1e30f && !tp_cancelled(1); reach *= 2) {
    tp_tree_query(&at->surface->tree, tp_box_expand((tp_box){at->point, at->point}, reach), weigh_exit, at);
    found = at->distance <= reach;
  }
}

// An edge that passes through the surface twice has both ends on one side.
static bool is_cut(exit_search *at, tp_transform pose, const tp_point_set *set, const uint32_t ends[2]) {
  at->point = tp_unrotate(pose.rotation, tp_sub(set->rows[ends[0]].at, pose.position));
  at->ray = tp_unrotate(pose.rotation, tp_sub(set->rows[ends[1]].at, set->rows[ends[0]].at));
  at->inside = false;
  tp_tree_cast(&at->surface->tree, (tp_box){at->point, at->point}, at->ray, count_crossing, at);
  return at->inside;
}

// An open surface cuts a closed skin into patches. Those that border on a larger one have gone through it. Gives each
// point its patch, and then each patch whether it has; or NULL if the surface cuts nothing.
static const uint32_t *find_strays(tp_body_contacts *contacts, const tp_point_set *set, exit_search *at,
                                   tp_transform pose, tp_world *world) {
  const tp_point_skin *skin = &set->skin;
  size_t count = set->count;
  world->out_of_memory |= !TP_RESERVE(contacts->patches, 3 * count + skin->edge_count);
  if (world->out_of_memory) return NULL;
  uint32_t *patches = contacts->patches.items, *strays = patches + count, *sizes = strays + count,
           *cuts = sizes + count;
  uint32_t cut_count = 0;
  tp_union_find_reset(patches, set->count);
  for (uint32_t i = 0; i < skin->edge_count && !tp_cancelled(1); i++) {
    const uint32_t *ends = skin->edges + 2 * (size_t)i;
    if (is_cut(at, pose, set, ends))
      cuts[cut_count++] = i;
    else
      tp_union_find_join(patches, ends[0], ends[1]);
  }
  if (!cut_count) return NULL;
  memset(strays, 0, 2 * count * sizeof *strays);
  for (uint32_t i = 0; i < count; i++) sizes[patches[i] = tp_union_find_root(patches, i)]++;
  for (uint32_t i = 0; i < cut_count; i++) {
    uint32_t a = patches[skin->edges[2 * (size_t)cuts[i]]], b = patches[skin->edges[2 * (size_t)cuts[i] + 1]];
    if (a != b) strays[sizes[a] < sizes[b] || (sizes[a] == sizes[b] && a > b) ? a : b] = true;
  }
  return patches;
}

static void lead_out(tp_body_contacts *contacts, tp_point_set *set, const tp_step_context *step, uint32_t id,
                     uint32_t part_index) {
  const tp_body *body = tp_world_body(step->world, id);
  const tp_part *part = &body->solid->collider.parts[part_index];
  tp_transform frame = tp_body_frame(step->world, NULL, id, set->origin), pose = tp_transform_mul(frame, part->pose);
  tp_body_properties touched = tp_body_properties_at(body, part_index);
  exit_search at = {.surface = part->surface};
  const uint32_t *patches = part->surface->closed ? NULL : find_strays(contacts, set, &at, pose, step->world);
  if (!part->surface->closed && !patches) return;
  uint32_t count = 0;
  for (int pass = 0; pass < 2 && (float)count <= TP_MOST_SUNKEN * (float)set->count; pass++) {
    for (uint32_t i = 0; i < set->count && (pass == 0 || count) && !tp_cancelled(1); i++) {
      at.point = tp_unrotate(pose.rotation, tp_sub(set->rows[i].at, pose.position));
      if (!tp_point_is_free(set, i) || set->attached_bodies[i] != TP_NONE) continue;
      if (!(patches ? patches[set->count + patches[i]] : is_inside(&at))) continue;
      count += pass == 0;
      if (pass == 0) continue;
      find_exit(&at, set->radius);
      if (!(at.distance > set->rounding) || at.triangle == TP_NONE) continue;
      tp_vec3 exit = tp_transform_point(part->pose, at.exit), arm = tp_rotate(frame.rotation, exit);
      tp_body_contact contact = {set,
                                 tp_feature_at(NULL, 1, i),
                                 id,
                                 part_index,
                                 at.triangle,
                                 .friction = tp_properties_combine(&set->properties, &touched).friction,
                                 .overlap = at.distance + set->radius,
                                 .local_normal =
                                     tp_rotate(part->pose.rotation, tp_normalize(tp_sub(at.exit, at.point))),
                                 .local_point = exit,
                                 .swell = tp_sub(tp_body_surface_velocity(body, arm), tp_body_velocity_at(body, arm)),
                                 .weights = {1},
                                 .touches = true,
                                 .sunken = true};
      step->world->out_of_memory |= !TP_PUSH(contacts->found, contact);
      if (!tp_part_has_one_side(body, part)) set->attached_bodies[i] = id;
      set->sunken = true;
    }
  }
}

static float depth_in(const tp_convex *piece, tp_box bounds, const tp_point_set *set, uint32_t point) {
  tp_vec3 place = set->rows[point].at;
  if (!tp_point_is_free(set, point) || set->attached_bodies[point] != TP_NONE ||
      !tp_box_contains(bounds, (tp_box){place, place}))
    return 0;
  return -tp_probe(piece, set->rows, tp_feature_at(NULL, 1, point), (tp_vec3){0}, set->radius, FLT_MAX / 2).separation;
}

// If each point of a closed skin left a convex piece by its own nearest way, they would draw the skin over it. So all
// go the way of the skin's middle, if any lies deeper than `least`.
static void lift_out(tp_body_contacts *contacts, tp_point_set *set, const tp_step_context *step, uint32_t id,
                     uint32_t part, float least) {
  const tp_body *body = tp_world_body(step->world, id);
  tp_transform frame = tp_body_frame(step->world, NULL, id, set->origin);
  tp_convex piece;
  tp_probe_place(&piece, &body->solid->collider.parts[part], 0, frame);
  tp_box bounds = tp_box_expand(tp_convex_bounds(&piece), set->radius);
  uint32_t first = 0;
  while (first < set->count && !tp_cancelled(1) && !(depth_in(&piece, bounds, set, first) > least)) first++;
  if (first == set->count) return;
  tp_gap exit = tp_probe(&piece, &(tp_point_row){0}, tp_feature_at(NULL, 1, 0), (tp_vec3){0}, set->radius, FLT_MAX / 2);
  for (uint32_t i = 0; i < set->count && !tp_cancelled(1); i++) {
    if (!(depth_in(&piece, bounds, set, i) > 0)) continue;
    tp_body_contact contact = {set,
                               tp_feature_at(NULL, 1, i),
                               id,
                               part,
                               .overlap = set->radius + tp_dot(tp_sub(exit.point, set->rows[i].at), exit.normal),
                               .local_normal = tp_unrotate(frame.rotation, exit.normal),
                               .weights = {1},
                               .touches = true,
                               .sunken = true};
    contact.local_point =
        tp_unrotate(frame.rotation,
                    tp_sub(tp_add_scaled(set->rows[i].at, exit.normal, contact.overlap - set->radius), frame.position));
    step->world->out_of_memory |= !TP_PUSH(contacts->found, contact);
    set->attached_bodies[i] = id;
  }
  set->sunken = true;
}

static bool may_bury(void *context, tp_point_set *set, uint32_t id) {
  const tp_body *body = tp_world_body(context, id);
  return body->kind != TP_BODY_GHOST && (body->solid->concave || set->skin.closed);
}

void tp_sunken_points_find(tp_body_contacts *contacts, tp_point_set *set, const tp_step_context *step) {
  if (!tp_point_set_is_live(set) || !set->skin.edge_count || (set->clock && !set->sunken)) return;
  float least = 2 * set->radius;
  if (!set->sunken) least = tp_max(least, TP_BURIED_DEPTH * tp_length(tp_sub(set->bounds.max, set->bounds.min)));
  set->sunken = false;
  tp_search_near_bodies(&contacts->search, set, step, (tp_piece_visitor){may_bury, .context = step->world});
  for (uint32_t i = 0; i < contacts->search.bodies.count; i++) {
    uint32_t id = contacts->search.bodies.items[i];
    const tp_collider *collider = &tp_world_body(step->world, id)->solid->collider;
    for (uint32_t part = 0; part < collider->part_count; part++) {
      const tp_part *each = &collider->parts[part];
      if (each->kind == TP_PART_SURFACE && (each->surface->closed || set->skin.closed))
        lead_out(contacts, set, step, id, part);
      else if (each->kind != TP_PART_PLANE && set->skin.closed)
        lift_out(contacts, set, step, id, part, least);
    }
  }
}
