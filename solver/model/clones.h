// The `clones` parameter, which repeats a shape.
#pragma once

#include "solver/model/object.h"

typedef enum tp_clones_type {
  TP_CLONES_NONE = -1,
  TP_CLONES_GRID,
  TP_CLONES_RADIAL,
  TP_CLONES_LIST,
  TP_CLONES_MESH
} tp_clones_type;

typedef struct tp_clones {
  int type;
  bool individual;
  int64_t grid_count[3], count;
  tp_dvec3 spacing;
  double radius;
  tp_list positions, rotations; // of tp_dvec3 and tp_rotation
  tp_mesh_reference mesh;
} tp_clones;

// The table of an optional TP_KIND_VARIANT row.
extern const tp_table tp_clones_table;

// The pose of each clone in the object's frame, with the object's scale applied. One pose if there are no clones.
tp_pose *tp_clones_lay_out(const tp_clones *clones, const tp_build *build, tp_arena *arena, uint32_t *count,
                           tp_error *error);
