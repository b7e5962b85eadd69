// What the points of a contact need that are about to touch.
#include "solver/step/survey.h"

// What all of a contact's points share.
typedef struct approach {
  tp_lanes acceleration; // with which they close. What lies on something does not fall,
  tp_lanes toppling;     // but it can topple faster than that.
  tp_lanes thrust;       // with which motors and springs may drive them on
  tp_lanes notable;      // the speed beyond which a hit is, whatever its kind
  tp_lanes slowest;      // that bounces
  tp_lanes least_blow;
  tp_mask is_special; // any hit that could bounce is notable
} approach;

TP_INLINE_ALWAYS approach approach_of(const tp_survey *at) {
  tp_mask a_lies = tp_has_trait(&at->a, TP_TRAIT_SUPPORTED), b_lies = tp_has_trait(&at->b, TP_TRAIT_SUPPORTED);
  tp_lanes of_a[4], of_b[4];
  tp_gather4(at->a.rows, TP_SUMMARY_COLUMN(least_blow), of_a);
  tp_gather4(at->b.rows, TP_SUMMARY_COLUMN(least_blow), of_b);
  tp_lanes thrusts[2];
  tp_gather3(at->a.rows, TP_SUMMARY_COLUMN(spindle), &thrusts[0]);
  tp_gather3(at->b.rows, TP_SUMMARY_COLUMN(spindle), &thrusts[1]);
  // What pushes a body on may do so with its weight.
  tp_lanes pushed = tp_keep(tp_has_trait(&at->a, TP_TRAIT_BACKED) & ~at->b.moves & at->exists[3],
                            tp_splat(tp_length(at->step->gravity)));
  // Waiting pieces that a fast body only grazes may still wedge it.
  tp_lanes3 passing = tp_sub3(at->a.velocity.linear, at->b.velocity.linear);
  tp_mask may_wedge = tp_less(of_b[1], tp_length3(passing));
  return (approach){
      .thrust = thrusts[0] + thrusts[1],
      .acceleration =
          tp_keep(~a_lies, tp_dot3(at->a.pull, at->normal)) - tp_keep(~b_lies, tp_dot3(at->b.pull, at->normal)),
      .toppling = pushed + tp_keep(a_lies, 2 * at->a.acceleration) + tp_keep(b_lies, 2 * at->b.acceleration),
      .notable = of_b[1],
      .slowest = tp_survey_slowest_bounce(at) + TP_CARRYING_JOLTS * at->jolt,
      .least_blow = tp_lanes_min(of_a[0], of_b[0]),
      .is_special = may_wedge | tp_has_trait(&at->a, TP_TRAIT_JOINED) | tp_has_trait(&at->b, TP_TRAIT_JOINED) |
                    (tp_positive(at->curvature) & ~at->b.moves & a_lies)};
}

// Whether a hard hit meets a body that cannot give way, or stops one that is pushed on. Substeps would let a tenth of
// its speed come back.
TP_INLINE_ALWAYS tp_mask goes_through(const tp_survey *at, tp_lanes speed) {
  tp_mask of_a = tp_has_trait(&at->a, TP_TRAIT_BACKED) &
                 ((tp_has_trait(&at->a, TP_TRAIT_STILL) & at->b.moves) | (~at->b.moves & at->exists[3]));
  tp_mask of_b = tp_has_trait(&at->b, TP_TRAIT_BACKED) & tp_has_trait(&at->b, TP_TRAIT_STILL);
  return at->a.moves & (of_a | of_b) &
         tp_less(TP_THROUGH_FALL * at->thickness * tp_lanes_max(at->a.acceleration, at->b.acceleration), speed * speed);
}

// Whether the hit should be solved at its instant. A fall from less than half a body's thickness is never hard.
TP_INLINE_ALWAYS tp_mask is_notable(const tp_survey *at, const approach *all, tp_lanes speed) {
  tp_mask breaks = tp_less(all->least_blow, speed * tp_lanes_min(at->a.mass, at->b.mass));
  tp_mask bounces = tp_less(all->slowest, at->bounce * speed);
  tp_mask is_heavy = tp_less(tp_splat(TP_HEAVY_HIT_RATIO), at->mass_ratio) & tp_less(2 * all->slowest, speed);
  tp_mask is_hard = tp_less(at->thickness * tp_lanes_max(at->a.acceleration, at->b.acceleration), speed * speed) &
                    tp_less(TP_HARD_HIT_SHARE * at->thickness, speed * at->step->step_seconds);
  return tp_less(all->notable, speed) | (tp_less(all->slowest, speed) & (all->is_special | breaks | bounces | is_heavy |
                                                                         is_hard | goes_through(at, speed)));
}

// A hit that a motor may bring about ends the pass no later than it could come.
TP_INLINE_ALWAYS void foresee_thrust(tp_survey *at, const approach *all, tp_mask lanes, tp_lanes gap, tp_lanes speed) {
  lanes &= tp_positive(all->thrust);
  if (!tp_any(lanes)) return;
  tp_arrival_lanes soonest = tp_arrive_lanes(gap, speed, all->acceleration + all->toppling + all->thrust);
  tp_ask(&at->needs.next_hit, lanes & tp_less(all->slowest, soonest.speed), soonest.time);
}

// Whether a point that bears a load closes so fast, as after a push, that its spring would throw the body back.
TP_INLINE_ALWAYS tp_mask is_struck(const tp_survey *at, const approach *all, tp_lanes speed) {
  tp_lanes way = speed * at->a.last_substep * tp_lanes_sqrt(at->mass_ratio);
  return tp_less(2 * all->slowest, speed) &
         (tp_less(TP_LOADED_HIT_SHARE * at->thickness, way) | goes_through(at, speed));
}

