// The linear equations of one Newton step: a sparse, symmetric matrix over nodes of three unknowns.
#pragma once

#include "solver/core/array.h"
#include "solver/core/dvector.h"

enum { TP_TERM_NODES = 5, TP_MOST_MODES = 7 };

typedef struct tp_node {
  double mass; // 0 if it is fixed
  double hold; // a stiffness against any motion, besides the mass
  double diagonal;
} tp_node;

// Adds stiffness * gradients * gradients to the matrix.
typedef struct tp_term {
  uint32_t count, nodes[TP_TERM_NODES];
  tp_vec3 gradients[TP_TERM_NODES];
  double stiffness;
} tp_term;

// A stiffness against any motion of one node relative to the other.
typedef struct tp_coupling {
  uint32_t a, b;
  double stiffness;
} tp_coupling;

typedef struct tp_equations {
  TP_ARRAY(tp_node) nodes;
  TP_ARRAY(tp_dvec3) residuals, steps; // of each node: the right-hand side, which solving uses up, and the solution
  TP_ARRAY(tp_dvec3) scratch;          // two for each node
  TP_ARRAY(tp_term) terms;
  TP_ARRAY(tp_coupling) links;
  // Terms over the first `mode_length` nodes all at once. Their stiffness may be negative.
  TP_ARRAY(tp_dvec3) modes;
  double mode_stiffnesses[TP_MOST_MODES];
  uint32_t mode_count, mode_length;
} tp_equations;

static inline tp_dvec3 *tp_dense_term(const tp_equations *equations, uint32_t index) {
  return equations->modes.items + (size_t)index * equations->mode_length;
}

// Adds a term, and the force of its error. Returns the energy of that.
double tp_equations_add(tp_equations *equations, const tp_term *term, double error);

// How much the nodes' steps change a term's error.
double tp_term_change(const tp_equations *equations, const tp_term *term);

struct tp_factors;

// By conjugate gradients, until no node's residual could move it by more than the tolerance. Where they take longer
// than a factorisation would, its sparse part is factorised to guide them. False if the matrix proves not to be
// definite.
bool tp_equations_solve(tp_equations *equations, struct tp_factors *factors, double tolerance);
