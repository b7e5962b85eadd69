// The materials of an OBJ file, from its MTL files. What cannot be read draws a warning, and never stops the mesh.
#pragma once

#include "server/assets/mesh_readers.h"
#include "server/assets/text.h"

// Start it zeroed, but for these three.
typedef struct tp_mtl_library {
  const tp_mesh_input *source;
  tp_look *look;
  tp_error *error;
  tp_index_map named; // the look's materials, by a digest of their names
  tp_index_map opened;
  bool lacks_file;
} tp_mtl_library;

// Adds to the look the materials of the files that an `mtllib` line names.
void tp_mtl_open(tp_mtl_library *library, tp_text names);

// The index of the material of that name. One that no file has is plain.
uint32_t tp_mtl_find(tp_mtl_library *library, tp_text name);

void tp_mtl_close(tp_mtl_library *library);
