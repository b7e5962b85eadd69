// Shape matching (Müller and others 2005): pulls points toward the best-fitting rigid copy of a rest shape.
#pragma once

#include "solver/points/set.h"

typedef struct tp_match {
  tp_vec3 natural, plastic; // the point's place in the rest shape is their sum
  float stiffness;          // for each kilogram
  float damping, give;
  tp_vec3 goal; // this and the rest hold within a substep
  float pull;
  double weight;
} tp_match;

typedef struct tp_matching {
  TP_ARRAY(tp_match) points;
  tp_dquat rotation; // of the last fit, from which the next starts
  float volume;      // the share of any swelling or shrinking that is taken out at once
} tp_matching;

// Once in a substep.
void tp_matching_project(tp_matching *matching, tp_point_set *set, const tp_pass *pass);
