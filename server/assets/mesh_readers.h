// The readers behind tp_mesh_file_read. Each names the line but not the file in its messages.
#pragma once

#include "server/assets/look.h"
#include "solver/geometry/mesh_builder.h"

tp_mesh *tp_obj_read(const tp_mesh_input *source, tp_error *error);
tp_mesh *tp_stl_read(const tp_mesh_input *source, tp_error *error);
tp_mesh *tp_gltf_read(const tp_mesh_input *source, tp_error *error);
