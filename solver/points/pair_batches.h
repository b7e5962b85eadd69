// Sorts pairs of points into batches of eight, by colour. Within a colour no two pairs share a point.
#pragma once

#include "solver/core/lanes.h"
#include "solver/points/neighbours.h"

enum { TP_POINT_COLORS = 32 };

// Idle lanes name the sets' spare rows.
typedef struct tp_pair_batch {
  uint32_t a[TP_LANES], b[TP_LANES];
} tp_pair_batch;

// Start it zeroed.
typedef struct tp_batching {
  TP_ARRAY(tp_pair_batch) batches;
  TP_ARRAY(uint8_t) colors; // of each pair
  tp_indices taken;         // a bit for each colour that a point has, in the latest lists
} tp_batching;

typedef struct tp_pair_lists {
  const tp_point_pairs *items;
  uint32_t count;
  const tp_point_set *a, *b;
} tp_pair_lists;

// Adds batches, and gives where each colour's start and end. Those after the last colour hold one pair each. False when
// memory runs out, or did for a list.
bool tp_batch_pairs(tp_batching *batching, const tp_pair_lists *lists, uint32_t starts[TP_POINT_COLORS + 2]);
