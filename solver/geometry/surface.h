// A mesh's triangles, prepared for collision from both sides.
#pragma once

#include "solver/geometry/mesh.h"
#include "solver/geometry/tree.h"

typedef struct tp_triangle {
  uint32_t vertices[3];   // welded, so triangles that meet share them
  uint32_t neighbours[3]; // across the edge from vertex i to the next; TP_NONE if it is open or has several
  tp_vec3 normal;
  int16_t rises[3]; // the slope of each neighbour along the normal, in units; the greatest if it is steeper, or missing
} tp_triangle;

#define TP_RISE_UNIT (1.0f / 65536)

typedef struct tp_surface {
  tp_vec3 *vertices;      // one for each point of the mesh, and a spare, so that each can be read as four floats
  tp_triangle *triangles; // without those that have no area; neighbours may be wound either way
  uint32_t vertex_count, triangle_count;
  tp_tree tree; // of the triangles
  tp_box bounds;
  float least_width; // among its triangles, as it was made
  bool closed;       // every edge has two triangles
  int8_t outward;    // if it is closed and wound alike: 1 if the triangles face out, and -1 if in; else 0
} tp_surface;

// An error if the mesh has no triangle with an area.
tp_surface *tp_surface_create(const tp_mesh *mesh, tp_dvec3 scale, tp_error *error);
void tp_surface_destroy(tp_surface *surface); // takes NULL
