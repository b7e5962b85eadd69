// The `shape` of a soft body: a mesh, or one that is generated.
#pragma once

#include "solver/model/object.h"

typedef enum tp_soft_shape_type {
  TP_SOFT_BOX,
  TP_SOFT_SPHERE,
  TP_SOFT_SHEET,
  TP_SOFT_LINE,
  TP_SOFT_MESH
} tp_soft_shape_type;

typedef struct tp_soft_shape {
  int type;
  tp_dvec3 size;
  double sheet_size[2], radius, length;
  int64_t segments[3], sheet_points[2], subdivisions, points;
  tp_mesh_reference mesh;
} tp_soft_shape;

extern const tp_table tp_soft_shape_table;

// Without any scale. The caller holds a reference.
tp_mesh *tp_soft_shape_mesh(const tp_soft_shape *shape, const tp_build *build, tp_error *error);
