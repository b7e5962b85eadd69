// Draws skins that have passed through each other back out. Contacts only keep each part on the side that it is on, so
// this moves the points in the way that shortens the lines along which faces cross (Volino and Magnenat-Thalmann,
// "Resolving surface collisions through intersection contour minimization", 2006).
#pragma once

#include "solver/points/contacts/skin_search.h"

typedef struct tp_snag {
  tp_vec3 pull;
  bool caught; // the point belongs to a face that crosses another
} tp_snag;

// Room that is kept between steps, and holds no state. Start it zeroed.
typedef struct tp_untangling {
  const tp_point_set *a;   // the first of the latest two sets; NULL unless they cross
  TP_ARRAY(tp_snag) snags; // of its points, then of the other's
} tp_untangling;

// For two active sets, or one, before their contacts are found. It looks only now and then, until they are `tangled`.
// Returns whether they cross.
bool tp_untangle(tp_untangling *room, tp_skin_search *search, tp_point_set *a, tp_point_set *b,
                 const tp_step_context *step);

// Whether a contact of the latest two sets would hold a crossing in place.
bool tp_untangling_frees(const tp_untangling *room, const tp_skin_pair *pair);
