#include "solver/geometry/primitives.h"

#include "solver/core/trigonometry.h"
#include "solver/geometry/mesh_builder.h"

enum { SEGMENTS = 32, CAP_RINGS = 8 };

tp_mesh_data tp_box_polygons(tp_dvec3 size, tp_dvec3 points[8]) {
  static const uint32_t starts[] = {0, 4, 8, 12, 16, 20, 24};
  static const uint32_t corners[] = {1, 3, 7, 5, 0, 4, 6, 2, 2, 6, 7, 3, 0, 1, 5, 4, 4, 5, 7, 6, 0, 2, 3, 1};
  for (int i = 0; i < 8; i++) points[i] = tp_dmul(size, (tp_dvec3){(i & 1) - 0.5, (i >> 1 & 1) - 0.5, (i >> 2) - 0.5});
  return (tp_mesh_data){.points = points, .face_starts = starts, .corners = corners, .point_count = 8, .face_count = 6};
}

tp_mesh *tp_mesh_box(tp_dvec3 size, tp_error *error) {
  tp_dvec3 points[8];
  tp_mesh_data data = tp_box_polygons(size, points);
  return tp_mesh_create(&data, error);
}

// Adds a ring of points, and the quads that join it to the ring below.
static void add_ring(tp_mesh_builder *builder, double radius, double y) {
  uint32_t first = builder->points.count;
  for (uint32_t i = 0; i < SEGMENTS; i++) {
    double angle = 2 * TP_PI * i / SEGMENTS;
    tp_builder_point(builder, (tp_dvec3){radius * tp_sin(angle), y, radius * tp_cos(angle)});
    if (!first) continue;
    uint32_t next = (i + 1) % SEGMENTS,
             quad[] = {first - SEGMENTS + i, first - SEGMENTS + next, first + next, first + i};
    for (int corner = 0; corner < 4; corner++) tp_builder_corner(builder, quad[corner]);
    tp_builder_face(builder);
  }
}

// Closes the lowest and the highest ring on points at y = -height and y = height.
static tp_mesh *close_rings(tp_mesh_builder *builder, double height, tp_error *error) {
  uint32_t last = builder->points.count - SEGMENTS;
  uint32_t bottom = tp_builder_point(builder, (tp_dvec3){0, -height, 0});
  uint32_t top = tp_builder_point(builder, (tp_dvec3){0, height, 0});
  for (uint32_t i = 0; i < SEGMENTS; i++) {
    tp_builder_triangle(builder, bottom, (i + 1) % SEGMENTS, i);
    tp_builder_triangle(builder, top, last + i, last + (i + 1) % SEGMENTS);
  }
  return tp_builder_finish(builder, error);
}

tp_mesh *tp_mesh_capsule(double radius, double length, tp_error *error) {
  tp_mesh_builder builder = {0};
  for (int ring = 1 - CAP_RINGS; ring < CAP_RINGS; ring++) {
    double angle = TP_PI / 2 * ring / CAP_RINGS, across = radius * tp_cos(angle), up = radius * tp_sin(angle);
    if (ring <= 0) add_ring(&builder, across, up - length / 2);
    if (ring > 0 || (ring == 0 && length > 0)) add_ring(&builder, across, up + length / 2);
  }
  return close_rings(&builder, radius + length / 2, error);
}

tp_mesh *tp_mesh_sphere(double radius, tp_error *error) { return tp_mesh_capsule(radius, 0, error); }

tp_mesh *tp_mesh_cylinder(double radius, double length, tp_error *error) {
  tp_mesh_builder builder = {0};
  add_ring(&builder, radius, -length / 2);
  add_ring(&builder, radius, length / 2);
  return close_rings(&builder, length / 2, error);
}

tp_mesh *tp_mesh_square(double side, tp_error *error) {
  static const uint32_t starts[] = {0, 4}, corners[] = {0, 1, 2, 3};
  double half = side / 2;
  tp_dvec3 points[] = {{-half, 0, -half}, {-half, 0, half}, {half, 0, half}, {half, 0, -half}};
  return tp_mesh_create(
      &(tp_mesh_data){.points = points, .face_starts = starts, .corners = corners, .point_count = 4, .face_count = 1},
      error);
}
