// A mesh's corners as a graphics card wants them: one vertex for all that share a point and their attributes.
#pragma once

#include "server/assets/look.h"

// Vertex i is point i, as far as there are points. Those that seams and hard edges split off follow.
typedef struct tp_vertices {
  uint32_t *of_corners;
  uint32_t *points, *corners; // for each vertex; one of its corners, or TP_NONE
  uint32_t count;
} tp_vertices;

// `kinds` has a bit for each attribute that counts. With `welded`, points at one place are one. The look may be NULL.
// False when memory runs out.
bool tp_split_vertices(tp_vertices *vertices, tp_arena *arena, const tp_mesh *mesh, const tp_look *look, uint32_t kinds,
                       bool welded);

// The mesh's triangles as three corners each. NULL when memory runs out.
uint32_t *tp_triangle_corners(tp_arena *arena, const tp_mesh *mesh);
