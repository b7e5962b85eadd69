// The way that a frame takes through one step, for the driven bodies that it carries. Between two knots, which is a
// *leg*, each body's centre goes straight and it spins steadily. Only for what it pushes does it follow the curve.
#pragma once

#include "solver/rigid/body.h"

enum { TP_STEP_TICKS = 1 << 24 };

typedef struct tp_knot {
  tp_dvec3 origin;
  tp_dquat turn; // since the first knot
  tp_vec3 spin;  // over the leg that starts here
  uint32_t tick;
  bool is_key;                     // the velocity may jump here
  tp_vec3 acceleration, spin_rate; // of the origin, and of the spin, over the leg
} tp_knot;

// The first knot is at the step's start, and the last at its end.
typedef struct tp_frame_path {
  TP_ARRAY(tp_knot) knots;
  double tick_seconds;
} tp_frame_path;

// The knot at which the leg starts that holds the tick.
const tp_knot *tp_path_leg(const tp_frame_path *path, uint32_t tick);

// These three are of a body that began the step with that centre or rotation.
tp_dvec3 tp_path_center(const tp_frame_path *path, tp_dvec3 center, uint32_t tick);
tp_quat tp_path_rotation(const tp_frame_path *path, tp_quat rotation, uint32_t tick);
// Gives the means from one tick to a later one; or, if they are the same, the values of that tick's leg.
void tp_path_velocities(const tp_frame_path *path, tp_dvec3 center, uint32_t from, uint32_t to, tp_vec3 *velocity,
                        tp_vec3 *spin);

// The curve departs from the legs, between their knots, as a steady acceleration does.
typedef struct tp_path_curve {
  tp_vec3 shift, turn;
  tp_vec3 velocity, spin;
  tp_vec3 acceleration, spin_rate;
} tp_path_curve;

// What its path's curve adds at the tick, for a body that began the step with that centre. A ghost keeps to the legs.
tp_path_curve tp_path_curve_at(const tp_body *body, tp_dvec3 center, uint32_t tick);

// These two are for any body that is not simulated, as it stands at the start of a step of that length. The first gives
// the tick up to which it is steady and turns little, and the second a copy of it as it is at the tick.
uint32_t tp_body_steady_until(const tp_body *body, float step_seconds, uint32_t tick);
tp_body tp_body_at_tick(const tp_body *body, float step_seconds, uint32_t tick);

// For a body that stands at the step's start, with its mean velocities: sets `on_path` unless those describe its way
// well enough, and then also its bounds. They never do for one that bears something along a curve.
void tp_body_take_path(tp_body *body, const tp_frame_path *path, bool bears);
