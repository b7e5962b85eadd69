// What the tests of shapes share.
#pragma once

#include "solver/collision/nearest.h"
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
  assert_int_equal(hull->vertex_count + hull->face_count, hull->face_starts[hull->face_count] / 2 + 2);
  assert_true(hull_volume(hull) > 0 && hull->inner_radius > 0);
  float slack = 3e-4f * tp_length(tp_sub(hull->bounds.max, hull->bounds.min));
  for (const tp_plane *plane = hull->planes; plane < hull->planes + hull->face_count; plane++) {
    assert_close(tp_length(plane->normal), 1, 1e-5);
    for (uint32_t i = 0; i < hull->vertex_count; i++)
      assert_true(tp_dot(plane->normal, hull->vertices[i]) <= plane->offset + slack);
  }
  assert_int_equal(hull->fan_starts[hull->vertex_count], hull->face_starts[hull->face_count]);
  for (uint32_t vertex = 0; vertex < hull->vertex_count; vertex++) {
    tp_vec3 point = hull->vertices[vertex], end = tp_scale(hull->capsule.axis, hull->capsule.half_length);
    for (uint32_t i = hull->fan_starts[vertex]; i < hull->fan_starts[vertex + 1]; i++) {
      assert_true(i == hull->fan_starts[vertex] || hull->fans[i] > hull->fans[i - 1]);
      assert_close(tp_dot(hull->planes[hull->fans[i]].normal, point), hull->planes[hull->fans[i]].offset, slack);
    }
    assert_true(hull->fan_starts[vertex + 1] - hull->fan_starts[vertex] >= 2);
    assert_close(tp_length(tp_sub(tp_four_lane(hull->groups[vertex / 4], (int)(vertex % 4)), point)), 0, 0);
    tp_vec3 on_axis = tp_segment_nearest(tp_sub(hull->capsule.middle, end), tp_add(hull->capsule.middle, end), point);
    assert_true(tp_length(tp_sub(point, on_axis)) <= hull->capsule.radius + slack);
  }
}
