// For the kernel that finds what contacts need: a batch of them and their bodies, as lanes.
#pragma once

#include "solver/core/tolerances/rigid.h"
#include "solver/rigid/motion_gather.h"
#include "solver/step/needs.h"

#include <stddef.h>

// As tp_body_summary.
typedef struct tp_summary_lanes {
  tp_lanes mass, thickness, outer_radius, top_speed;
  tp_lanes inverse_mass, inverse_inertia, acceleration;
  tp_mask traits;
  tp_lanes turning_pass, touching_pass, touching_substep, last_substep;
  tp_mask moves;
  tp_twists velocity;
  tp_lanes3 pull; // its linear acceleration
  const float *rows[TP_LANES];
} tp_summary_lanes;

// As tp_needs.
typedef struct tp_needs_lanes {
  tp_lanes pass, substep, next_hit, hit_pass;
  tp_lanes hit_substep, rocking_pass, rocking_substep, stable_substep;
  tp_lanes buckling, buckling_per_force, leaning, column;
} tp_needs_lanes;

typedef struct tp_survey {
  const tp_step_context *step;
  const float *contacts[TP_LANES];
  tp_summary_lanes a, b;
  tp_lanes3 normal;
  tp_lanes3 first_a, first_b; // the anchors of the first point
  tp_lanes point_count, bounce, curvature, skin;
  tp_mask exists[TP_MANIFOLD_POINTS], bears[TP_MANIFOLD_POINTS];
  tp_lanes load, most_force, bearing_count, least_separation;
  tp_lanes thickness, inverse_mass;
  tp_lanes mass_ratio; // of the heavier to the lighter, if that is held and both move; else 1
  tp_needs_lanes needs;
  tp_mask is_carried; // see tp_island_edge
  tp_lanes jolt;      // the speed at which that makes the contact close as a pass begins
} tp_survey;

#define TP_CONTACT_COLUMN(field) ((int)(offsetof(tp_contact, field) / sizeof(float)))
#define TP_SUMMARY_COLUMN(field) ((int)(offsetof(tp_body_summary, field) / sizeof(float)))

TP_INLINE_ALWAYS tp_mask tp_has_trait(const tp_summary_lanes *body, tp_body_trait trait) {
  return -(body->traits >> (int)trait & 1);
}

TP_INLINE_ALWAYS tp_mask tp_is_finite_time(tp_lanes time) { return tp_less(time, tp_splat(FLT_MAX)); }

// As tp_time_for.
TP_INLINE_ALWAYS tp_lanes tp_times_for(tp_lanes way, tp_lanes speed) {
  return tp_select(tp_less(way, speed * 1e30f), way / speed, tp_splat(FLT_MAX));
}

TP_INLINE_ALWAYS tp_lanes3 tp_spindle_of(const tp_summary_lanes *body) {
  return tp_gather3(body->rows, TP_SUMMARY_COLUMN(spindle), NULL);
}

// For needs that are too small to be worth `coarse`.
TP_INLINE_ALWAYS tp_lanes tp_survey_shortest_substep(const tp_survey *at) {
  return tp_splat(2 * at->step->step_seconds / (float)at->step->most_substeps);
}

// Shortens a need in those lanes.
TP_INLINE_ALWAYS void tp_ask(tp_lanes *need, tp_mask lanes, tp_lanes time) {
  *need = tp_select(lanes, tp_lanes_min(*need, time), *need);
}

typedef struct tp_arrival_lanes {
  tp_lanes time, speed;
} tp_arrival_lanes;

// The first t > 0 at which u t + a t² / 2 = gap, or FLT_MAX if there is none; and the speed then.
TP_INLINE_ALWAYS tp_arrival_lanes tp_arrive_lanes(tp_lanes gap, tp_lanes speed, tp_lanes acceleration) {
  tp_lanes square = speed * speed + 2 * acceleration * gap, last = tp_lanes_sqrt(square);
  tp_mask closes = tp_positive(speed), arrives = tp_positive(square) & (closes | tp_positive(acceleration));
  tp_lanes time = tp_select(closes, 2 * gap, last - speed) / tp_select(closes, speed + last, acceleration);
  return (tp_arrival_lanes){tp_select(arrives, time, tp_splat(FLT_MAX)), tp_keep(arrives, last)};
}

// The rate at which a point's gap closes.
TP_INLINE_ALWAYS tp_lanes tp_survey_closing(const tp_survey *at, int point, tp_lanes *separation) {
  tp_lanes3 anchor_a = tp_gather3(at->contacts, TP_CONTACT_COLUMN(points) + 8 * point, separation);
  tp_lanes3 anchor_b = tp_gather3(at->contacts, TP_CONTACT_COLUMN(points) + 8 * point + 4, NULL);
  const tp_twists *a = &at->a.velocity, *b = &at->b.velocity;
  return tp_dot3(
      tp_sub3(tp_add3(a->linear, tp_cross3(a->angular, anchor_a)), tp_add3(b->linear, tp_cross3(b->angular, anchor_b))),
      at->normal);
}

// As tp_slowest_bounce.
TP_INLINE_ALWAYS tp_lanes tp_survey_slowest_bounce(const tp_survey *at) {
  tp_lanes3 pull = tp_select3(at->a.moves, at->a.pull, at->b.pull);
  tp_lanes pressing = tp_lanes_abs(tp_dot3(pull, at->normal)) + TP_RATTLING_SHARE * tp_length3(pull);
  return tp_lanes_sqrt(2 * TP_LOWEST_BOUNCE_SHARE * at->thickness * pressing) + TP_LEAST_BOUNCE_RATE * at->thickness;
}

// A body that meets an edge at the speed u loses about u² / 3 for each kilogram, and the substep h takes a u h more.
TP_INLINE_ALWAYS void tp_survey_meet_edge(tp_survey *at, tp_mask lanes, tp_lanes speed) {
  lanes &= ~at->b.moves & tp_is_finite_time(at->a.touching_substep);
  if (!tp_any(lanes)) return;
  lanes &= ~tp_less(speed, TP_SLEEP_SPEED / 2 * tp_lanes_sqrt(at->thickness));
  tp_lanes substep = tp_times_for(TP_TIPPING_SHARE * speed, at->a.acceleration);
  tp_ask(&at->needs.rocking_substep, lanes, tp_lanes_max(substep, TP_LEAST_TIPPING_SHARE * at->a.touching_substep));
}

// Comes first.
void TP_KERNEL(tp_survey_carrying)(tp_survey *at, const tp_mask *moving);

// For the points that bear no load, in those lanes. Gives when the first touches: at once if any bears a load.
tp_lanes TP_KERNEL(tp_survey_hits)(tp_survey *at, const tp_mask *lanes);

// For contacts that touch within the step, at that time: what their loads need, and how far their bodies may go.
void TP_KERNEL(tp_survey_loads)(tp_survey *at, const tp_mask *lanes, const tp_lanes *first_touch);
void TP_KERNEL(tp_survey_travel)(tp_survey *at, const tp_mask *lanes, const tp_lanes *first_touch);
