// The loads on the bonds of a rigid cluster. Many sets of loads keep each piece in balance; this finds the least, by
// their squares over the bonds' areas, which is what a stiff elastic solid settles on.
#pragma once

#include "solver/geometry/mass.h"
#include "solver/geometry/pieces.h"

enum { TP_BOND_SCRATCH = 4 };

typedef struct tp_wrench {
  tp_dvec3 linear, angular;
} tp_wrench;

typedef struct tp_bonded_piece {
  tp_mass mass;           // in the frame of the whole
  tp_wrench impulse;      // from outside, about its centre
  bool fixed;             // the timeline holds it
  tp_wrench seen, answer; // these and the rest are the solver's own
  double stiffness, turning_stiffness;
} tp_bonded_piece;

typedef struct tp_cluster_view {
  tp_bonded_piece *pieces;   // all of the whole's
  const uint32_t *clustered; // those in the cluster
  uint32_t clustered_count;
  const tp_piece_face *touches;
  const uint32_t *bonds; // the touches that hold within the cluster
  uint32_t bond_count;
  tp_wrench *scratch; // TP_BOND_SCRATCH for each piece
} tp_cluster_view;

// Spreads the pieces' impulses. In a cluster with no fixed piece, what moves it as a whole loads no bond; `spin` is its
// spin times the root of the step's length.
// `tolerance` is the share of the impulses that may stay unbalanced.
void tp_bonds_solve(const tp_cluster_view *cluster, tp_dvec3 spin, double tolerance);

// Afterwards, the impulse that a bond carries, about its own centre.
tp_wrench tp_bond_impulse(const tp_cluster_view *cluster, const tp_piece_face *bond);
