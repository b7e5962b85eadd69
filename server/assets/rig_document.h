// A mesh's rig as a document gives it.
#pragma once

#include "server/assets/members.h"
#include "solver/core/parameter.h"
#include "solver/geometry/rig.h"

typedef struct tp_rig_parameters {
  bool given;
  tp_list bones, bone_indices, bone_weights, morphs;
} tp_rig_parameters;

extern const tp_table tp_rig_table;

// The rig lies in the arena, and borrows from the parameters.
bool tp_read_rig(tp_rig *rig, const tp_rig_parameters *given, uint32_t point_count, tp_arena *arena, tp_error *error);

// Gives a copy to a mesh that is not yet shared, whose points are the rig's own after that scale and pose.
bool tp_rig_attach(const tp_rig *rig, tp_mesh *mesh, tp_dvec3 scale, tp_pose pose, tp_error *error);

void tp_write_rig(tp_buffer *out, const tp_mesh *mesh);

double tp_rig_duration(const tp_rig *rig); // the time of its last key, or 0
