// Cholesky's factorisation of the sparse part of some equations, with each row stored from its first entry on.
#pragma once

#include "solver/points/constraints/springs.h"
#include "solver/points/implicit/equations.h"

// Start it zeroed.
typedef struct tp_skyline_cholesky {
  tp_indices ranks;  // for each point, its place in the order
  tp_indices firsts; // for each place, the first that it is coupled to
  tp_indices starts; // for each row, where its diagonal entry lies
  TP_ARRAY(double) entries, column;
  size_t size; // of the entries; 0 if there would be too many
  double work; // the products that a factorisation takes
  bool factorised;
} tp_skyline_cholesky;

// Orders the points so that springs join near places: breadth first from a far point, and reversed (Cuthill and McKee).
// False when memory runs out.
bool tp_skyline_cholesky_order(tp_skyline_cholesky *cholesky, const tp_spring_layout *layout, uint32_t point_count);

// Forgets the factors, and makes room for the springs and for those further terms. Nodes after the points come last.
void tp_skyline_cholesky_outline(tp_skyline_cholesky *cholesky, const tp_spring_layout *layout, const tp_term *terms,
                                 uint32_t term_count, uint32_t node_count);

// False if the matrix is not positive definite.
bool tp_skyline_cholesky_factorise(tp_skyline_cholesky *cholesky, const tp_equations *equations);

// From the nodes' residuals to their products.
void tp_skyline_cholesky_solve(tp_skyline_cholesky *cholesky, tp_equations *equations);

void tp_skyline_cholesky_free(tp_skyline_cholesky *cholesky);
size_t tp_skyline_cholesky_bytes(const tp_skyline_cholesky *cholesky);
