// What a contact needs to bear its load. It is a spring of the frequency ω = ω̂ / h, for the substep h. So a force F
// presses it in by F w h² / ω̂², where w is the inverse mass of its two bodies.
#include "solver/step/survey.h"

static const float omega_squared = (float)(4 * TP_PI * TP_PI) * TP_CONTACT_HERTZ_SHARE * TP_CONTACT_HERTZ_SHARE;

// The substep in which the force presses the contact in by that share of the thickness.
TP_INLINE_ALWAYS tp_lanes substep_for_force(const tp_survey *at, tp_lanes force, tp_lanes share) {
  return tp_lanes_sqrt(tp_times_for(omega_squared * share * at->thickness, force * at->inverse_mass));
}

// A load off the centres presses up to four times as deep. Any depth beyond that is left from a hit, and passes.
TP_INLINE_ALWAYS void bear_load(tp_survey *at, tp_mask lanes) {
  tp_lanes depth = -at->least_separation, last = tp_lanes_min(at->a.last_substep, at->b.last_substep);
  tp_lanes allowed = TP_SINK_SHARE * at->thickness;
  float least = at->step->substep_seconds * TP_SUBSTEP_HYSTERESIS;
  lanes &= tp_less(allowed * last * last, depth * least * least);
  if (!tp_any(lanes)) return;
  tp_lanes for_force = substep_for_force(at, 4 * at->load, tp_splat(TP_SINK_SHARE));
  tp_ask(&at->needs.substep, lanes, tp_lanes_max(last * tp_lanes_sqrt(allowed / depth), for_force));
}

// A column of blocks of the height l has the bending stiffness EI = l ω² / w, with w for turning.
TP_INLINE_ALWAYS void stand(tp_survey *at, tp_mask lanes) {
  const tp_summary_lanes *a = &at->a, *b = &at->b;
  // Limbs that lie along each other are no column. Nor are bodies that fly past each other, or topple.
  tp_mask are_limbs = ~at->exists[2] & (tp_has_trait(a, TP_TRAIT_JOINED) | tp_has_trait(b, TP_TRAIT_JOINED));
  tp_lanes3 passing = tp_sub3(a->velocity.linear, b->velocity.linear);
  tp_lanes3 rolling = tp_scale3(tp_sub3(a->velocity.angular, b->velocity.angular), at->thickness);
  tp_lanes per_pull = tp_times_for(tp_splat(1), a->acceleration);
  tp_lanes3 toppling = tp_scale3(tp_cross3(a->velocity.angular, a->pull), per_pull * at->thickness);
  tp_mask fly = tp_less(TP_STANDING_FALL * at->thickness * a->acceleration,
                        tp_dot3(passing, passing) + tp_dot3(rolling, rolling) + tp_dot3(toppling, toppling));
  lanes &= a->moves & b->moves & ~are_limbs & ~fly;
  if (!tp_any(lanes)) return;
  tp_lanes one = tp_splat(1);
  // One point bears no torque.
  tp_lanes per_force =
      tp_keep(at->exists[1], (a->inverse_inertia + b->inverse_inertia) / (omega_squared * at->thickness));
  tp_lanes imbalance =
      tp_lanes_min(at->most_force * at->point_count / tp_lanes_max(at->load, tp_splat(FLT_MIN)) - 1, one);
  tp_lanes leaning = at->load * per_force * (1 + (TP_LEANING_FACTOR - 1) * imbalance * imbalance);
  tp_lanes rise = tp_lanes_abs(tp_dot3(tp_sub3(at->first_a, at->first_b), a->pull)) * per_pull;
  // Only what presses along the pull is the weight of a column.
  tp_lanes upright = tp_lanes_abs(tp_dot3(at->normal, a->pull)) * per_pull;
  tp_lanes borne = at->load * upright * per_pull / tp_lanes_min(a->mass, b->mass);
  tp_lanes height = rise * (1 + tp_lanes_min(borne, tp_splat(1e6f)));
  at->needs.buckling_per_force = tp_keep(lanes, per_force);
  tp_lanes counted = tp_select(tp_less(tp_splat(TP_COLUMN_COSINE), upright), one, tp_splat(TP_LEANING_SHARE));
  at->needs.buckling = tp_keep(lanes, counted * at->load * per_force);
  at->needs.leaning = tp_keep(lanes, leaning);
  at->needs.column = tp_keep(lanes, leaning * upright * height * height);
}

