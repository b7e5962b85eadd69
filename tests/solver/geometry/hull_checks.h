// What the tests of shapes share.
#pragma once

#include "solver/core/random.h"
#include "solver/geometry/mass.h"
#include "tests/support/check.h"

static inline tp_dvec3 random_point(uint64_t seed, uint64_t index) {
  return (tp_dvec3){tp_random(seed, 3 * index) - 0.5, tp_random(seed, 3 * index + 1) - 0.5,
                    tp_random(seed, 3 * index + 2) - 0.5};
}

static inline tp_dvec3 triangle_area(const tp_mesh *mesh, size_t index) {
  const tp_dvec3 *points = mesh->data.points;
  const uint32_t *corners = mesh->triangles + 3 * index;
  return tp_dscale(
      tp_dcross(tp_dsub(points[corners[1]], points[corners[0]]), tp_dsub(points[corners[2]], points[corners[0]])), 0.5);
}

static inline double enclosed_volume(const tp_mesh *mesh) {
  double volume = 0;
  for (size_t i = 0; i < mesh->triangle_count; i++)
    volume += tp_ddot(triangle_area(mesh, i), mesh->data.points[mesh->triangles[3 * i]]) / 3;
  return volume;
}

static inline double hull_volume(const tp_hull *hull) { return tp_mass_of_hull(hull, 1).volume; }

static inline void assert_sound_hull(const tp_hull *hull) {
  assert_non_null(hull);
  assert_int_equal(hull->vertex_count + hull->face_count, hull->edge_count + 2);
  assert_true(hull_volume(hull) > 0 && hull->inner_radius > 0);
  float slack = 3e-4f * tp_length(tp_sub(hull->bounds.max, hull->bounds.min));
  for (const tp_plane *plane = hull->planes; plane < hull->planes + hull->face_count; plane++) {
    assert_close(tp_length(plane->normal), 1, 1e-5);
    for (uint32_t i = 0; i < hull->vertex_count; i++)
      assert_true(tp_dot(plane->normal, hull->vertices[i]) <= plane->offset + slack);
  }
  for (const tp_hull_edge *edge = hull->edges; edge < hull->edges + hull->edge_count; edge++) {
    assert_int_not_equal(edge->faces[0], edge->faces[1]);
    for (int i = 0; i < 4; i++) {
      tp_plane plane = hull->planes[edge->faces[i / 2]];
      assert_close(tp_dot(plane.normal, hull->vertices[edge->vertices[i % 2]]), plane.offset, slack);
    }
  }
}
