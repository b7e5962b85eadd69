#include "server/assets/cage.h"

#include "server/assets/nearest_triangle.h"

#include <string.h>

// A point's frame is its normal, and the edge that leaves it in its last triangle. The viewer does the same.
static void find_frames(const tp_cage *cage, const tp_dvec3 *points, tp_affine *frames) {
  uint32_t count = cage->coarse->data.point_count;
  memset(frames, 0, count * sizeof *frames);
  for (size_t first = 0; first < 3 * (size_t)cage->coarse->triangle_count; first += 3) {
    const uint32_t *at = cage->triangles + first;
    tp_dvec3 area = tp_dcross(tp_dsub(points[at[1]], points[at[0]]), tp_dsub(points[at[2]], points[at[0]]));
    for (int i = 0; i < 3 && tp_ddot(area, area) > 0; i++) {
      frames[at[i]].axes[0] = tp_dsub(points[at[(i + 1) % 3]], points[at[i]]);
      frames[at[i]].axes[2] = tp_dadd(frames[at[i]].axes[2], area);
    }
  }
  for (uint32_t i = 0; i < count; i++) {
    tp_dvec3 z = tp_dnormalize(frames[i].axes[2]), y = tp_dnormalize(tp_dcross(z, frames[i].axes[0]));
    frames[i] = tp_ddot(y, y) > 0 ? (tp_affine){.axes = {tp_dcross(y, z), y, z}} : TP_AFFINE_IDENTITY;
  }
}

// Starts from about the size of a triangle, and doubles that.
static tp_nearest_triangle nearest(const tp_triangle_search *search, tp_dvec3 point) {
  const tp_mesh *mesh = search->mesh;
  double outside = tp_dlength(tp_dsub(point, tp_dhighest(mesh->min, tp_dlowest(mesh->max, point))));
  double reach = outside + tp_dmax(tp_dlength(tp_dsub(mesh->max, mesh->min)) / sqrt(mesh->triangle_count) / 4, 1e-9);
  for (int round = 0; round < 80; round++, reach *= 2) {
    tp_nearest_triangle found = tp_find_nearest_triangle(search, point, (tp_dvec3){0}, reach);
    if (found.triangle != TP_NONE) return found;
  }
  return (tp_nearest_triangle){.weights = {1, 0, 0}};
}

bool tp_cage_bind(tp_cage *cage, tp_arena *arena, const tp_mesh *fine, const tp_mesh *coarse, const tp_mesh *whole,
                  const bool *kept) {
  uint32_t count = fine->data.point_count, *triangles = TP_NEW(arena, uint32_t, 3 * (size_t)coarse->triangle_count);
  *cage = (tp_cage){coarse,
                    triangles,
                    count,
                    tp_arena_allocate(arena, count, sizeof *cage->corners),
                    TP_NEW(arena, tp_vec3, count),
                    TP_NEW(arena, tp_dvec3, count),
                    TP_NEW(arena, bool, count),
                    TP_NEW(arena, tp_affine, coarse->data.point_count),
                    TP_NEW(arena, tp_affine, coarse->data.point_count)};
  tp_triangle_search search = {0};
  bool ready = triangles && cage->corners && cage->weights && cage->offsets && cage->torn && cage->rests &&
               cage->frames && tp_triangle_search_start(&search, whole);
  for (size_t i = 0; ready && i < 3 * (size_t)coarse->triangle_count; i++)
    triangles[i] = whole->welded[coarse->triangles[i]];
  for (uint32_t i = 0; ready && i < count; i++) {
    tp_nearest_triangle found = nearest(&search, fine->data.points[i]);
    cage->weights[i] = found.weights;
    cage->torn[i] = !kept[whole->triangle_faces[found.triangle]];
    cage->offsets[i] = fine->data.points[i];
    for (int j = 0; j < 3; j++) {
      uint32_t point = cage->corners[i][j] = whole->welded[whole->triangles[3 * (size_t)found.triangle + j]];
      cage->offsets[i] = tp_dadd_scaled(cage->offsets[i], whole->data.points[point], -tp_component(found.weights, j));
    }
  }
  if (ready) find_frames(cage, coarse->data.points, cage->rests);
  tp_tree_free(&search.tree);
  return ready;
}

void tp_cage_move(const tp_cage *cage, const tp_dvec3 *coarse, tp_dvec3 *fine) {
  find_frames(cage, coarse, cage->frames);
  for (uint32_t i = 0; i < cage->count; i++) {
    tp_dvec3 offset = cage->offsets[i], sum = {0};
    for (int j = 0; j < 3; j++) {
      uint32_t point = cage->corners[i][j];
      const tp_dvec3 *axes = cage->rests[point].axes;
      tp_dvec3 local = {tp_ddot(offset, axes[0]), tp_ddot(offset, axes[1]), tp_ddot(offset, axes[2])};
      tp_dvec3 place = tp_dadd(coarse[point], tp_affine_vector(&cage->frames[point], local));
      sum = tp_dadd_scaled(sum, place, tp_component(cage->weights[i], j));
    }
    fine[i] = sum;
  }
}
