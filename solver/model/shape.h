// The `shape` parameter of rigid bodies and queries.
#pragma once

#include "solver/core/parameter.h"
#include "solver/geometry/mesh.h"

typedef enum tp_shape_type {
  TP_SHAPE_BOX,
  TP_SHAPE_SPHERE,
  TP_SHAPE_CAPSULE,
  TP_SHAPE_CYLINDER,
  TP_SHAPE_PLANE,
  TP_SHAPE_COMPOUND,
  TP_SHAPE_MESH
} tp_shape_type;

#define TP_COMBINE_CHOICES TP_CHOICES("average", "min", "max", "multiply")

typedef enum tp_fit {
  TP_FIT_AUTO,
  TP_FIT_BOX,
  TP_FIT_SPHERE,
  TP_FIT_HULL,
  TP_FIT_COMPOUND,
  TP_FIT_SURFACE,
  TP_FIT_CONCAVE
} tp_fit;

typedef struct tp_shape {
  int type, fit;
  double radius, length;
  tp_dvec3 size;
  tp_list parts; // of tp_shape_part
  tp_mesh_reference mesh;
  double tolerance;
  int64_t max_parts;
} tp_shape;

typedef struct tp_shape_part {
  tp_shape shape;
  tp_dvec3 position;
  tp_rotation rotation;
  double density, friction, static_friction, bounce;
  int friction_combine, bounce_combine;
} tp_shape_part;

// The table of a TP_KIND_VARIANT row.
extern const tp_table tp_shape_table;

// The shape as it is drawn, without any scale. A plane is a large square.
tp_mesh *tp_shape_mesh(const tp_shape *shape, tp_error *error);

// One mesh from `count` that a source gives, each with a reference and its pose.
typedef tp_mesh *tp_mesh_source(const void *context, uint32_t index, tp_pose *pose, tp_error *error);
tp_mesh *tp_assemble_mesh(tp_mesh_source *source, const void *context, uint32_t count, tp_error *error);
