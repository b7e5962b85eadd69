// What follows from a soft body's mesh: its springs, and what they belong to.
#pragma once

#include "solver/points/cell_grid.h"
#include "solver/points/constraints/springs.h"
#include "solver/types/soft/parameters.h"

// The factors on a fabric's stiffnesses that give a spring's.
typedef struct tp_spring_share {
  float stretch, shear, bend;
} tp_spring_share;

// A line along which a face of more than three corners is cut into triangles.
typedef struct tp_crease {
  uint32_t points[2], face;
} tp_crease;

// Springs are numbered edges first, then diagonals, then angular springs.
typedef struct tp_soft_model {
  tp_model base;
  tp_mesh *source, *mesh; // the latter is scaled
  tp_spring_layout layout;
  uint32_t edge_count, length_count; // the latter with the diagonals
  uint32_t mesh_length_count;        // and this without those that only a fabric has
  // For each spring, what it goes with: an edge's or a hinge's two faces, a diagonal's one, or a bend's two edges. Any
  // may be TP_NONE.
  const uint32_t (*bases)[2];
  const uint32_t *corner_edges; // the edge that starts at each corner of a face, or TP_NONE
  const uint32_t *cuts;         // for each face: in a fabric, the diagonal that cuts it from a quad; else TP_NONE
  const bool *woven;            // for each point: all its faces are such halves, so it bends as a point of quads does
  const tp_crease *creases;
  uint32_t crease_count;
  uint32_t point_count; // without those that are welded to others
  uint32_t open_edge;   // or TP_NONE
  bool closed;
  bool stands;                 // it is closed, or nearly so, and takes the defaults of a body and not of a sheet
  tp_components components;    // only of one that stands
  const uint32_t *joined_runs; // see tp_point_skin
  const uint32_t *enclosure;   // or NULL: the triangles of a solid's skin, mended, if its mesh's may not do
  uint32_t enclosure_count;
  tp_cell_grid grid; // only of a solid
  const tp_spring_share *shares;
  const float *areas;      // for each point, of the faces that it stands for
  double size, edge, area; // the longest side of its largest component; the mean length of its edges; of all its faces
} tp_soft_model;

tp_model *tp_soft_build(const tp_build *build, tp_error *error);

// For that: fills the shares and what follows them, from the springs. False when memory runs out.
bool tp_soft_measure(tp_soft_model *model);

// After that: decides whether it `stands`, and finds its components; and its enclosure, if it is to be `filled`. False
// when memory runs out.
bool tp_soft_read_mesh(tp_soft_model *model, bool filled);

// For that too: whether the face is a triangle with about a right angle, which faces the edge from that corner on.
bool tp_soft_faces_right_angle(const tp_mesh_data *data, uint32_t face, uint32_t corner);

// Of the face; or of the whole quad, if it is half of one.
double tp_soft_quad_area(const tp_soft_model *model, uint32_t face);

// Whether the spring lies along a line that belongs to no face, or bends one.
static inline bool tp_soft_is_line(const tp_soft_model *model, uint32_t spring) {
  const uint32_t *bases = model->bases[spring];
  if (model->layout.springs[spring].kind != TP_SPRING_BEND) return bases[0] == TP_NONE;
  return model->bases[bases[0]][0] == TP_NONE || model->bases[bases[1]][0] == TP_NONE;
}
