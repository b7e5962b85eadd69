// Makes normals for corners that lack them, and turns normals with a surface that deforms.
#pragma once

#include "server/assets/vertices.h"

typedef enum tp_smoothing {
  TP_SMOOTH_BY_ANGLE, // across the edges where faces that share points meet at less than about 35°
  TP_SMOOTH_BY_GROUP, // among the faces of one group; those of group 0 are flat
  TP_SMOOTH_ALL,      // across seams too
} tp_smoothing;

// `groups`, one for each face, serves TP_SMOOTH_BY_GROUP. Gives whether any new normal differs from its face's.
bool tp_add_normals(tp_look *look, const tp_mesh *mesh, tp_smoothing smoothing, const uint32_t *groups);

// A group is the corners that have one place and one normal, so hard edges stay hard and seams stay unseen.
typedef struct tp_normal_follower {
  const tp_mesh *mesh;
  tp_vertices groups;
  const uint32_t *triangle_corners;
  tp_dvec3 *locals;         // for each corner of each triangle, its normal in the triangle's frame, times the area
  tp_dvec3 *rest, *normals; // for each group
} tp_normal_follower;

// `points` are where the mesh's points lie when the look's normals hold. False when memory runs out.
bool tp_follower_start(tp_normal_follower *follower, tp_arena *arena, const tp_mesh *mesh, const tp_dvec3 *points,
                       const tp_look *look);

// Fills `normals` for the points in other places.
void tp_follower_move(tp_normal_follower *follower, const tp_dvec3 *points);
