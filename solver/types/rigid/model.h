// What a rigid object's elements are made of, and where they lie.
#pragma once

#include "solver/geometry/pieces.h"
#include "solver/model/region.h"
#include "solver/types/rigid/parameters.h"

// Elements run through the pieces of each clone in turn.
typedef struct tp_rigid_model {
  tp_model base;
  tp_solid *solids; // one for each piece or scaled clone, or the one that all elements have
  uint32_t solid_count;
  double weight;          // of those together
  const tp_pose *offsets; // of each element, in the object's frame
  const tp_pose *joined;  // the clones that make up the one element, or NULL
  uint32_t joined_count;
  tp_pieces pieces;
  tp_mesh *deformed; // the shape's mesh with the object's `points`, or NULL
  tp_surface *skin;  // of that mesh, scaled, if it has faces and is not itself what collides
  tp_region emitter; // where an emitter's clones appear
  uint32_t usage;    // what else the model depends on
} tp_rigid_model;

static inline const tp_solid *tp_rigid_model_solid(const tp_rigid_model *model, uint32_t element) {
  return &model->solids[element % model->solid_count];
}

double tp_rigid_element_mass(const tp_rigid_parameters *parameters, const tp_rigid_model *model, uint32_t element);

tp_model *tp_rigid_build(const tp_build *build, tp_error *error);
bool tp_rigid_check(const void *parameters, const tp_model *model, tp_error *error);
bool tp_rigid_measure(const tp_object *object, tp_arena *arena, tp_measures *measures);
bool tp_rigid_geometry(const tp_object *object, tp_geometry_kind kind, tp_geometry *geometry, tp_error *error);

// Fills the model's pieces and solids, and repeats its offsets for each piece.
bool tp_rigid_cut(tp_rigid_model *model, const tp_build *build, const tp_solid_recipe *recipe, tp_error *error);

// A mesh of the whole shape, scaled, and repeated for joined clones.
tp_mesh *tp_rigid_whole_mesh(const tp_rigid_parameters *parameters, const tp_rigid_model *model, tp_error *error);
