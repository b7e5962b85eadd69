// What a rigid object's elements are made of, and where they lie.
#pragma once

#include "solver/objects/rigid/parameters.h"

typedef struct tp_rigid_model {
  tp_model base;
  tp_solid solid;
  const tp_pose *offsets; // of each element, in the object's frame
  const tp_pose *joined;  // the clones that make up the one element, or NULL
  uint32_t joined_count;
  bool needs_volume;
} tp_rigid_model;

static inline const tp_solid *tp_rigid_model_solid(const tp_rigid_model *model, uint32_t element) {
  (void)element;
  return &model->solid;
}

double tp_rigid_element_mass(const tp_rigid_parameters *parameters, const tp_rigid_model *model, uint32_t element);

tp_model *tp_rigid_build(const tp_build *build, tp_error *error);
bool tp_rigid_check(const void *parameters, const tp_model *model, tp_error *error);
bool tp_rigid_measure(const tp_object *object, tp_arena *arena, tp_measures *measures);
bool tp_rigid_geometry(const tp_object *object, tp_geometry_kind kind, tp_geometry *geometry, tp_error *error);
