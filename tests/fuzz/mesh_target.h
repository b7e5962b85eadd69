// A mesh file must be refused with a message, or else give a mesh whose hull and surface can be asked for.
#pragma once

#include "server/assets/mesh_file.h"
#include "solver/geometry/hull.h"
#include "solver/geometry/surface.h"
#include "tests/fuzz/target.h"

static inline void try_mesh_file(const char *name, const uint8_t *data, size_t size) {
  tp_error error = {0};
  tp_mesh *mesh = tp_mesh_file_read(name, (tp_file_bytes){data, size}, NULL, &error);
  if (!mesh == !error.code) abort();
  if (mesh && mesh->data.point_count < 10000) {
    tp_mesh_hull(mesh, &error);
    tp_surface_destroy(tp_surface_create(mesh, (tp_dvec3){1, 1, 1}, &error));
  }
  tp_mesh_release(mesh);
  tp_error_clear(&error);
}
