// A mesh file must be refused with a message, or else give a mesh whose hull and surface can be asked for, and which is
// written with its look and rig as a document that reads back.
#pragma once

#include "protocol/parse.h"
#include "server/assets/files.h"
#include "server/assets/meshes.h"
#include "server/assets/rig_document.h"
#include "solver/geometry/hull.h"
#include "solver/geometry/surface.h"
#include "tests/fuzz/target.h"

#include <stdio.h>

static inline void read_back(const tp_mesh *mesh) {
  tp_buffer written = {0};
  tp_image_set images = {0};
  tp_write_list(&written, 2);
  tp_write_mesh(&written, mesh, tp_look_of(mesh), &images, true);
  tp_image_set_write(&written, &images);
  tp_value *both = tp_parse_msgpack(written.data, written.size, NULL, &(tp_problem){0});
  if (!both) abort();
  tp_error error = {0};
  tp_file_finder files = tp_sent_files(tp_value_at(both, 1), NULL);
  tp_mesh *again = tp_read_mesh(tp_value_at(both, 0), &files, &error);
  if (!again) (void)fputs(error.message, stderr), abort();
  tp_mesh_release(again);
  tp_error_clear(&error);
  free(both);
  tp_image_set_free(&images);
  tp_buffer_free(&written);
}

static inline void try_mesh(tp_mesh *mesh, tp_error *error) {
  if (!mesh == !error->code) abort();
  if (mesh && mesh->data.point_count < 10000) {
    read_back(mesh);
    tp_mesh_hull(mesh, error);
    tp_surface_destroy(tp_surface_create(mesh, (tp_dvec3){1, 1, 1}, error));
    if (mesh->rig) tp_mesh_release(tp_rig_posed_mesh(mesh, tp_rig_duration(mesh->rig) / 3, error));
  }
  tp_mesh_release(mesh);
  tp_error_clear(error);
}

static inline void try_mesh_as(const char *name, const uint8_t *data, size_t size, bool animated) {
  tp_member sent = {name, {.type = TP_VALUE_BYTES, .count = (uint32_t)size, .bytes = data}};
  tp_member parameters[] = {{"file", {.type = TP_VALUE_STRING, .count = (uint32_t)strlen(name), .string = name}},
                            {"animation", {.type = TP_VALUE_INTEGER}}};
  tp_value all = {.type = TP_VALUE_MAP, .count = 1, .members = &sent};
  tp_file_finder files = tp_sent_files(&all, NULL);
  tp_error error = {0};
  try_mesh(
      tp_read_mesh(&(tp_value){.type = TP_VALUE_MAP, .count = 1 + animated, .members = parameters}, &files, &error),
      &error);
}

static inline void try_mesh_file(const char *name, const uint8_t *data, size_t size) {
  try_mesh_as(name, data, size, false);
}
