// A coarse grid of cells that fills a closed mesh, and carries its points.
#pragma once

#include "solver/core/arena.h"
#include "solver/core/lanes.h"
#include "solver/points/carrier.h"
#include "solver/points/components.h"

// Cells of one colour share no node. A corner's number has a bit for each axis on which it is high, X first.
enum { TP_CELL_COLORS = 8 };

typedef struct tp_cell_batch {
  uint32_t nodes[8][TP_LANES]; // where their rows lie, in bytes; idle lanes have the spare row
  tp_lanes fill;               // the share of each that the mesh fills
} tp_cell_batch;

// The strains of a batch, of late, to which the creep has relaxed.
typedef struct tp_cell_strains {
  tp_lanes33 stretch;   // FᵀF − I
  tp_lanes bends[3][2]; // of the modes xy, xz and yz, along each of their two axes
} tp_cell_strains;

typedef struct tp_cell_grid {
  tp_vec3 cell; // its sides
  const tp_cell_batch *batches;
  uint32_t color_ends[TP_CELL_COLORS];
  const tp_vec3 *nodes; // at rest, from the middle of the mesh's bounds
  const float *shares;  // of the mass, for each node
  uint32_t node_count;
  tp_components components;
  const uint32_t *node_ends;      // of each component
  const tp_embedding *embeddings; // for each point
  double volume;                  // of the mesh
  double lightest;                // the least share that a node has kept of its cells' mass
  double fill;                    // of all cells together
} tp_cell_grid;

// A closed mesh. No two of its components share a node.
typedef struct tp_cell_source {
  const tp_dvec3 *points;
  const uint32_t *triangles;
  uint32_t point_count, triangle_count;
  tp_components components;
} tp_cell_source;

// At most `resolution` cells span the longest side of its largest component. False when memory runs out.
bool tp_cell_grid_build(tp_cell_grid *grid, const tp_cell_source *mesh, uint32_t resolution, tp_arena *arena);
