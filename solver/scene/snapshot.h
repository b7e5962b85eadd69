// A scene taken apart and put together again. Its outline says what it is made of, and its exact bytes how it stands.
#pragma once

#include "solver/core/archive.h"
#include "solver/model/capture.h"
#include "solver/scene/scene.h"

// Exact bytes load only into the revision that saved them. Raise it when they, or the results of a step, change.
#define TP_SOLVER_REVISION 2

typedef struct tp_outline_object {
  tp_definition *present;  // NULL if a rule removed it
  tp_definition *authored; // NULL if a rule added it
  tp_life life;
  uint32_t rank;
} tp_outline_object;

typedef struct tp_outline {
  uint64_t step;
  uint64_t model_seed; // for tp_build_options
  tp_settings settings, authored_settings;
  tp_named_mesh *meshes;
  tp_outline_object *objects;
  uint32_t mesh_count, object_count;
} tp_outline;

// The outline holds its own references, so it outlives the scene, and any thread may use it.
bool tp_scene_outline(const tp_scene *scene, tp_outline *outline, tp_error *error);
void tp_outline_free(tp_outline *outline); // what tp_scene_outline made

// The caller frees the bytes.
bool tp_scene_save_exact(const tp_scene *scene, void **bytes, size_t *size, tp_error *error);

// A scene that goes on exactly as the saved one, grabs included. The bytes are checked like any other input.
tp_scene *tp_scene_load_exact(const tp_outline *outline, const void *bytes, size_t size,
                              const tp_scene_options *options, tp_error *error);

// A scene from what tp_object_capture gave for each of the outline's objects. One whose state is not `given` starts
// anew. `revision1` is NULL, or holds the exact bytes of that revision, with their ramps in today's form.
tp_scene *tp_scene_load_portable(const tp_outline *outline, const tp_state *states, tp_archive *revision1,
                                 const tp_scene_options *options, tp_error *error);

tp_scene *tp_scene_copy(const tp_scene *scene, tp_error *error);
