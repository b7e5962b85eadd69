// An island of sets divides each of the rigid world's substeps as finely as its sets need (Macklin and others, "Small
// steps in physics simulation", 2019).
#pragma once

#include "solver/core/tolerances/points.h"
#include "solver/rigid/motion.h"

// Each division predicts the points' places, and then makes up to this many passes over attachments and contacts.
enum { TP_POINT_PASSES = 4 };

// What a set asks of its island.
typedef struct tp_demand {
  float rate;    // divisions a second
  float work;    // of one, in batches of eight springs
  float needed;  // the rate below which it is `coarse`, unless it judges that for itself
  float shot;    // the rate at which its contacts must be measured, to follow a small, fast body
  bool iterates; // it needs all the passes, however short the division
} tp_demand;

// The one that is being solved.
typedef struct tp_point_division {
  tp_step_context step;  // as though each division were a substep
  tp_motion *motion;     // with the island's bodies as they are at its start
  uint32_t index;        // within the step
  uint32_t phase, count; // within the substep
  uint32_t passes;
} tp_point_division;

// The most divisions a second that a set of that work may ask for, given a budget of work a second. It is never fewer
// than the scene's least substeps.
static inline float tp_affordable_rate(float work, float budget, const tp_step_context *step) {
  return tp_clamp(budget / work, (float)step->least_substeps / step->seconds,
                  (float)step->most_substeps / step->seconds);
}

// How many of a substep's divisions come up to that rate.
static inline uint32_t tp_division_share(const tp_point_division *division, float rate) {
  float count = (float)division->count;
  return (uint32_t)tp_clamp(ceilf(rate * division->step.substep_seconds * count), 1, count);
}

// Slow work is done in only so many divisions of each substep. These are the ones at the start of each of its turns,
static inline bool tp_division_starts_turn(const tp_point_division *division, uint32_t turns) {
  return division->phase * turns % division->count < turns;
}

// and these the ones in the middle.
static inline bool tp_division_halves_turn(const tp_point_division *division, uint32_t turns) {
  return ((division->phase + 1) * turns + division->count / 2) % division->count < turns;
}

// A slow force acts in the middle of turns, with the impulse of the whole turn (Tuckerman, Berne and Martyna, 1992).
// Turns of unequal length would shake the body, unless each spans several divisions.
static inline uint32_t tp_division_turns(const tp_point_division *division, float rate) {
  uint32_t turns = tp_division_share(division, TP_SLOW_FORCE_MARGIN * rate);
  return 2 * turns <= division->count ? turns : division->count;
}

static inline float tp_turn_seconds(const tp_point_division *division, uint32_t turns) {
  return division->step.substep_seconds * ((float)division->count / (float)turns);
}
