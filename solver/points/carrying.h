// Keeps the nodes of a grid, and the points that they carry, in step. Between steps everything else sees and changes
// only the points, so what has changed there is passed on to the nodes.
#pragma once

#include "solver/points/cell_grid.h"

// Start it zeroed.
typedef struct tp_carrying {
  tp_carrier carrier;
  const tp_cell_grid *grid;
  bool placed;                       // the nodes have places
  TP_ARRAY(tp_cell_strains) strains; // for the cells; none while the nodes have no places
  TP_ARRAY(tp_point_row) impulses, moves;
  TP_ARRAY(tp_vec3) changes, node_changes; // room
  TP_ARRAY(float) node_weights, loads;     // likewise
  tp_indices pins;                         // the points that the timeline moves in this step
} tp_carrying;

// False when memory runs out.
bool tp_carrying_reserve(tp_carrying *carrying, const tp_cell_grid *grid, uint32_t point_count);
void tp_carrying_free(tp_carrying *carrying);

// If the grid is another, the owner also clears `placed`.
void tp_carrying_configure(tp_carrying *carrying, const tp_cell_grid *grid, double mass);

// For the set's hooks `begin`, `project` and `end`.
void tp_carrying_begin(tp_carrying *carrying, tp_point_set *set);
void tp_carrying_hold_pins(const tp_carrying *carrying, const tp_point_set *set, const tp_point_division *division);
void tp_carrying_end(tp_carrying *carrying, tp_point_set *set, const tp_step_context *step);

// As plain numbers: each node's position and velocity, and then the strains. It has them only while it is `placed`.
uint32_t tp_carrying_value_count(const tp_carrying *carrying);
void tp_carrying_capture(const tp_carrying *carrying, double *values);
void tp_carrying_recall(tp_carrying *carrying, uint32_t point_count, const double *values);

void tp_carrying_transfer(tp_carrying *carrying, uint32_t point_count, tp_archive *archive);
