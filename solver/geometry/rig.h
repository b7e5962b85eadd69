// The bones and morph targets that deform a mesh, with the clip that moves them.
#pragma once

#include "solver/geometry/curve.h"
#include "solver/geometry/mesh.h"

typedef enum tp_bone_path { TP_BONE_POSITION, TP_BONE_ROTATION, TP_BONE_SCALE, TP_BONE_PATH_COUNT } tp_bone_path;

// A transform relative to a parent's. A curve replaces its part of it.
typedef struct tp_bone_motion {
  tp_pose pose;
  tp_dvec3 scale;
  tp_curve curves[TP_BONE_PATH_COUNT];
} tp_bone_motion;

typedef struct tp_bone {
  const char *name; // or NULL
  uint32_t parent;  // an earlier bone, or TP_NONE
  tp_bone_motion motion;
  tp_affine bind; // takes the mesh's points to the bone's space
} tp_bone;

typedef struct tp_morph {
  const uint32_t *points;
  const tp_dvec3 *offsets; // for each of those
  uint32_t count;
  double weight; // unless there is a curve
  tp_curve curve;
} tp_morph;

typedef struct tp_bone_share {
  uint32_t bone;
  double weight;
} tp_bone_share;

typedef struct tp_rig {
  const tp_bone *bones;
  const tp_morph *morphs;
  // Point i has shares[share_starts[i]] up to shares[share_starts[i + 1]]. One without any stays where it is.
  const uint32_t *share_starts;
  const tp_bone_share *shares;
  uint32_t bone_count, morph_count;
} tp_rig;

tp_affine tp_bone_motion_at(const tp_bone_motion *motion, double time);

// Writes the points of a mesh with a rig at that time of the clip. `bones` is room for a transform for each.
void tp_rig_pose(const tp_mesh *mesh, double time, tp_affine *bones, tp_dvec3 *points);
tp_mesh *tp_rig_posed_mesh(const tp_mesh *mesh, double time, tp_error *error);
