// Finds the pairs of convex pieces of two colliders that may meet.
#pragma once

#include "solver/collision/convex_pair.h"

// A pair, and where it comes from. Its frame has its origin at a's part, and b's part's axes if that is a surface.
typedef struct tp_part_pair {
  tp_convex_pair pair;
  tp_transform frame; // in the encounter's
  bool turned;        // the frame's rotation may be other than none
  uint32_t part_a, part_b;
} tp_part_pair;

// Returns false to stop. It may change the pair's b, motion and margin.
typedef bool tp_part_pair_visitor(void *context, tp_part_pair *pieces);

// Visits in the order of a's parts, b's parts and triangles. Surfaces and planes of a are left out.
void tp_visit_part_pairs(const tp_encounter *encounter, tp_part_pair_visitor *visit, void *context);

static inline bool tp_part_is_convex(const tp_part *part) { return part->kind <= TP_PART_HULL; }

// Sets up two parts, of which b's is not a surface.
void tp_part_pair_place(tp_part_pair *pieces, const tp_encounter *encounter, uint32_t part_a, uint32_t part_b);

static inline tp_vec3 tp_part_pair_direction(const tp_part_pair *pieces, tp_vec3 direction) {
  return pieces->turned ? tp_rotate(pieces->frame.rotation, direction) : direction;
}

static inline tp_vec3 tp_part_pair_point(const tp_part_pair *pieces, tp_vec3 point) {
  return tp_add(tp_part_pair_direction(pieces, point), pieces->frame.position);
}
