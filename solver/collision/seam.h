// Seams between flush parts or bodies. An edge that a neighbour covers is no edge, as in a mesh.
#pragma once

#include "solver/collision/manifold.h"
#include "solver/collision/part_pairs.h"

// Asks whether a solid comes within `slack` of a point, with a normal there that leans less than `lean` along `across`.
// Just beyond an edge, such a solid keeps anything from meeting the edge at that lean.
typedef struct tp_seam_probe {
  tp_vec3 point, across;
  float slack, lean;
  float depth; // a surface this far from the point counts too, as it has no inside to hold it
} tp_seam_probe;

// The other bodies around the two colliders of an encounter, a's first.
typedef struct tp_seam_neighbours {
  bool wanted[2]; // whether to ask for that side at all
  bool loose[2];  // it rests on contacts of its own, so that a load makes it less flush
  // The probe is in world axes, from that side's origin.
  bool (*cover)(const struct tp_seam_neighbours *neighbours, int side, const tp_seam_probe *probe);
} tp_seam_neighbours;

// For a probe in world axes, from the collider's origin.
bool tp_collider_covers(const tp_collider *collider, tp_quat rotation, const tp_seam_probe *probe);

// Whether other parts, triangles or bodies could cover an edge of that piece, where a's is side 0.
static inline bool tp_seam_is_possible(const tp_encounter *encounter, const tp_convex_pair *pair, int side) {
  const tp_convex *piece = side ? &pair->b : &pair->a;
  if (piece->kind == TP_CONVEX_TRIANGLE) return tp_convex_has_open_edge(piece);
  if (piece->kind < TP_CONVEX_CYLINDER || piece->kind == TP_CONVEX_PLANE) return false;
  return (side ? encounter->b : encounter->a)->part_count > 1 ||
         (encounter->neighbours && encounter->neighbours->wanted[side]);
}

// If the manifold lies on a covered edge, this replaces it with that of the face beside the edge, which may be empty.
// `start` and `motion` are b's position and motion before the pair was advanced.
void tp_seam_smooth(const tp_encounter *encounter, tp_part_pair *pieces, tp_vec3 start, tp_vec3 motion,
                    tp_convex_manifold *manifold);