// The weight of a heavy body is known before it presses. Laid on at once, it presses up to three times as deep. It
// squeezes a light body out, like soap, if their contact tilts by more than its friction holds.
TP_INLINE_ALWAYS void foresee_load(tp_survey *at, tp_mask lanes) {
  if (!tp_any(lanes)) return;
  tp_lanes frictions[4];
  tp_gather4(at->contacts, TP_CONTACT_COLUMN(friction), frictions);
  tp_lanes tilt = frictions[1] / 4 + TP_TILT_FORCE_SHARE / at->mass_ratio;
  tp_lanes share = tp_lanes_min(tp_splat(TP_SINK_SHARE),
                                tilt * tp_lanes_min(at->a.outer_radius, at->b.outer_radius) / at->thickness);
  tp_lanes force = tp_select(tp_less(at->a.mass, at->b.mass), -tp_dot3(at->b.pull, at->normal) * at->b.mass,
                             tp_dot3(at->a.pull, at->normal) * at->a.mass);
  tp_ask(&at->needs.substep, lanes, substep_for_force(at, 3 * force, share));
  // It slips unchecked while the load builds up, which takes about h √ratio.
  tp_lanes3 slip = tp_sub3(tp_add3(at->a.velocity.linear, tp_cross3(at->a.velocity.angular, at->first_a)),
                           tp_add3(at->b.velocity.linear, tp_cross3(at->b.velocity.angular, at->first_b)));
  tp_lanes speed = tp_length3(tp_cross3(slip, at->normal)) * tp_lanes_sqrt(at->mass_ratio);
  lanes &= ~tp_positive(at->load) & tp_positive(force) & tp_positive(frictions[1]);
  tp_ask(&at->needs.rocking_substep, lanes,
         tp_lanes_max(tp_times_for(TP_UNCHECKED_SLIP_SHARE * at->thickness, speed), tp_survey_shortest_substep(at)));
}

TP_INLINE_ALWAYS void grip(tp_survey *at, tp_mask lanes) {
  tp_lanes frictions[4];
  tp_gather4(at->contacts, TP_CONTACT_COLUMN(friction), frictions);
  lanes &= tp_less(frictions[0], frictions[1]) & tp_is_finite_time(at->a.touching_substep);
  tp_ask(&at->needs.rocking_substep, lanes, TP_GRIPPING_SUBSTEP_SHARE * at->a.touching_substep);
}

// A disc that wobbles on its face touches at a point that runs round its rim, and sinks between the manifold's points.
TP_INLINE_ALWAYS void wobble(tp_survey *at, const tp_summary_lanes *own, tp_mask lanes) {
  lanes &= tp_has_trait(own, TP_TRAIT_DISC) & ~tp_has_trait(own, TP_TRAIT_STILL) & own->moves;
  if (!tp_any(lanes)) return;
  lanes &= ~tp_less(tp_lanes_abs(tp_dot3(tp_spindle_of(own), at->normal)), tp_splat(TP_WOBBLING_COSINE));
  tp_lanes3 spin = tp_sub3(at->a.velocity.angular, at->b.velocity.angular);
  tp_lanes pass =
      tp_times_for(TP_WOBBLE_SHARE * at->thickness, tp_length3(tp_cross3(spin, at->normal)) * own->outer_radius);
  tp_ask(&at->needs.pass, lanes, pass);
  // A crowd's longer passes would let that show.
  tp_ask(&at->needs.hit_pass, lanes, pass);
}

// Losses add up where a body's edges are near each other, so that it rocks or rolls on for many hits. A harder hit on
// the next edge is timed, since friction and the load must change edges at once.
TP_INLINE_ALWAYS void tip(tp_survey *at, tp_mask lanes) {
  lanes &= at->exists[2] & tp_less(tp_splat(1), at->bearing_count);
  if (!tp_any(lanes)) return;
  tp_lanes fastest = tp_splat(0), soonest = tp_splat(FLT_MAX), near = TP_TIPPED_SHARE * at->thickness;
  for (int point = 0; point < TP_MANIFOLD_POINTS; point++) {
    tp_lanes separation,
        speed = tp_keep(at->exists[point] & ~at->bears[point], tp_survey_closing(at, point, &separation));
    tp_lanes gap = tp_keep(~tp_less(separation, near), separation - near / 2);
    tp_ask(&soonest, tp_positive(speed), tp_arrive_lanes(gap, speed, at->a.acceleration).time);
    fastest = tp_lanes_max(fastest, speed);
  }
  tp_lanes turning = tp_length3(tp_cross3(at->a.velocity.angular, at->normal));
  tp_lanes height = tp_lanes_abs(tp_dot3(at->first_a, at->normal));
  lanes &= ~tp_less(tp_splat(1.5f * at->step->seconds), soonest);
  tp_survey_meet_edge(at, lanes & tp_less(fastest, TP_GLANCING_SHARE * turning * height), fastest);
  lanes &= tp_less(TP_TIMED_TIPPING_SHARE * turning * height, fastest) & tp_less(tp_survey_slowest_bounce(at), fastest);
  tp_ask(&at->needs.next_hit, lanes, soonest);
}