// The gap that counts as a touch.
TP_INLINE_ALWAYS tp_lanes touch_of(const tp_survey *at, tp_lanes speed) {
  tp_lanes touch = TP_TOUCH_SHARE * at->thickness;
  // A wheel that met a kerb too soon would fall the rest of the way, and lose that energy.
  tp_mask climbs = tp_positive(at->curvature) & ~at->b.moves & tp_has_trait(&at->a, TP_TRAIT_SUPPORTED) &
                   tp_less(TP_KERB_LOSS * at->a.top_speed * at->a.top_speed, at->a.acceleration * touch);
  // And a hammer would drive a nail that much less far.
  tp_mask drives = at->b.moves & (tp_has_trait(&at->a, TP_TRAIT_BRAKED) | tp_has_trait(&at->b, TP_TRAIT_BRAKED));
  touch = tp_select(climbs | drives, TP_KERB_GAP * touch, touch);
  tp_mask may_cut =
      at->a.moves & at->b.moves & tp_positive(at->bounce) & tp_positive(at->curvature) & tp_positive(speed);
  if (!tp_any(may_cut)) return touch;
  tp_lanes passing = tp_length3(tp_sub3(at->a.velocity.linear, at->b.velocity.linear));
  return tp_select(may_cut & tp_less(speed, TP_THIN_CUT_SHARE * passing), TP_THIN_CUT_GAP * touch, touch);
}

// Gives when the point touches.
TP_INLINE_ALWAYS tp_lanes meet_point(tp_survey *at, const approach *all, int point, tp_mask lanes) {
  tp_lanes separation, speed = tp_survey_closing(at, point, &separation), zero = tp_splat(0);
  lanes &= ~at->bears[point] | is_struck(at, all, speed);
  if (!tp_any(lanes)) return tp_splat(FLT_MAX);
  tp_lanes touch = touch_of(at, speed), gap = tp_lanes_max(separation - touch / 2, zero);
  tp_mask is_off = tp_less(touch, separation) | tp_less(speed, zero);
  tp_arrival_lanes arrival = tp_arrive_lanes(gap, speed, all->acceleration);
  arrival = (tp_arrival_lanes){tp_keep(is_off, arrival.time), tp_select(is_off, arrival.speed, speed)};
  tp_lanes first_touch = tp_keep(~tp_less(separation, zero), arrival.time), seconds = tp_splat(at->step->seconds);
  foresee_thrust(at, all, lanes & tp_less(touch, separation), gap, speed);
  lanes &= ~tp_less(2 * seconds, arrival.time) & tp_positive(arrival.speed);
  if (!tp_any(lanes)) return first_touch;
  tp_lanes pass = tp_lanes_max(arrival.time, tp_times_for(TP_HARD_HIT_SHARE * at->thickness, arrival.speed));
  tp_lanes substep = tp_times_for(TP_HIT_SUBSTEP_SHARE * at->thickness, arrival.speed * tp_lanes_sqrt(at->mass_ratio));
  tp_mask notable = lanes & is_notable(at, all, arrival.speed), plain = lanes & ~notable;
  tp_mask is_soon = ~tp_less(seconds, arrival.time), is_ahead = tp_positive(arrival.time);
  tp_ask(&at->needs.pass, plain, pass);
  tp_ask(&at->needs.substep, plain & is_soon, substep);
  tp_survey_meet_edge(at, plain & is_ahead & tp_positive(at->curvature), arrival.speed);
  if (!tp_any(notable)) return first_touch;
  tp_lanes soonest = tp_arrive_lanes(gap, speed, all->acceleration + all->toppling).time;
  // A substep that only just reached a jointed body would take the whole blow, so that is approached in stages.
  tp_mask is_joined = tp_has_trait(&at->a, TP_TRAIT_JOINED) | tp_has_trait(&at->b, TP_TRAIT_JOINED);
  soonest = tp_select(is_joined & tp_less(2 * touch, gap), TP_JOINED_APPROACH_SHARE * soonest, soonest);
  tp_ask(&at->needs.next_hit, notable, tp_select(is_ahead & tp_positive(speed), soonest, arrival.time));
  tp_ask(&at->needs.hit_pass, notable, pass);
  tp_ask(&at->needs.hit_substep, notable & is_soon, substep);
  return first_touch;
}

// Most contacts lie still, or are too far apart to matter, which shows without a look at each point.
tp_lanes TP_KERNEL(tp_survey_hits)(tp_survey *at, const tp_mask *lanes) {
  tp_mask is_plain = tp_has_trait(&at->a, TP_TRAIT_PLAIN) & tp_has_trait(&at->b, TP_TRAIT_PLAIN) &
                     ~tp_positive(at->bounce) & ~tp_less(tp_splat(TP_HEAVY_HIT_RATIO), at->mass_ratio);
  tp_lanes way = (at->a.top_speed + at->b.top_speed) * at->step->step_seconds;
  tp_mask loaded = tp_positive(at->load);
  tp_mask is_calm = (loaded & tp_less(way, TP_HIT_SUBSTEP_SHARE * at->thickness)) |
                    (~loaded & tp_less(TP_TOUCH_SHARE * at->thickness + 2 * way, at->least_separation));
  tp_mask looked_at = *lanes & (~(is_plain & is_calm) | goes_through(at, at->a.top_speed + at->b.top_speed));
  tp_lanes first_touch = tp_keep(~(*lanes & loaded), tp_splat(FLT_MAX));
  if (!tp_any(looked_at)) return first_touch;
  approach all = approach_of(at);
  for (int point = 0; point < TP_MANIFOLD_POINTS; point++) {
    tp_mask open = looked_at & at->exists[point];
    if (tp_any(open)) tp_ask(&first_touch, open, meet_point(at, &all, point, open));
  }
  return first_touch;
}
