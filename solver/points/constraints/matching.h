// Shape matching (Müller and others 2005): pulls points toward the best-fitting rigid copy of a rest shape.
#pragma once

#include "solver/points/set.h"

typedef struct tp_match {
  tp_vec3 natural, plastic; // the point's place in the rest shape is their sum
  float stiffness;          // for each kilogram
  float damping, give;
  tp_vec3 goal, shift; // these and the rest hold within a division; the shift is its way to the goal
  float pull;
  double weight;
} tp_match;

typedef struct tp_matching {
  TP_ARRAY(tp_match) points;
  tp_dquat rotation; // of the last fit, from which the next starts
  bool pulls;        // in this division
  float rounding;    // a distance that is lost in the rows
  float volume;      // from 0 to 1: how hard swelling and shrinking are damped
} tp_matching;

// The divisions a second that it needs.
float tp_matching_rate(const tp_matching *matching, uint32_t count);

// At the start of a division, for a turn of that length: points yield and are damped here. They are pulled no harder
// than `rate` divisions a second allow.
void tp_matching_aim(tp_matching *matching, tp_point_set *set, float seconds, float rate);

// After that, unless the implicit solver follows.
void tp_matching_accelerate(tp_matching *matching, tp_point_set *set, float seconds);

// For the implicit solver: sets each point's shift to the way to its goal, and its weight to the stiffness of its pull
// times the square of the division, which stops at `hardest` times its mass.
void tp_matching_linearise(tp_matching *matching, const tp_point_set *set, const tp_step_context *step, double hardest);
