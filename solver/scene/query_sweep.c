// The first thing that a moving shape meets.
#include "solver/collision/cast.h"
#include "solver/core/cancel.h"
#include "solver/model/solid.h"
#include "solver/points/feature.h"
#include "solver/scene/internal.h"
#include "solver/scene/query_filter.h"

typedef struct sweep_search {
  const tp_world *world;
  const tp_prepared_filter *filter;
  tp_body probe; // at the start
  tp_dvec3 direction;
  double length;
  tp_ray_hit *hit;
} sweep_search;

// A part of the way. It is cut in doubles, so that a long sweep hits a small body where it should.
typedef struct sweep_stretch {
  double enter, leave;
  tp_dvec3 center; // of the probe, where it enters
} sweep_stretch;

static bool cut_way(const sweep_search *search, double middle, double reach, sweep_stretch *part) {
  double end = search->hit->element.object ? tp_dmin(search->length, search->hit->distance + reach) : search->length;
  part->enter = tp_dmax(middle - reach, 0);
  part->leave = tp_dmin(middle + reach, search->length);
  part->center = tp_dadd_scaled(search->probe.center, search->direction, part->enter);
  return part->enter < tp_dmin(part->leave, end);
}

static bool cut_at_ball(const sweep_search *search, tp_dvec3 center, double radius, sweep_stretch *part) {
  tp_dvec3 toward = tp_dsub(center, search->probe.center);
  double middle = tp_ddot(toward, search->direction);
  double reach = 1.01 * (radius + search->probe.solid->collider.outer_radius);
  return tp_dlength(tp_dadd_scaled(toward, search->direction, -middle)) <= reach &&
         cut_way(search, middle, reach, part);
}

static bool cut_at_plane(const sweep_search *search, const tp_body *plane, sweep_stretch *part) {
  tp_dvec3 normal = tp_dnormalize(tp_drotate(tp_quat_widen(plane->rotation), (tp_dvec3){0, 1, 0}));
  double closing = -tp_ddot(search->direction, normal);
  double height = tp_ddot(tp_dsub(search->probe.center, plane->center), normal);
  return closing > 0 &&
         cut_way(search, height / closing, 1.01 * search->probe.solid->collider.outer_radius / closing, part);
}

// The encounter lacks its motion. False if there is no hit.
static bool cast_along(const sweep_search *search, tp_encounter encounter, const sweep_stretch *part,
                       tp_ray_hit *found) {
  double length = part->leave - part->enter;
  encounter.motion = tp_narrow(tp_dscale(search->direction, -length));
  tp_hit hit;
  if (!tp_cast_closing(&encounter, &hit)) return false;
  found->distance = part->enter + hit.time * length;
  found->point = tp_dadd(tp_dadd_scaled(search->probe.center, search->direction, found->distance), tp_widen(hit.point));
  found->normal = tp_widen(tp_neg(hit.normal));
  return true;
}

static void sweep_body(const sweep_search *search, const tp_body *body) {
  sweep_stretch part;
  if (!tp_prepared_filter_finds(search->filter, body) ||
      !(body->solid->endless ? cut_at_plane(search, body, &part)
                             : cut_at_ball(search, body->center, body->solid->collider.outer_radius, &part)))
    return;
  tp_body probe = search->probe;
  probe.center = part.center;
  tp_encounter encounter = tp_bodies_encounter(&probe, body);
  for (uint32_t share = 0; share < tp_share_count(body) && !tp_cancelled(1); share++) {
    tp_collider collider;
    tp_ray_hit found = {.element = tp_take_share(body, share, &collider)};
    encounter.b = &collider;
    if (!tp_prepared_filter_ignores(search->filter, found.element) && cast_along(search, encounter, &part, &found))
      tp_keep_nearer_hit(search->hit, &found);
  }
}

static float sweep_listed_body(void *context, uint32_t id, float reach) {
  const sweep_search *search = context;
  if (!tp_prepared_filter_rewinds(search->filter, id)) sweep_body(search, tp_world_body(search->world, id));
  return search->hit->element.object ? tp_min(reach, (float)(search->hit->distance / search->length) + 1e-5f) : reach;
}

