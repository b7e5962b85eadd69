// How far the bodies of a contact may go in a pass, for which its geometry is fixed.
#include "solver/step/survey.h"

#include "solver/core/tolerances/collision.h"

// Each new normal takes away the speed along it. So passes of the angle θ lose the share θ of the energy in a radian.
// Bodies of like mass part before that adds up, unless one bears the other.
TP_INLINE_ALWAYS void curve(tp_survey *at, tp_mask lanes, tp_lanes first_touch) {
  lanes &= tp_positive(tp_lanes_abs(at->curvature));
  if (!tp_any(lanes)) return;
  tp_lanes lighter = tp_lanes_min(at->a.mass, at->b.mass), heavier = tp_lanes_max(at->a.mass, at->b.mass);
  tp_lanes3 pull = tp_select3(at->a.moves, at->a.pull, at->b.pull);
  tp_lanes down = tp_dot3(pull, at->normal), weight = tp_lanes_max(at->a.acceleration, at->b.acceleration);
  tp_mask a_is_held = tp_has_trait(&at->a, TP_TRAIT_HELD), b_is_held = tp_has_trait(&at->b, TP_TRAIT_HELD);
  tp_mask bears =
      (tp_less(weight / 2, down) & b_is_held & ~a_is_held) | (tp_less(weight / 2, -down) & a_is_held & ~b_is_held);
  bears &= tp_less(at->least_separation, TP_SINK_SHARE * at->thickness);
  tp_mask is_uneven = ~at->b.moves | tp_less(TP_HEAVY_HIT_RATIO * lighter, heavier);
  lanes &= is_uneven | bears;
  if (!tp_any(lanes)) return;
  tp_lanes speed = tp_length3(tp_cross3(tp_sub3(at->a.velocity.linear, at->b.velocity.linear), at->normal));
  tp_lanes angle =
      tp_select(tp_positive(at->curvature), tp_splat(TP_CURVING_PASS_ANGLE), tp_splat(TP_HOLLOW_PASS_ANGLE));
  angle = tp_select(is_uneven, angle, tp_splat(TP_BEARING_PASS_ANGLE));
  // What only just climbs an edge has little energy to spare, and finer passes cost it little.
  tp_mask climbs = ~at->b.moves & tp_positive(at->curvature) & tp_less(speed * speed * at->curvature, weight);
  angle = tp_select(climbs, tp_splat(TP_CLIMBING_PASS_ANGLE), angle);
  // A load that is off centre squeezes the lighter body out.
  tp_mask starts = ~tp_has_trait(&at->a, TP_TRAIT_STILL) | ~tp_positive(at->load);
  tp_lanes gain = tp_keep(starts & (bears | tp_positive(-at->curvature)),
                          tp_length3(tp_cross3(pull, at->normal)) * (at->mass_ratio + 1.0f));
  tp_lanes pass = tp_arrive_lanes(angle / tp_lanes_max(tp_lanes_abs(at->curvature), tp_splat(1e-6f)), speed, gain).time;
  tp_ask(&at->needs.rocking_pass, lanes, tp_lanes_max(first_touch, pass));
}

// The contact's plane holds only for a short way along a curved or an ending surface.
TP_INLINE_ALWAYS void travel(const tp_survey *at, tp_mask lanes, tp_lanes *pass) {
  const tp_summary_lanes *a = &at->a, *b = &at->b;
  tp_lanes smaller = tp_lanes_min(a->outer_radius, b->outer_radius);
  lanes &= ~tp_less((a->top_speed + b->top_speed) * at->step->step_seconds, TP_PASS_ANGLE * smaller) &
           ~tp_has_trait(b, TP_TRAIT_ENDLESS);
  if (!tp_any(lanes)) return;
  tp_lanes3 surface = tp_add3(b->velocity.linear, tp_cross3(b->velocity.angular, tp_sub3(at->first_b, at->first_a)));
  tp_lanes3 velocity = tp_sub3(a->velocity.linear, tp_select3(tp_is_finite_time(b->mass), b->velocity.linear, surface));
  tp_lanes speed = tp_length3(tp_sub_scaled3(velocity, at->normal, tp_dot3(velocity, at->normal)));
  tp_lanes way = TP_PASS_TRAVEL_SHARE * smaller, of_b[4];
  tp_gather4(b->rows, TP_SUMMARY_COLUMN(least_blow), of_b);
  tp_ask(&way, ~tp_has_trait(b, TP_TRAIT_CONCAVE), TP_PASS_ANGLE * (a->outer_radius + of_b[2]));
  tp_ask(pass, lanes, tp_times_for(way, speed));
}

// In turning by θ a point at the radius R strays by R θ² / 2 from the straight way that its contact takes it to go.
TP_INLINE_ALWAYS void stray(const tp_survey *at, const tp_summary_lanes *own, tp_mask lanes, tp_lanes *pass) {
  lanes &= own->moves & ~tp_less(tp_splat(8 * at->step->step_seconds), own->turning_pass);
  if (!tp_any(lanes)) return;
  tp_lanes angle = tp_lanes_sqrt(2 * TP_STRAYING_SHARE * at->thickness / own->outer_radius);
  tp_lanes slimness = tp_lanes_sqrt(own->inverse_mass / own->inverse_inertia) / own->outer_radius;
  tp_lanes least =
      tp_lanes_clamp(TP_ROD_PASS_SHARE * slimness, tp_splat(TP_LEAST_ROD_PASS_ANGLE), tp_splat(TP_LEAST_PASS_ANGLE));
  tp_ask(pass, lanes, own->turning_pass * tp_lanes_max(angle, least) / TP_PASS_ANGLE);
}

void TP_KERNEL(tp_survey_travel)(tp_survey *at, const tp_mask *lanes, const tp_lanes *first_touch) {
  tp_needs_lanes *needs = &at->needs;
  curve(at, *lanes, *first_touch);
  tp_lanes falling = tp_lanes_min(at->a.touching_pass, at->b.touching_pass), pass = falling;
  travel(at, *lanes, &pass);
  stray(at, &at->a, *lanes, &pass);
  stray(at, &at->b, *lanes, &pass);
  pass = tp_lanes_max(*first_touch, pass);
  tp_lanes substep = tp_lanes_min(at->a.touching_substep, at->b.touching_substep);
  // Up to a hit that is timed, the contact does nothing.
  tp_mask waits = *lanes & tp_positive(needs->next_hit) & ~tp_less(*first_touch, needs->next_hit);
  tp_ask(&needs->pass, *lanes & ~waits, pass);
  tp_ask(&needs->substep, *lanes & ~waits, substep);
  tp_ask(&needs->hit_pass, waits, pass);
  tp_ask(&needs->hit_substep, waits, substep);
  tp_ask(&needs->hit_pass, *lanes, tp_lanes_max(*first_touch, falling));
}
