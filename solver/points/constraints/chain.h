// The links of a chain within one division: the pre-solve, the iterations, and the exact solver.
#pragma once

#include "solver/linear/symmetric.h"

#include <stdint.h>

// A plane that a link, or a place along the span after it, may not pass. Links alone are too light to pass a load on to
// it in a few passes, so the exact solver has it in its own equations, as a stiff spring that only pushes.
typedef struct tp_chain_support {
  tp_dvec3 normal;
  double along;      // from 0 at the link to 1 at the next
  double gap;        // at the predicted places
  double compliance; // of what bears it, as an inverse mass
  double friction;
  tp_dvec3 way;     // over the plane, to the predicted places
  double last_slip; // the length of that way in the division before
  double push;      // this and `traction` are the result, as shoves
  tp_dvec3 traction;
  tp_dvec3 slip; // the solver's room: the way as things stand, and the traction for each metre of it
  double drag;
  uint32_t press; // its owner's number for it, plus 1; or 0 if there is no support
} tp_chain_support;

// L D Lᵀ of a 3 × 3 matrix: the inverse of D, and L below its diagonal. All 0, it solves to 0.
typedef struct tp_chain_pivot {
  tp_dvec3 inverse;
  double yx, zx, zy;
} tp_chain_pivot;

// A link, and the span from it to the next.
typedef struct tp_chain_link {
  tp_dvec3 position;  // where the division would take it, and then where it may be
  tp_dvec3 predicted; // the first of those; the rest is the solver's room
  // How far it yields to a pull. That is its inverse mass, or 0 if it is held; with an attached body it has a
  // direction.
  tp_symmetric give;
  double tension; // in its span, times the square of the division. The exact solver starts from the last one.
  double leave;   // how much longer than its length the exact solver is to leave the span
  tp_dvec3 along, move;
  tp_symmetric stiffness;
  tp_chain_pivot pivot;
  double error;
  bool taut;
  tp_chain_support supports[2]; // of the link, and of the span
} tp_chain_link;

typedef struct tp_chain {
  tp_chain_link *links;
  uint32_t count;
  double length; // of a span
  bool slack;    // spans may be shorter
} tp_chain;

// Brings each link within its length of chain from link 0, which gives way in turn unless it is held (Kim, Chentanez
// and Müller, "Long range attachments", 2012).
void tp_chain_presolve(const tp_chain *chain);

// Each pass corrects the share `convergence` of every span's error.
void tp_chain_iterate(const tp_chain *chain, uint32_t passes, double convergence);

// A link that is pushed in line with its neighbours slips a little to some side.
void tp_chain_unsettle(const tp_chain *chain, double seconds);

// Gives the exact solver a zigzag to start from, if a straight chain is pushed together. It keeps the folds only if
// those move less mass than stopping the ends would.
void tp_chain_start_folds(const tp_chain *chain);

// Finds the positions nearest to the predicted ones, by mass, that give every span its length.
void tp_chain_solve_exactly(const tp_chain *chain);
