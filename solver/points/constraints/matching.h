// Shape matching (Müller and others 2005): pulls points toward the best-fitting rigid copy of a rest shape.
#pragma once

#include "solver/points/set.h"

typedef struct tp_match {
  tp_vec3 natural, plastic; // the point's place in the rest shape is their sum
  float stiffness;          // for each kilogram
  float damping, give;
} tp_match;

// A point that takes part in the fit.
typedef struct tp_match_pull {
  tp_vec3 goal; // its place in the rest shape
  uint32_t point;
  float pull, damper;           // the shares of its way to the goal, and of its deforming motion, that a turn takes
  double weight, damper_weight; // in the fits of the places and of the velocities
} tp_match_pull;

// Of one component.
typedef struct tp_match_fit {
  tp_match_pull *first, *end;
  double weight, damper_weight; // in all
  tp_dvec3 goal_center;
  tp_dvec3 center, axes[3];
} tp_match_fit;

typedef struct tp_matching {
  TP_ARRAY(tp_match) points;
  tp_dquat rotation; // of the last fit, from which the next starts
  tp_components components;
  TP_ARRAY(tp_dquat) further_rotations; // likewise, of each component after the first
  float rounding;                       // a distance that is lost in the rows
  float volume;                         // from 0 to 1: how hard swelling and shrinking are damped

  // From tp_matching_prepare.
  TP_ARRAY(tp_match_pull) pulls;
  TP_ARRAY(tp_match_fit) fits;
  float seconds, most_damper;
  bool yields;
} tp_matching;

// Room for tp_matching_prepare. False when memory runs out.
bool tp_matching_reserve_pulls(tp_matching *matching, uint32_t count);
void tp_matching_free(tp_matching *matching);

// The divisions a second that it needs.
float tp_matching_rate(const tp_matching *matching, uint32_t count);

// For turns of that length, until the set's masses change. Points are pulled no harder than `rate` divisions a second
// allow.
void tp_matching_prepare(tp_matching *matching, const tp_point_set *set, float seconds, float rate);

// At the start of a division that has a turn: the shape is fitted, and points yield and are damped.
void tp_matching_aim(tp_matching *matching, tp_point_set *set);

// After that, unless the implicit solver follows.
void tp_matching_accelerate(const tp_matching *matching, tp_point_set *set);

// For the implicit solver, with one component: fits it anew, with each weight the stiffness of the pull times the
// square of the division, which stops at `hardest` times the point's mass. It must then be prepared again for a turn.
void tp_matching_linearise(tp_matching *matching, const tp_point_set *set, const tp_step_context *step, double hardest);

// The goal is g = c + R (q − c₀).
static inline tp_dvec3 tp_match_way(const tp_match_fit *fit, const tp_match_pull *pull, const tp_point_row *rows) {
  tp_dvec3 arm = tp_dsub(tp_widen(pull->goal), fit->goal_center),
           way = tp_dsub(fit->center, tp_widen(rows[pull->point].at));
  return tp_dadd_scaled(tp_dadd_scaled(tp_dadd_scaled(way, fit->axes[0], arm.x), fit->axes[1], arm.y), fit->axes[2],
                        arm.z);
}
