// What lies at a point of a body's surface. Ties go to the lower index, so that no result depends on a tree's shape.
#include "solver/rigid/body.h"

#include "solver/collision/nearest.h"

typedef struct surface_search {
  const void *within;
  tp_vec3 point, nearest;
  float distance;
  uint32_t found;
} surface_search;

static void offer(surface_search *look, uint32_t item, float distance, tp_vec3 nearest) {
  if (distance < look->distance || (distance == look->distance && item < look->found))
    look->distance = distance, look->found = item, look->nearest = nearest;
}

// Widens the search until it holds something that is nearer than anything outside could be.
static void find_nearest(surface_search *look, const tp_tree *tree, float reach, tp_tree_visitor *visit) {
  for (int round = 0; round < 24 && look->distance > reach / 4; round++, reach *= 4)
    tp_tree_query(tree, tp_box_expand((tp_box){look->point, look->point}, reach), visit, look);
}

static bool visit_triangle(void *context, uint32_t index) {
  surface_search *look = context;
  const tp_surface *surface = look->within;
  const tp_triangle *triangle = &surface->triangles[index];
  tp_vec3 corners[3];
  for (int i = 0; i < 3; i++) corners[i] = surface->vertices[triangle->vertices[i]];
  tp_vec3 nearest =
      tp_triangle_covers(corners, triangle->normal, look->point)
          ? tp_add_scaled(look->point, triangle->normal, tp_dot(tp_sub(corners[0], look->point), triangle->normal))
          : tp_triangle_rim_nearest(corners, look->point);
  offer(look, index, tp_length(tp_sub(nearest, look->point)), nearest);
  return true;
}

tp_vec3 tp_deformation_within(const tp_deformation *deformation, uint32_t triangle, tp_vec3 point) {
  const tp_surface *surface = deformation->surface;
  const uint32_t *corners = surface->triangles[triangle].vertices;
  tp_vec3 sum = {0};
  float total = 0;
  for (int i = 0; i < 3; i++) {
    float area = tp_length(tp_cross(tp_sub(surface->vertices[corners[(i + 1) % 3]], point),
                                    tp_sub(surface->vertices[corners[(i + 2) % 3]], point)));
    sum = tp_add_scaled(sum, deformation->velocities[corners[i]], area), total += area;
  }
  return total > 1e-30f ? tp_scale(sum, 1 / total) : deformation->velocities[corners[0]];
}

static tp_vec3 deformation_at(const tp_deformation *deformation, tp_vec3 point, float reach) {
  const tp_surface *surface = deformation->surface;
  surface_search look = {surface, point, point, FLT_MAX, 0};
  if (!surface) {
    for (uint32_t i = 0; i < deformation->point_count; i++)
      offer(&look, i, tp_length(tp_sub(deformation->points[i], point)), point);
    return deformation->velocities[look.found];
  }
  find_nearest(&look, &surface->tree, reach, visit_triangle);
  return tp_deformation_within(deformation, look.found, look.nearest);
}

tp_vec3 tp_body_surface_velocity(const tp_body *body, tp_vec3 arm) {
  tp_vec3 velocity = tp_body_velocity_at(body, arm);
  if (!body->properties->deformation) return velocity;
  tp_vec3 point = tp_add(tp_unrotate(body->rotation, arm), tp_narrow(body->solid->center));
  return tp_add(velocity,
                tp_rotate(body->rotation, deformation_at(body->properties->deformation, point, body->solid->margin)));
}

// A cluster's parts are all hulls, and none is turned.
static bool visit_hull(void *context, uint32_t index) {
  surface_search *look = context;
  const tp_part *part = (const tp_part *)look->within + index;
  tp_vec3 point = tp_sub(look->point, part->pose.position);
  float distance =
      tp_length(tp_sub(point, tp_lowest(tp_highest(point, part->hull->bounds.min), part->hull->bounds.max)));
  for (uint32_t i = 0; i < part->hull->face_count; i++)
    distance = tp_max(distance, tp_dot(part->hull->planes[i].normal, point) - part->hull->planes[i].offset);
  offer(look, index, distance, point);
  return true;
}

uint32_t tp_body_element_at(const tp_body *body, tp_dvec3 point) {
  const tp_solid *solid = body->solid;
  if (!solid->elements) return tp_body_element(body);
  surface_search look = {.within = solid->collider.parts,
                         .point = tp_unrotate(body->rotation, tp_narrow(tp_dsub(point, body->center))),
                         .distance = FLT_MAX};
  if (solid->collider.tree) find_nearest(&look, solid->collider.tree, solid->margin, visit_hull);
  for (uint32_t i = 0; !solid->collider.tree && i < solid->collider.part_count; i++) visit_hull(&look, i);
  return solid->elements[look.found];
}
