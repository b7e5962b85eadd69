// A solid's parts as a mesh, for `object.geometry`.
#include "solver/geometry/primitives.h"
#include "solver/model/solid.h"

static tp_mesh *surface_mesh(const tp_surface *surface, tp_error *error) {
  tp_arena arena = {0};
  tp_dvec3 *points = TP_NEW(&arena, tp_dvec3, surface->vertex_count);
  uint32_t *starts = TP_NEW(&arena, uint32_t, surface->triangle_count + 1);
  uint32_t *corners = TP_NEW(&arena, uint32_t, (size_t)3 * surface->triangle_count);
  tp_mesh *mesh = NULL;
  if ((points && starts && corners) || tp_out_of_memory(error)) {
    for (uint32_t i = 0; i < surface->vertex_count; i++) points[i] = tp_widen(surface->vertices[i]);
    for (uint32_t i = 0; i <= surface->triangle_count; i++) starts[i] = 3 * i;
    for (uint32_t i = 0; i < 3 * surface->triangle_count; i++) corners[i] = surface->triangles[i / 3].vertices[i % 3];
    mesh = tp_mesh_create(&(tp_mesh_data){.points = points,
                                          .face_starts = starts,
                                          .corners = corners,
                                          .point_count = surface->vertex_count,
                                          .face_count = surface->triangle_count},
                          error);
  }
  tp_arena_free(&arena);
  return mesh;
}

tp_mesh *tp_part_mesh(const tp_part *part, tp_error *error) {
  switch (part->kind) {
  case TP_PART_SPHERE: return tp_mesh_sphere(part->radius, error);
  case TP_PART_CAPSULE: return tp_mesh_capsule(part->radius, 2.0 * part->half_length, error);
  case TP_PART_CYLINDER: return tp_mesh_cylinder(part->radius, 2.0 * part->half_length, error);
  case TP_PART_HULL: return tp_hull_mesh(part->hull, error);
  case TP_PART_SURFACE: return surface_mesh(part->surface, error);
  case TP_PART_PLANE: break;
  }
  return tp_shape_mesh(&(tp_shape){.type = TP_SHAPE_PLANE}, error);
}

static tp_mesh *placed_part(const void *context, uint32_t index, tp_pose *pose, tp_error *error) {
  const tp_solid *solid = context;
  const tp_part *part = &solid->collider.parts[index];
  *pose = (tp_pose){tp_dadd(tp_widen(part->pose.position), solid->center), tp_quat_widen(part->pose.rotation)};
  return tp_part_mesh(part, error);
}

tp_mesh *tp_solid_mesh(const tp_solid *solid, tp_error *error) {
  return tp_assemble_mesh(placed_part, solid, solid->collider.part_count, error);
}
