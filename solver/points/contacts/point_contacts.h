// Contacts of points with points, within and between the sets that have no triangles.
#pragma once

#include "solver/points/contacts/pair_batches.h"
#include "solver/points/set_tree.h"

// The pairs of two sets, or of one.
typedef struct tp_meeting {
  uint32_t a, b; // neighbour grids
  tp_tiling tiling;
} tp_meeting;

// For each pair of a batch, within a division: b must stay `distance` from a along the normal.
typedef struct tp_pair_planes {
  tp_lanes3 normal;
  tp_lanes distance;
} tp_pair_planes;

// Of one island. It is room that is kept between steps, and holds no state. Start it zeroed.
typedef struct tp_point_contacts {
  TP_ARRAY(tp_neighbour_grid) neighbour_grids; // the first `set_count` are of this step's sets
  uint32_t set_count;
  TP_ARRAY(tp_meeting) meetings;
  TP_ARRAY(tp_point_pairs) found; // a list for each stretch of entries, so that their order does not depend on threads
  tp_batching batching;
  TP_ARRAY(tp_pair_planes) planes; // beside the batches
  TP_ARRAY(uint8_t) hits;          // likewise: a bit for each pair that meets at speed within the division
} tp_point_contacts;

void tp_point_contacts_free(tp_point_contacts *contacts);

// Where a meeting's batches begin, or end.
static inline const tp_pair_batch *tp_meeting_batches(const tp_point_contacts *contacts, const tp_meeting *meeting,
                                                      bool end) {
  uint32_t start = contacts->batching.starts.items[meeting->tiling.first + (end ? tp_tiling_bins(meeting->tiling) : 0)];
  return start ? contacts->batching.batches.items + start : contacts->batching.batches.items;
}

// Whether the set has such contacts in this step, and whether two that have may meet.
static inline bool tp_point_contacts_take(const tp_point_set *set) {
  return set->active && set->solid && set->count && !set->skin.triangle_count;
}
bool tp_point_contacts_meet(const tp_point_set *a, const tp_point_set *b);

// If the set sleeps or is armed, tells it of the points that hit it.
void tp_point_contacts_touch(tp_neighbour_grid *room, tp_point_set *set, tp_set_tree *tree,
                             const tp_step_context *step);

// Takes in the sets of an island. False when memory runs out.
bool tp_point_contacts_begin(tp_point_contacts *contacts, tp_point_set *first);

// With the division's places predicted. It searches anew in the first, and whenever points have come far since.
// Sleeping groups that it finds others near wake at once.
void tp_point_contacts_search(tp_point_contacts *contacts, const tp_step_context *step, uint32_t substep);
void tp_point_contacts_project(const tp_point_contacts *contacts, const tp_step_context *step, uint32_t round);
// With the division's velocities found.
void tp_point_contacts_finish_hits(const tp_point_contacts *contacts, const tp_step_context *step);

// Sets that touch do not sleep before each other. See tp_point_sets_share_rest.
bool tp_point_contacts_share_rest(const tp_point_contacts *contacts);

// The context of the kernel, a task over tiles.
typedef struct tp_pair_job {
  const uint32_t *starts;
  const tp_pair_batch *batches;
  tp_pair_planes *planes;
  uint8_t *hits;
  const tp_point_set *a, *b;
  tp_vec3 offset; // from b's rows to a's
  float friction;
  float recovery; // how far overlapping points may be pushed apart in a division
  bool first;     // the round that sets the planes
  uint32_t bins;  // in a tile
} tp_pair_job;

TP_DECLARE_KERNEL(tp_task, tp_project_point_pairs);
