// The morph targets that stand for a recording's moving points in a GLB.
#pragma once

#include "server/assets/normals.h"
#include "server/export/principal_shapes.h"
#include "server/export/recording.h"

// Start it zeroed, and free the arena of `principal`.
typedef struct tp_morphing {
  tp_principal_shapes principal;
  tp_normal_follower follower; // its `normals` are those of the first frame
  tp_vec3 *normal_shapes;      // shape by shape, for each of the follower's groups; NULL if the mesh has no normals
} tp_morphing;

// It may move some of the motion from the recording's points to its poses. It warns if the shapes are not near enough.
bool tp_find_morphing(tp_morphing *morphing, tp_recording *recording, bool may_move, const tp_export_frames *frames,
                      tp_error *error);
