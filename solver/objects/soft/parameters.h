// The parameters of a soft body.
#pragma once

#include "solver/objects/direction.h"
#include "solver/objects/soft/maps.h"
#include "solver/objects/soft/shape.h"

enum { TP_EFFECT_ATTACH = TP_EFFECT_OWN };

typedef struct tp_elasticity {
  tp_mapped stiffness, damping, elastic_limit;
  double volume;
} tp_elasticity;

typedef struct tp_attachment {
  tp_reference to;
  tp_list points; // of int64_t
  double stiffness;
} tp_attachment;

typedef enum tp_rest_form { TP_REST_POINTS, TP_REST_MESH } tp_rest_form;

typedef struct tp_soft_parameters {
  tp_common_parameters common;
  tp_direction direction;
  tp_soft_shape shape;
  double mass, thickness, friction;
  tp_map mass_map;
  tp_elasticity structural, shear, flexion, shape_conservation;
  tp_mapped rest_length, tear_length;
  struct tp_rest {
    int form;
    tp_list points; // of tp_dvec3
    tp_mesh_reference mesh;
  } rest;
  struct tp_inflation {
    double value, volume_conservation, damping;
  } pressure;
  tp_list attach; // of tp_attachment
  bool accurate, self_collision;
} tp_soft_parameters;

extern const tp_table tp_soft_table;

bool tp_soft_check(const void *parameters, const tp_model *model, tp_error *error);
