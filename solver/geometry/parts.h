// Splits a mesh into the parts that become a compound's hulls, or an object's pieces.
#pragma once

#include "solver/geometry/mesh.h"

typedef struct tp_mesh_part {
  const char *name;     // its group's; NULL for a connected part
  tp_mesh *mesh;        // its faces, in the frame of the whole
  uint32_t source_face; // one of its faces in the whole mesh; TP_NONE if the mesh has none
} tp_mesh_part;

// Start it zeroed, and free it also after a failure.
typedef struct tp_mesh_parts {
  tp_mesh_part *items;
  uint32_t count;
  tp_arena arena;
} tp_mesh_parts;

typedef enum tp_part_marks {
  TP_MARKS_COMPOUND, // Newton_* and Explode_*
  TP_MARKS_PIECES,   // Explode_*
} tp_part_marks;

bool tp_mesh_has_marks(const tp_mesh *mesh, tp_part_marks marks);

// A part for each marked group. Without those, one for each group and for each connected run of the faces that are in
// none; a face that is in several groups goes to the smallest. A mesh without faces is one part.
bool tp_mesh_split(const tp_mesh *mesh, tp_part_marks marks, tp_mesh_parts *parts, tp_error *error);
void tp_mesh_parts_free(tp_mesh_parts *parts);
