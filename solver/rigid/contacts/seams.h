// Tells the collision of two bodies which of their edges other bodies cover.
#pragma once

#include "solver/collision/seam.h"
#include "solver/rigid/world.h"

typedef struct tp_body_seams {
  tp_seam_neighbours neighbours;
  const tp_world *world;
  const uint32_t *bodies;
} tp_body_seams;

// For the pair's encounter, which borrows `seams`. NULL if neither body can be part of a floor.
const tp_seam_neighbours *tp_body_seams_of(tp_body_seams *seams, const tp_world *world, const tp_pair *pair);
