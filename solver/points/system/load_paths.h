// A pass takes a heavy body back only by the share of the mass that its contacts' light points have. Where such points
// lie on something else that is heavy, it would press them through that, or through itself. So the contacts on the way
// from one heavy side to the other are also solved as one, which moves those two alone. That changes the same
// multipliers as the passes do, so they converge on the same answer (compare the shock propagation of Guendelman,
// Bridson and Fedkiw, 2003).
#pragma once

#include "solver/points/contacts/body_contacts.h"
#include "solver/points/contacts/skin_contacts.h"
#include "solver/points/system/islands.h"

// A contact that acts, seen from the side that is called near.
typedef struct tp_path_link {
  tp_body_press *press; // or else
  tp_skin_contact *skin;
  const tp_point_set *set; // of the near side
  bool reversed;           // that is the skin contact's b
  bool ends;               // its far side is heavy
  float share;             // of its path's load
} tp_path_link;

// What a point lies on.
typedef struct tp_backing {
  tp_path_link link;
  tp_vec3 normal;     // toward the point
  float weight;       // of the point in the link's near side
  float inverse_mass; // of what is heavy behind it
  uint32_t depth;     // the count of light layers before that
} tp_backing;

// The first link's far side is the load.
typedef struct tp_load_path {
  uint32_t first, count; // of links
  float push;            // this and `traction` are its own shoves on the load so far
  tp_vec3 traction;
} tp_load_path;

// Room that is kept between steps, and holds no state. Start it zeroed.
typedef struct tp_load_paths {
  TP_ARRAY(tp_path_link) loads, links;
  TP_ARRAY(tp_backing) backings;
  tp_indices near;      // the skin contacts that push, or nearly touch
  tp_indices of_points; // each point's backing, plus 1
  tp_indices firsts;    // by a set's rank, where its points begin in those
  TP_ARRAY(tp_load_path) paths;
} tp_load_paths;

void tp_load_paths_free(tp_load_paths *room);

// After the passes of a division.
void tp_load_paths_solve(tp_load_paths *room, tp_body_contacts *bodies, tp_skin_contacts *skins,
                         const tp_point_island *island);
