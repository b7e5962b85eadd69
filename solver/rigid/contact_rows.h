// For the contact kernels: the layout of a batch. Geometry is fixed for the step, and the separation follows from the
// bodies' shifts to first order.
#pragma once

#include "solver/rigid/contact_solver.h"
#include "solver/rigid/motion_gather.h"

typedef struct tp_point_lanes {
  tp_lanes3 lever_a, lever_b; // the anchors crossed with the normal
  tp_lanes3 turn_a, turn_b;   // the spin that a unit impulse gives
  tp_lanes mass, impulse;
  tp_lanes separation, first_separation;
  tp_lanes twist_arm; // from the centre of friction
  tp_lanes approach;  // the normal speed before the step; kept only where a contact bounces
  tp_lanes hit;       // likewise: the largest impulse so far
} tp_point_lanes;

typedef struct tp_batch_lanes {
  uint32_t slots_a[TP_LANES], slots_b[TP_LANES];
  uint32_t movable_a, movable_b; // a bit for each lane
  bool b_moves, rolls, bounces;  // in any lane
  tp_lanes3 normal;
  tp_lanes lightness; // of both bodies along the normal
  tp_responses a, b;
  // Friction acts once for the whole patch, at its centre.
  tp_lanes3 arm_a, arm_b, tangent, bitangent;
  tp_lanes friction, slide_mass, slide_impulse[2];
  tp_lanes twist_mass, twist_impulse;
  tp_lanes3 rolling_impulse;
  tp_lanes rolling_arm, bounce;
  tp_point_lanes points[];
} tp_batch_lanes;

TP_INLINE_ALWAYS tp_batch_lanes *tp_batch_rows(const tp_contact_solver *solver, const tp_contact_batch *batch) {
  return (tp_batch_lanes *)&solver->rows.items[batch->row];
}

typedef struct tp_twist_pair {
  tp_twists a, b;
} tp_twist_pair;

TP_INLINE_ALWAYS tp_twist_pair tp_batch_gather(const tp_batch_lanes *rows, const tp_twist *twists) {
  tp_twist_pair pair = {.a = tp_gather_twists(twists, rows->slots_a)};
  if (rows->b_moves) pair.b = tp_gather_twists(twists, rows->slots_b);
  return pair;
}

// How fast the bodies part along the normal, without their spins; and what the spins add at a point.
TP_INLINE_ALWAYS tp_lanes tp_batch_parting(const tp_batch_lanes *rows, const tp_twist_pair *v) {
  return tp_dot3(tp_sub3(v->b.linear, v->a.linear), rows->normal);
}

TP_INLINE_ALWAYS tp_lanes tp_point_parting(const tp_point_lanes *point, const tp_twist_pair *v) {
  return tp_dot3(v->b.angular, point->lever_b) - tp_dot3(v->a.angular, point->lever_a);
}

// The velocity of b over a at the centre of friction.
TP_INLINE_ALWAYS tp_lanes3 tp_batch_slip(const tp_batch_lanes *rows, const tp_twist_pair *v) {
  return tp_sub3(tp_add3(v->b.linear, tp_cross3(v->b.angular, rows->arm_b)),
                 tp_add3(v->a.linear, tp_cross3(v->a.angular, rows->arm_a)));
}
