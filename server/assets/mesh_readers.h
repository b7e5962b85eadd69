// The readers behind tp_mesh_file_read. Each adds to a builder, and names the line but not the file in its messages.
#pragma once

#include "server/assets/mesh_file.h"
#include "solver/geometry/mesh_builder.h"

typedef struct tp_mesh_input {
  const char *name;
  tp_file_bytes bytes;
  const tp_file_finder *others;
} tp_mesh_input;

bool tp_obj_read(const tp_mesh_input *source, tp_mesh_builder *builder, tp_error *error);
bool tp_stl_read(const tp_mesh_input *source, tp_mesh_builder *builder, tp_error *error);
bool tp_gltf_read(const tp_mesh_input *source, tp_mesh_builder *builder, tp_error *error);
