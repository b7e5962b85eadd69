// Gathers a mesh a point and a face at a time. Running out of memory is remembered, and reported at the end.
#pragma once

#include "solver/core/array.h"
#include "solver/geometry/mesh.h"

// Start it zeroed.
typedef struct tp_mesh_builder {
  TP_ARRAY(tp_dvec3) points;
  TP_ARRAY(tp_vec3) colors;
  tp_indices face_starts, corners, lines;
  TP_ARRAY(struct tp_builder_group) groups;
  tp_indices group_table; // a hash table of indices of groups, plus 1
  tp_indices open_groups;
  tp_arena names;
  bool failed;
} tp_mesh_builder;

uint32_t tp_builder_point(tp_mesh_builder *builder, tp_dvec3 point); // returns its index
void tp_builder_color(tp_mesh_builder *builder, tp_vec3 color);      // of the last point; the others are white
void tp_builder_corner(tp_mesh_builder *builder, uint32_t point);
void tp_builder_face(tp_mesh_builder *builder); // of the corners given since the last face
void tp_builder_triangle(tp_mesh_builder *builder, uint32_t a, uint32_t b, uint32_t c);
void tp_builder_line(tp_mesh_builder *builder, uint32_t from, uint32_t to);

// The faces that follow join every open group. A name may come again. Groups that get no face are left out.
void tp_builder_open_group(tp_mesh_builder *builder, const char *name, size_t length);
void tp_builder_close_groups(tp_mesh_builder *builder);

// What has been gathered, but for colours and groups, until the next change.
tp_mesh_data tp_builder_view(const tp_mesh_builder *builder);

// Both free the builder's memory.
tp_mesh *tp_builder_finish(tp_mesh_builder *builder, tp_error *error);
void tp_builder_free(tp_mesh_builder *builder);
