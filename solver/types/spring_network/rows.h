// The springs of one spring network within a substep, as rows that are linear in the bodies' velocities. Each is solved
// implicitly, so no stiffness makes it unstable. Nothing is carried from one substep to the next.
#pragma once

#include "solver/rigid/motion.h"

typedef struct tp_springiness {
  float stiffness, damping; // the latter is a share of critical
} tp_springiness;

// A spring and damper over a substep: the impulse is to be -gain * (rate + bias rate * error).
typedef struct tp_gain {
  double gain, bias_rate;
} tp_gain;

// `inverse_mass` is the change of rate that a unit of impulse makes.
tp_gain tp_gain_of(tp_springiness law, double inverse_mass, double seconds);

// What one body's velocity and spin add to a row's rate.
typedef struct tp_row_term {
  uint32_t slot;
  tp_vec3 linear, angular;
} tp_row_term;

// Its impulse is to be -(rate + bias) / compliance.
typedef struct tp_row {
  uint32_t first, count; // of terms
  bool turns;            // some term has an angular part
  double inverse_mass, compliance, bias, impulse;
} tp_row;

// How fast a row's terms change as some bodies move. That times its force is a stiffness which the row leaves out.
typedef struct tp_row_curve {
  uint32_t row;
  uint32_t motion; // the owner's number for that way of moving
  float curvature;
} tp_row_curve;

typedef struct tp_double_twist {
  tp_dvec3 linear, angular;
} tp_double_twist;

// Start it zeroed.
typedef struct tp_rows {
  tp_motion *motion;
  float seconds;
  bool failed; // memory ran out, and rows are missing
  TP_ARRAY(tp_row) rows;
  TP_ARRAY(tp_row_term) terms;
  TP_ARRAY(tp_row_curve) curves;
  TP_ARRAY(float) geometric_stiffnesses; // room for the owner: that stiffness, for each way of moving
  TP_ARRAY(double) searches;             // these two are room for tp_rows_converge
  TP_ARRAY(tp_double_twist) changes;
} tp_rows;

void tp_rows_free(tp_rows *rows);
size_t tp_rows_bytes(const tp_rows *rows);

// Adds a term to the row that is being made.
static inline void tp_rows_term(tp_rows *rows, tp_row_term term) { rows->failed |= !TP_PUSH(rows->terms, term); }

// Makes a row of the terms so far, without any gain. NULL if it can move nothing.
tp_row *tp_rows_close(tp_rows *rows);

void tp_row_set(tp_row *row, tp_gain gain, double error);

// Both at once, for a spring.
tp_row *tp_rows_spring(tp_rows *rows, tp_springiness law, double error);

// Of the last row.
static inline void tp_rows_curve(tp_rows *rows, uint32_t motion, float curvature) {
  rows->failed |= !TP_PUSH(rows->curves, (tp_row_curve){rows->rows.count - 1, motion, curvature});
}

double tp_row_rate(const tp_rows *rows, const tp_row *row);
void tp_motion_nudge(tp_motion *motion, uint32_t slot, tp_vec3 linear, tp_vec3 angular);

// Solves each row in turn, once.
void tp_rows_sweep(tp_rows *rows);

// converge.c: solves all rows together.
void tp_rows_converge(tp_rows *rows);
