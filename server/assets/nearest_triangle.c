#include "server/assets/nearest_triangle.h"

#include "solver/points/feature.h"

static const double parallel_cosine = 0.9;

typedef struct query {
  const tp_mesh *mesh;
  tp_dvec3 point, facing;
  double reach, best_cost;
  tp_nearest_triangle best;
} query;

bool tp_triangle_search_start(tp_triangle_search *search, const tp_mesh *mesh) {
  search->mesh = mesh;
  tp_box *boxes = calloc((size_t)mesh->triangle_count + 1, sizeof *boxes);
  for (size_t i = 0; boxes && i < mesh->triangle_count; i++) {
    boxes[i] = TP_BOX_EMPTY;
    for (size_t j = 3 * i; j < 3 * i + 3; j++)
      boxes[i] = tp_box_include(boxes[i], tp_narrow(mesh->data.points[mesh->triangles[j]]));
  }
  bool built = boxes && tp_tree_build(&search->tree, boxes, mesh->triangle_count);
  free(boxes);
  return built;
}

static bool try_triangle(void *context, uint32_t triangle) {
  query *ask = context;
  double cosine = 1;
  if (tp_ddot(ask->facing, ask->facing) > 0)
    cosine = tp_ddot(ask->facing, tp_dnormalize(tp_triangle_area(ask->mesh, triangle)));
  if (fabs(cosine) < parallel_cosine) return true;
  tp_vec3 corners[3];
  float weights[3];
  for (size_t i = 0; i < 3; i++)
    corners[i] = tp_narrow(tp_dsub(ask->mesh->data.points[ask->mesh->triangles[3 * (size_t)triangle + i]], ask->point));
  tp_nearest_weights(corners, 3, (tp_vec3){0}, weights);
  tp_vec3 shares = {weights[0], weights[1], weights[2]};
  double distance = tp_length(tp_mat3_apply((tp_mat3){corners[0], corners[1], corners[2]}, shares));
  double cost = distance + (cosine < 0 ? ask->reach : 0);
  // The tree visits in no promised order, so ties go to the lowest index.
  if (distance > ask->reach || cost > ask->best_cost || (cost == ask->best_cost && triangle > ask->best.triangle))
    return true;
  ask->best_cost = cost;
  ask->best = (tp_nearest_triangle){triangle, distance, shares};
  return true;
}

tp_nearest_triangle tp_find_nearest_triangle(const tp_triangle_search *search, tp_dvec3 point, tp_dvec3 facing,
                                             double reach) {
  query ask = {search->mesh, point, facing, reach, INFINITY, {.triangle = TP_NONE}};
  tp_box box = tp_box_expand((tp_box){tp_narrow(point), tp_narrow(point)}, (float)(reach + 1e-6 * tp_dlength(point)));
  tp_tree_query(&search->tree, box, try_triangle, &ask);
  return ask.best;
}
