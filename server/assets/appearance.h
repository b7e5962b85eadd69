// What is shown of an object: the meshes of its geometry, each with its look.
#pragma once

#include "server/assets/cage.h"
#include "server/assets/look.h"
#include "solver/model/state.h"

// Start it zeroed, and free it also after a failure. It must not outlive the geometry.
typedef struct tp_appearance {
  struct tp_shown_mesh {
    tp_mesh *mesh;
    tp_look *look; // never NULL, but perhaps empty
  } * items;       // one for each of the geometry's meshes
  uint32_t count;
  tp_cage cage; // if `coarse` is set, the one mesh is a render mesh, which follows the elements by this
  tp_arena arena;
} tp_appearance;

bool tp_appearance_make(tp_appearance *appearance, const tp_geometry *geometry, tp_error *error);
void tp_appearance_free(tp_appearance *appearance);

// Refuses a `pieces.inside` that names no material of the object's meshes.
bool tp_check_inside(const tp_definition *definition, tp_error *error);
