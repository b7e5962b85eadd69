// The first thing that each ray meets.
#include "solver/collision/cast.h"
#include "solver/points/feature.h"
#include "solver/scene/internal.h"
#include "solver/scene/query_filter.h"

typedef struct ray_search {
  const tp_world *world;
  const tp_prepared_filter *filter;
  tp_dvec3 from, direction;
  double length;
  tp_ray_hit *hit;
} ray_search;

// The stretch of the ray near the body. It is cut in doubles, so that a long ray hits a small body where it should.
static bool cut_ray(const ray_search *search, const tp_body *body, double *enter, double *leave) {
  tp_dvec3 toward = tp_dsub(body->center, search->from);
  double middle = tp_ddot(toward, search->direction), reach = 1.01 * body->solid->collider.outer_radius;
  if (body->solid->endless) {
    tp_dvec3 normal = tp_drotate(tp_quat_widen(body->rotation), (tp_dvec3){0, 1, 0});
    middle = tp_ddot(toward, normal) / tp_ddot(search->direction, normal);
    reach = 1;
  }
  *enter = tp_dmax(middle - reach, 0);
  *leave = tp_dmin(middle + reach, search->length);
  return isfinite(middle) && *enter < *leave;
}

static void offer_hit(const ray_search *search, tp_element element, double distance, tp_dvec3 normal) {
  tp_ray_hit *hit = search->hit;
  if (hit->element.object &&
      (distance > hit->distance || (distance == hit->distance && tp_compare_elements(&element, &hit->element) > 0)))
    return;
  *hit = (tp_ray_hit){element, tp_dadd_scaled(search->from, search->direction, distance), normal, distance};
}

static float cast_at_body(void *context, uint32_t id, float reach) {
  const ray_search *search = context;
  const tp_body *body = tp_world_body(search->world, id);
  double enter, leave;
  if (body->kind == TP_BODY_GHOST || !tp_prepared_filter_admits(search->filter, body->properties) ||
      !cut_ray(search, body, &enter, &leave))
    return reach;
  tp_dquat rotation = tp_dquat_normalize(tp_quat_widen(body->rotation));
  tp_vec3 from =
      tp_narrow(tp_dunrotate(rotation, tp_dsub(tp_dadd_scaled(search->from, search->direction, enter), body->center)));
  tp_vec3 motion = tp_narrow(tp_dunrotate(rotation, tp_dscale(search->direction, leave - enter)));
  for (uint32_t share = 0; share < tp_share_count(body); share++) {
    tp_collider collider;
    tp_element element = tp_take_share(body, share, &collider);
    tp_hit hit;
    if (!tp_prepared_filter_ignores(search->filter, element) && tp_cast_ray(&collider, from, motion, &hit))
      offer_hit(search, element, enter + hit.time * (leave - enter), tp_drotate(rotation, tp_widen(hit.normal)));
  }
  return search->hit->element.object ? tp_min(reach, (float)(search->hit->distance / search->length) + 1e-5f) : reach;
}

// At a point's ball, or at the capsule between two points. The element is the nearer.
static void cast_at_link(const ray_search *search, const tp_point_set *set, tp_feature link) {
  tp_dvec3 first = set->positions[link.corners[0]], way = tp_dsub(set->positions[link.corners[1]], first);
  tp_dvec3 toward = tp_dsub(tp_dadd_scaled(first, way, 0.5), search->from);
  double middle = tp_ddot(toward, search->direction), half_length = link.count > 1 ? tp_dlength(way) / 2 : 0;
  double reach = 1.01 * (half_length + set->radius);
  double enter = tp_dmax(middle - reach, 0), leave = tp_dmin(middle + reach, search->length);
  tp_dvec3 aside = tp_dadd_scaled(toward, search->direction, -middle);
  if (tp_ddot(aside, aside) > reach * reach || enter >= leave) return;
  tp_vec3 axis = tp_narrow(tp_dnormalize(way.y < 0 ? tp_dneg(way) : way));
  tp_part part = {.kind = TP_PART_CAPSULE,
                  .pose.rotation = tp_quat_normalize((tp_quat){axis.z, 0, -axis.x, 1 + axis.y}),
                  .radius = set->radius,
                  .half_length = (float)half_length};
  tp_hit hit;
  if (!tp_cast_ray(&(tp_collider){.parts = &part, .part_count = 1},
                   tp_narrow(tp_dsub(tp_dscale(search->direction, enter), toward)),
                   tp_narrow(tp_dscale(search->direction, leave - enter)), &hit))
    return;
  tp_element element = {set->properties.owner, link.corners[tp_ddot(tp_widen(hit.point), way) > 0]};
  if (!tp_prepared_filter_ignores(search->filter, element))
    offer_hit(search, element, enter + hit.time * (leave - enter), tp_widen(hit.normal));
}

// The element is the nearest corner.
static void cast_at_face(const ray_search *search, const tp_point_set *set, tp_feature face) {
  tp_dvec3 corners[3], normal, motion = tp_dscale(search->direction, search->length);
  double time, least = DBL_MAX;
  for (int i = 0; i < 3; i++) corners[i] = tp_dsub(set->positions[face.corners[i]], search->from);
  if (!tp_cast_triangle(corners, motion, &time, &normal)) return;
  tp_element element = {set->properties.owner, 0};
  for (int i = 0; i < 3; i++) {
    double distance = tp_dlength(tp_dadd_scaled(corners[i], motion, -time));
    if (distance < least) element.index = face.corners[i];
    least = tp_dmin(distance, least);
  }
  if (!tp_prepared_filter_ignores(search->filter, element)) offer_hit(search, element, time * search->length, normal);
}

static void cast_at_features(const ray_search *search, const tp_point_set *set, const uint32_t *indices,
                             uint32_t corners, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    tp_feature feature = tp_feature_at(indices, corners, i);
    if (!tp_feature_is_absent(set, feature)) (corners == 3 ? cast_at_face : cast_at_link)(search, set, feature);
  }
}

static void cast_at_sets(const ray_search *search, const tp_scene_context *context) {
  for (const tp_point_set *set = NULL; (set = tp_next_solid_set(context, set));) {
    if (!tp_prepared_filter_admits(search->filter, &set->properties)) continue;
    cast_at_features(search, set, set->skin.triangles, 3, set->skin.triangle_count);
    cast_at_features(search, set, set->skin.edges, 2, set->skin.line_count);
    if (!set->skin.triangle_count && !set->skin.line_count) cast_at_features(search, set, NULL, 1, set->count);
  }
}

bool tp_scene_cast_rays(tp_scene *scene, const tp_query_filter *filter, const tp_ray *rays, uint32_t count,
                        tp_ray_hit *hits) {
  tp_prepared_filter admitted;
  if (!tp_prepared_filter_start(scene, filter, &admitted)) return false;
  for (uint32_t i = 0; i < count; i++) {
    tp_dvec3 way = tp_dsub(rays[i].to, rays[i].from);
    ray_search search = {&scene->context.world, &admitted, rays[i].from, tp_dnormalize(way), tp_dlength(way), &hits[i]};
    tp_vec3 from = tp_narrow(search.from);
    tp_box start = tp_box_expand((tp_box){from, from}, 4 * FLT_EPSILON * (tp_length(from) + (float)search.length));
    hits[i] = (tp_ray_hit){0};
    if (search.length == 0) continue;
    tp_broad_cast(&search.world->broad, start, tp_narrow(way), cast_at_body, &search);
    cast_at_sets(&search, &scene->context);
  }
  TP_RELEASE(admitted.ignored);
  return true;
}
