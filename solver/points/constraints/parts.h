// The parts of a set that its springs hold together.
#pragma once

#include "solver/points/cell_grid.h"
#include "solver/points/constraints/springs.h"

// Start it zeroed.
typedef struct tp_set_parts {
  tp_indices points; // by part; it needs room for each point
  tp_indices ends;   // of each part among those; it needs room for two a point
} tp_set_parts;

void tp_set_parts_find(tp_set_parts *parts, const tp_springs *springs, uint32_t point_count);

// The same for the nodes of a solid.
void tp_set_parts_of_cells(tp_set_parts *parts, const tp_cell_grid *grid);

// Damps the deforming motion of each, at `rate` a second.
void tp_set_parts_settle(const tp_set_parts *parts, tp_point_set *set, float rate, float seconds);
