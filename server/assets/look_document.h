// A look as a document gives it, among a mesh's parameters.
#pragma once

#include "server/assets/look.h"
#include "server/assets/members.h"

typedef struct tp_look_parameters {
  tp_list values[TP_ATTRIBUTE_COUNT], indices[TP_ATTRIBUTE_COUNT];
  tp_list materials, face_materials;
} tp_look_parameters;

extern const tp_table tp_look_table;

// Lays the parameters, which were read from `value`, over the look that a file gave, or over an empty one.
bool tp_read_look(tp_look *look, const tp_mesh_data *mesh, const tp_look_parameters *given, const tp_value *value,
                  const tp_file_finder *files, tp_error *error);

// `packed` writes the long lists as bytes.
void tp_write_look(tp_members *map, const tp_look *look, const tp_mesh_data *mesh, tp_image_set *images, bool packed);