TP_INLINE_ALWAYS void rock(tp_survey *at, tp_mask lanes) {
  const tp_summary_lanes *a = &at->a;
  // One that stands near the edge of its face is still only between its sways.
  tp_mask teeters = tp_has_trait(a, TP_TRAIT_ROCKS) & ~at->b.moves & at->exists[3] &
                    tp_less(TP_LOPSIDED_SHARE * at->load, at->most_force * at->point_count);
  lanes &= a->moves & (~tp_has_trait(a, TP_TRAIT_STILL) | teeters);
  if (!tp_any(lanes)) return;
  // What stands on a narrow foot rises by little as it tips, so the foot must sink by less.
  tp_lanes height = 2 * tp_lanes_abs(tp_dot3(at->first_a, at->normal));
  tp_mask is_tall = tp_less(a->thickness, height), is_pulled = tp_is_finite_time(a->touching_substep);
  tp_lanes foot = tp_select(is_tall, tp_lanes_max(a->thickness / height, tp_splat(TP_LEAST_FOOT_SHARE)), tp_splat(1));
  tp_ask(&at->needs.substep, lanes & is_pulled, a->touching_substep * foot);
  lanes &= tp_less(at->bearing_count, tp_splat(3)) & tp_is_finite_time(a->turning_pass);
  tp_mask is_alone = ~at->b.moves & ~tp_has_trait(a, TP_TRAIT_HELD) & ~tp_has_trait(a, TP_TRAIT_DISC);
  tip(at, lanes & is_alone);
  lanes &= tp_has_trait(a, TP_TRAIT_ROCKS);
  if (!tp_any(lanes)) return;
  // A change of substep around each hit would itself take energy, so what rocks on the ground keeps short ones.
  tp_mask is_on_edge = is_tall & ~tp_positive(tp_lanes_abs(at->skin));
  tp_ask(&at->needs.rocking_substep, lanes & is_alone & is_on_edge & is_pulled, a->touching_substep * foot * foot);
  tp_lanes3 spin = a->velocity.angular, spindle = tp_spindle_of(a);
  tp_lanes rolling = tp_length3(tp_cross3(tp_sub_scaled3(spin, spindle, tp_dot3(spin, spindle)), at->normal));
  // A capsule that tumbles over another loose body of like mass is gone before its errors add up.
  tp_mask is_loose = at->b.moves & ~tp_has_trait(a, TP_TRAIT_DISC) & tp_positive(tp_dot3(spindle, spindle)) &
                     ~tp_has_trait(&at->b, TP_TRAIT_JOINED) & ~tp_has_trait(a, TP_TRAIT_JOINED) &
                     ~tp_has_trait(&at->b, TP_TRAIT_STILL) & tp_less(at->b.mass, TP_TOP_HEAVY_RATIO * a->mass);
  lanes &= ~is_loose | tp_less(rolling * rolling * a->outer_radius, TP_TUMBLING_SHARE * a->acceleration);
  tp_ask(&at->needs.rocking_pass, lanes, tp_times_for(tp_splat(TP_ROCKING_PASS_SHARE * TP_PASS_ANGLE), rolling));
}

// A round body whose centre of mass lies low by e sways at ω² < g e m / I.
TP_INLINE_ALWAYS void sway(tp_survey *at, tp_mask lanes) {
  tp_lanes low = at->skin - tp_lanes_abs(tp_dot3(at->first_a, at->normal));
  lanes &= tp_less(TP_SWAYING_SHARE * at->thickness, low);
  if (!tp_any(lanes)) return;
  tp_lanes rate = tp_lanes_sqrt(tp_lanes_abs(at->a.acceleration * low * at->a.mass * at->a.inverse_inertia));
  tp_lanes pass = tp_times_for(tp_splat(TP_SWAYING_PASS_ANGLE), rate);
  tp_ask(&at->needs.rocking_pass, lanes, pass);
  tp_ask(&at->needs.rocking_substep, lanes, pass / 4);
}

void TP_KERNEL(tp_survey_loads)(tp_survey *at, const tp_mask *lanes, const tp_lanes *first_touch) {
  tp_mask loaded = *lanes & tp_positive(at->load);
  bear_load(at, loaded);
  rock(at, loaded);
  sway(at, loaded);
  grip(at, *lanes);
  wobble(at, &at->a, loaded);
  wobble(at, &at->b, loaded);
  stand(at, *lanes & ~tp_positive(*first_touch));
  tp_mask uneven = tp_less(tp_splat(TP_HEAVY_HIT_RATIO), at->mass_ratio);
  foresee_load(at, uneven & *lanes);
}