// A face's corners are given from its middle, with the spare that a surface has.
static bool cast_at_face(const sweep_search *search, tp_encounter encounter, tp_vec3 corners[4],
                         const sweep_stretch *part, tp_ray_hit *found) {
  tp_vec3 normal = tp_cross(tp_sub(corners[1], corners[0]), tp_sub(corners[2], corners[0]));
  if (!(tp_dot(normal, normal) > 0)) return false;
  tp_triangle triangle = {
      {0, 1, 2}, {TP_NONE, TP_NONE, TP_NONE}, tp_normalize(normal), {INT16_MAX, INT16_MAX, INT16_MAX}};
  tp_surface surface = {.vertices = corners, .triangles = &triangle, .vertex_count = 3, .triangle_count = 1};
  surface.bounds = tp_box_include(tp_box_include((tp_box){corners[0], corners[0]}, corners[1]), corners[2]);
  tp_part face = {.kind = TP_PART_SURFACE, .pose.rotation = TP_QUAT_IDENTITY, .surface = &surface};
  encounter.b = &(tp_collider){.parts = &face, .part_count = 1, .bounds = surface.bounds};
  bool hits = tp_tree_build(&surface.tree, &surface.bounds, 1) && cast_along(search, encounter, part, found);
  tp_tree_free(&surface.tree);
  return hits;
}

// As for a ray, a face has no thickness, and the element is the corner that is nearest to the hit.
static void sweep_feature(void *context, const tp_point_set *set, tp_feature feature) {
  const sweep_search *search = context;
  tp_dvec3 middle = {0};
  for (uint32_t i = 0; i < feature.count; i++)
    middle = tp_dadd_scaled(middle, set->positions[feature.corners[i]], 1.0 / feature.count);
  tp_vec3 corners[4] = {0};
  float radius = 0;
  for (uint32_t i = 0; i < 3; i++) {
    corners[i] = tp_narrow(tp_dsub(set->positions[feature.corners[i]], middle));
    radius = tp_max(radius, tp_length(corners[i]));
  }
  sweep_stretch part;
  if (!cut_at_ball(search, middle, radius + set->radius, &part)) return;
  tp_part link = tp_link_part(set, feature);
  tp_collider collider = {.parts = &link, .part_count = 1, .bounds = tp_part_bounds(&link, link.pose)};
  tp_encounter encounter = {.a = &search->probe.solid->collider,
                            .b = &collider,
                            .rotation_a = search->probe.rotation,
                            .rotation_b = TP_QUAT_IDENTITY,
                            .offset = tp_narrow(tp_dsub(middle, part.center))};
  tp_ray_hit found = {.element = {set->properties.owner, feature.corners[0]}};
  if (!(feature.count == 3 ? cast_at_face(search, encounter, corners, &part, &found)
                           : cast_along(search, encounter, &part, &found)))
    return;
  for (uint32_t i = 1; i < feature.count; i++)
    if (tp_dlength(tp_dsub(set->positions[feature.corners[i]], found.point)) <
        tp_dlength(tp_dsub(set->positions[found.element.index], found.point)))
      found.element.index = feature.corners[i];
  if (!tp_prepared_filter_ignores(search->filter, found.element)) tp_keep_nearer_hit(search->hit, &found);
}

static void sweep(sweep_search *search, const tp_scene_context *context) {
  tp_box box = tp_box_expand(tp_body_box(&search->probe), 4 * FLT_EPSILON * (float)search->length);
  tp_broad_cast(&search->world->broad, box, tp_narrow(tp_dscale(search->direction, search->length)), sweep_listed_body,
                search);
  for (uint32_t i = 0; i < search->filter->rewound.bodies.count; i++)
    sweep_body(search, &search->filter->rewound.bodies.items[i]);
  tp_visit_features(context, search->filter, sweep_feature, search);
}

bool tp_scene_sweep(tp_scene *scene, const tp_query_filter *filter, const tp_shape *shape, tp_pose from, tp_dvec3 to,
                    tp_ray_hit *hit, tp_error *error) {
  tp_arena arena = {0};
  tp_solid solid;
  tp_solid_recipe recipe = {.shape = shape, .scale = {1, 1, 1}, .density = 1, .needs_volume = true, .moves = true};
  *hit = (tp_ray_hit){0};
  bool done = tp_solid_build(&solid, &recipe, &arena, error);
  if (done) {
    tp_prepared_filter admitted = {0};
    tp_dvec3 way = tp_dsub(to, from.position);
    sweep_search search = {&scene->context.world, &admitted,       {.solid = &solid},
                           tp_dnormalize(way),    tp_dlength(way), hit};
    tp_body_set_pose(&search.probe, from);
    done = (!solid.concave || tp_invalid(error, "shape: a plane or a surface cannot be swept, as it has no inside")) &&
           (tp_prepared_filter_start(scene, filter, &admitted) || tp_out_of_memory(error));
    if (done && search.length > 0) sweep(&search, &scene->context);
    tp_prepared_filter_free(&admitted);
    tp_solid_free(&solid);
  }
  tp_arena_free(&arena);
  return done;
}
