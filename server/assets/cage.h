// Makes a fine mesh follow a coarse one, its cage. Each fine point keeps its place relative to the nearest triangle:
// p' = Σ wᵢ (xᵢ' + Rᵢ d), where d = p − Σ wᵢ xᵢ and Rᵢ is how the surface has turned at corner i.
#pragma once

#include "solver/geometry/mesh.h"

typedef struct tp_cage {
  const tp_mesh *coarse;
  const uint32_t *triangles; // of the coarse mesh, with welded points
  uint32_t count;            // of fine points
  uint32_t (*corners)[3];
  tp_vec3 *weights;
  tp_dvec3 *offsets;
  bool *torn;                // whether each lies on a face that has dropped out
  tp_affine *rests, *frames; // for each coarse point
} tp_cage;

// `coarse` is `whole` with only those of its faces that are `kept`. False when memory runs out.
bool tp_cage_bind(tp_cage *cage, tp_arena *arena, const tp_mesh *fine, const tp_mesh *coarse, const tp_mesh *whole,
                  const bool *kept);

void tp_cage_move(const tp_cage *cage, const tp_dvec3 *coarse, tp_dvec3 *fine);
