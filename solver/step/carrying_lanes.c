// A wall that turns closes on what it carries round with the acceleration ṅ · Δv, which a fixed normal shows only as a
// jolt between passes. So while they touch, each pass is one substep, and as short as that load needs.
#include "solver/step/survey.h"

// The acceleration that one body's turning adds. A wheel's spin leaves the normal as it is, and what parts them matters
// only while they bear a load.
TP_INLINE_ALWAYS tp_lanes turning_of(const tp_survey *at, const tp_summary_lanes *body) {
  tp_lanes3 spin = body->velocity.angular, spindle = tp_spindle_of(body);
  tp_lanes3 rate = tp_cross3(tp_sub_scaled3(spin, spindle, tp_dot3(spin, spindle)), at->normal);
  tp_lanes closing = tp_dot3(rate, tp_sub3(at->a.velocity.linear, at->b.velocity.linear));
  // Keys may take its centre round too.
  tp_lanes orbiting = tp_keep(~tp_is_finite_time(body->mass), tp_dot3(rate, body->velocity.linear));
  return tp_select(tp_positive(at->load), tp_lanes_abs(closing) + tp_lanes_abs(orbiting),
                   tp_lanes_max(closing, tp_splat(0)) + tp_lanes_max(orbiting, tp_splat(0)));
}

// A crowd asks only that a wall which is far heavier, and presses harder than its weight, does not run into it.
TP_INLINE_ALWAYS void keep_clear(tp_survey *at, tp_mask lanes, tp_lanes acceleration, tp_lanes pull) {
  lanes &= tp_less(pull, acceleration);
  tp_lanes room = tp_lanes_max(at->least_separation, tp_splat(0)) + TP_CARRYING_GAP_SHARE * at->thickness;
  tp_lanes pass = tp_lanes_sqrt(tp_times_for(2 * room, acceleration)) / TP_CROWD_PASS_FACTOR;
  tp_ask(&at->needs.pass, lanes, tp_lanes_max(pass, 2 * tp_survey_shortest_substep(at)));
  tp_ask(&at->needs.substep, lanes, tp_lanes_max(pass / 2, tp_survey_shortest_substep(at)));
}

// A heap that rides round on a larger body leaves its circle within each pass, and the moves that put it back keep no
// angular momentum. A crowd asks for this too.
TP_INLINE_ALWAYS void ride(tp_survey *at, tp_mask lanes) {
  const tp_summary_lanes *a = &at->a, *b = &at->b;
  lanes &= tp_positive(at->load) & tp_less(TP_HEAVY_HIT_RATIO * a->mass, b->mass);
  if (!tp_any(lanes)) return;
  tp_lanes3 spin = b->velocity.angular;
  tp_lanes inward = tp_length3(tp_cross3(spin, tp_sub3(a->velocity.linear, b->velocity.linear)));
  tp_lanes pass = tp_lanes_sqrt(tp_times_for(2 * TP_RIDING_STRAY_SHARE * at->thickness, inward));
  tp_ask(&pass, b->moves, tp_times_for(tp_splat(TP_RIDING_ANGLE), tp_length3(spin)));
  tp_ask(&at->needs.hit_pass, lanes & tp_is_finite_time(pass),
         tp_lanes_max(pass / TP_CROWD_HIT_FACTOR, 2 * tp_survey_shortest_substep(at)));
}

void TP_KERNEL(tp_survey_carrying)(tp_survey *at, const tp_mask *moving) {
  const tp_summary_lanes *a = &at->a, *b = &at->b;
  at->is_carried = (tp_mask){0};
  at->jolt = tp_splat(0);
  tp_mask a_is_heavier = tp_less(TP_TOP_HEAVY_RATIO * b->mass, a->mass);
  tp_mask b_is_heavier = tp_less(TP_TOP_HEAVY_RATIO * a->mass, b->mass);
  tp_lanes3 rolling = tp_sub3(a->velocity.angular, b->velocity.angular);
  tp_mask turn_as_one = tp_less(tp_dot3(rolling, rolling), TP_CARRYING_SHARE * TP_CARRYING_SHARE *
                                                               tp_dot3(b->velocity.angular, b->velocity.angular));
  tp_mask a_carries = b->moves & (a_is_heavier | tp_has_trait(a, TP_TRAIT_JOINED)) & tp_is_finite_time(a->turning_pass);
  tp_mask b_carries =
      (b_is_heavier | turn_as_one | tp_has_trait(b, TP_TRAIT_JOINED)) & tp_is_finite_time(b->turning_pass);
  if (!tp_any(*moving & (a_carries | b_carries))) return;
  ride(at, *moving & b_carries & turn_as_one);
  tp_lanes of_a = tp_keep(a_carries, turning_of(at, a)), of_b = tp_keep(b_carries, turning_of(at, b));
  tp_lanes acceleration = tp_lanes_max(of_a, of_b), pull = tp_lanes_max(a->acceleration, b->acceleration);
  tp_mask lanes = *moving & tp_less(TP_CARRYING_SHARE * pull, acceleration);
  if (!tp_any(lanes)) return;
  keep_clear(at, lanes, tp_keep(a_is_heavier, of_a) + tp_keep(b_is_heavier, of_b), pull);
  tp_lanes substep = TP_SUBSTEP_SHARE * tp_lanes_sqrt(tp_times_for(at->thickness, acceleration));
  at->is_carried = lanes & tp_less(at->least_separation, TP_CARRYING_GAP_SHARE * at->thickness) &
                   tp_less(substep, tp_splat(TP_LONGEST_CARRYING_SUBSTEP));
  tp_ask(&at->needs.rocking_substep, at->is_carried, tp_lanes_max(substep, tp_survey_shortest_substep(at)));
  at->jolt = tp_keep(at->is_carried, acceleration * tp_lanes_min(a->last_substep, b->last_substep));
}
