// The statements of an OBJ file that make its look. None of them can stop the mesh from loading.
#pragma once

#include "server/assets/mtl.h"

// Start it zeroed, but for the library's three.
typedef struct tp_obj_look {
  tp_mtl_library library;
  TP_ARRAY(struct tp_obj_run {
    tp_text material;
    uint32_t first_face;
  })
  runs;
  tp_indices smoothing_groups; // for each face
  uint32_t smoothing_group;
  bool smooths, warned;
} tp_obj_look;

// Reads the rest of the line if the keyword is one of its own, and says whether it was.
bool tp_obj_look_statement(tp_obj_look *reader, tp_scanner *scanner, tp_text keyword, uint32_t face_count);

// `word` is the corner as in "3/1/2", and well formed.
void tp_obj_look_corner(tp_obj_look *reader, tp_text word, uint32_t corner);
void tp_obj_look_face(tp_obj_look *reader);

// Frees the reader, also after a failure, for which the mesh is NULL.
void tp_obj_look_finish(tp_obj_look *reader, const tp_mesh *mesh);
