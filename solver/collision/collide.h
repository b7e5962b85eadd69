// The narrow phase: where two colliders touch, or will within a step.
#pragma once

#include "solver/collision/collider.h"
#include "solver/core/simd.h"

enum { TP_MANIFOLD_POINTS = 4, TP_MAX_MANIFOLDS = 32 };

// How a face bears its load.
typedef struct tp_stance {
  tp_vec3 pressure; // its centre, as last solved
  tp_vec3 weight;   // where that would lie if the upper body stood there alone
} tp_stance;

// Is asked only where a face has more points than a manifold takes. It gives false if it knows of no load.
typedef struct tp_stance_source {
  bool (*find)(const void *context, tp_vec3 normal, tp_vec3 on_face, tp_stance *stance);
  const void *context;
} tp_stance_source;

// Two colliders in world axes, with the origin at a's.
typedef struct tp_encounter {
  const tp_collider *a, *b;
  tp_quat rotation_a, rotation_b;
  tp_vec3 offset; // of b
  tp_vec3 motion; // of b over the step, less that of a
  float margin;   // points this far apart count as touching; the caller includes what turning can close
  const struct tp_seam_neighbours *neighbours; // or NULL
  tp_vec3 turn_a,
      turn_b; // over the step, as axes times angles; they only help to choose among the points of many parts
  tp_simd simd;
  const tp_stance_source *stance; // or NULL
} tp_encounter;

// In place of a skin: for what bears on no face, and for the rim of a cylinder that does.
#define TP_NO_SKIN (-1.0f)
#define TP_SKIN_OF_RIM (-2.0f)

typedef struct tp_manifold_point {
  tp_vec3 anchor_a, anchor_b; // from each collider's origin to the point, as they stand when they touch
  float separation;           // along the normal, now; negative where they overlap
} tp_manifold_point;

// Points of contact that share a normal.
typedef struct tp_manifold {
  tp_vec3 normal;  // from a to b
  float time;      // the share of `motion` after which they come within the margin; 0 if they are now
  float lead;      // for the caller: the seconds by which the encounter lay ahead
  float curvature; // the most that the normal can turn for each metre of sliding; 0 on a face, and < 0 in a hollow
  float skins[2];  // of each side that meets a face of the other with a corner of its core; else negative
  float spread;    // see tp_footprint_spread; 0 where it is not known
  uint32_t part_a, part_b; // of the deepest point
  uint32_t point_count;
  tp_manifold_point points[TP_MANIFOLD_POINTS];
} tp_manifold;

// What one call leaves for the next on the same pair, such as the separating axis. It starts zeroed, and is saved with
// a scene, so any bytes must be safe.
typedef struct tp_collide_cache {
  uint8_t bytes[8];
} tp_collide_cache;

// Fills up to TP_MAX_MANIFOLDS manifolds, keeping the deepest, and returns their count. Each pair of convex parts or
// triangles that is apart now is moved along `motion`, and gives a manifold only if it comes to touch: a near miss
// gives none, however fast, and a hit gives the normal and anchors of the impact. A manifold holds the points that are
// within the margin, or that the motion brings there. Manifolds with nearly one normal are merged, and edges that a
// neighbouring triangle, part or body covers give no normals of their own. Surfaces and planes do not collide with each
// other. The result depends only on the arguments, never on the shape of a tree.
uint32_t tp_collide(const tp_encounter *encounter, tp_collide_cache *cache, tp_manifold *manifolds);
