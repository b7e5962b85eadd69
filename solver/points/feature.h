// A feature is a point, an edge or a triangle of a set.
#pragma once

#include "solver/points/carrier.h"

#include <string.h>

#include "solver/core/tolerances/points.h"

typedef struct tp_feature {
  uint32_t corners[3];
  uint32_t count;
} tp_feature;

// Of features that lie `count` indices apart; of points if `indices` is NULL.
static inline tp_feature tp_feature_at(const uint32_t *indices, uint32_t count, uint32_t index) {
  if (!indices) return (tp_feature){{index, index, index}, 1};
  const uint32_t *corners = indices + (size_t)count * index;
  return (tp_feature){{corners[0], corners[1], corners[count - 1]}, count};
}

static inline bool tp_feature_is_absent(const tp_point_set *set, tp_feature feature) {
  return (set->flags[feature.corners[0]] | set->flags[feature.corners[1]] | set->flags[feature.corners[2]]) &
         TP_POINT_ABSENT;
}

// Its bare corners over the step, as seen by what moves at the velocity `drift`.
static inline tp_box tp_feature_sweep_beside(const tp_point_set *set, tp_feature feature, tp_vec3 drift,
                                             float seconds) {
  tp_four low = {FLT_MAX, FLT_MAX, FLT_MAX}, high = -low;
#pragma GCC unroll 3
  for (uint32_t i = 0; i < feature.count; i++) {
    // The fourth number is not used. A set's arrays have a spare item, so it may be read.
    tp_four at, velocity;
    memcpy(&at, &set->rows[feature.corners[i]], sizeof at);
    memcpy(&velocity, &set->velocities[feature.corners[i]], sizeof velocity);
    tp_four end = at + (velocity - tp_four_from(drift)) * seconds;
    low = tp_four_min(tp_four_min(low, at), end);
    high = tp_four_max(tp_four_max(high, at), end);
  }
  return (tp_box){tp_four_vector(low), tp_four_vector(high)};
}

// In the rows' frame: all that it may touch in the step.
static inline tp_box tp_feature_sweep(const tp_point_set *set, tp_feature feature, float seconds) {
  return tp_box_expand(tp_feature_sweep_beside(set, feature, (tp_vec3){0}, seconds), set->radius + set->leeway);
}

// The mean of the points' velocities.
static inline tp_vec3 tp_point_set_drift(const tp_point_set *set) {
  tp_dvec3 sum = {0};
  for (uint32_t i = 0; i < set->count; i++) sum = tp_dadd(sum, tp_widen(set->velocities[i]));
  return tp_narrow(tp_dscale(sum, 1.0 / set->count));
}

static inline tp_vec3 tp_feature_place(const tp_point_row *rows, tp_feature feature, const float weights[3]) {
  tp_vec3 first = rows[feature.corners[0]].at, place = first;
  for (uint32_t i = 1; i < feature.count; i++)
    place = tp_add_scaled(place, tp_sub(rows[feature.corners[i]].at, first), weights[i]);
  return place;
}

// See tp_point_fetch.
static inline void tp_feature_fetch(const tp_point_set *set, tp_feature feature) {
  for (uint32_t i = 0; set->carrier && i < feature.count; i++) tp_point_fetch(set, feature.corners[i]);
}

// Where it was at the start of the division.
static inline tp_vec3 tp_feature_start(const tp_point_set *set, tp_feature feature, const float weights[3]) {
  tp_vec3 first = tp_point_start(set, feature.corners[0]), place = first;
  for (uint32_t i = 1; i < feature.count; i++)
    place = tp_add_scaled(place, tp_sub(tp_point_start(set, feature.corners[i]), first), weights[i]);
  return place;
}

// Its way since, as things stand.
static inline tp_vec3 tp_feature_move(const tp_point_set *set, tp_feature feature, const float weights[3]) {
  tp_vec3 move = tp_scale(tp_point_move(set, feature.corners[0]), weights[0]);
  for (uint32_t i = 1; i < feature.count; i++)
    move = tp_add_scaled(move, tp_point_move(set, feature.corners[i]), weights[i]);
  return move;
}

// Whether its corners are predicted to part by more than that in this division. The springs of a taut skin move its
// light points that far, and only its contacts bring them back. So those places say nothing of where it touches.
static inline bool tp_feature_is_wrenched(const tp_point_set *set, tp_feature feature, float most) {
  tp_vec3 first = tp_sub(set->rows[feature.corners[0]].at, set->previous[feature.corners[0]].at);
  for (uint32_t i = 1; i < feature.count; i++) {
    tp_vec3 apart = tp_sub(tp_sub(set->rows[feature.corners[i]].at, set->previous[feature.corners[i]].at), first);
    if (tp_dot(apart, apart) > most * most) return true;
  }
  return false;
}

// A gap within the rounding of the rows is none. Answering it would shake what lies at rest.
static inline float tp_felt_gap(float gap, float rounding) { return gap - tp_clamp(gap, -rounding, rounding); }

// Carried corners share their nodes, so for them it is only a bound.
static inline float tp_feature_inverse_mass(const tp_point_set *set, tp_feature feature, const float weights[3]) {
  float inverse_mass = 0;
  for (uint32_t i = 0; i < feature.count; i++)
    inverse_mass += weights[i] * (set->carrier ? 1 : weights[i]) * set->rows[feature.corners[i]].inverse_mass;
  return inverse_mass;
}

static inline void tp_feature_shove(const tp_point_set *set, tp_feature feature, const float weights[3],
                                    tp_vec3 shove) {
  for (uint32_t i = 0; i < feature.count; i++) tp_point_shove(set, feature.corners[i], tp_scale(shove, weights[i]));
}

// The corner that weighs most.
static inline uint32_t tp_feature_nearest(tp_feature feature, const float weights[3]) {
  uint32_t best = 0;
  for (uint32_t i = 1; i < feature.count; i++) best = weights[i] > weights[best] ? i : best;
  return feature.corners[best];
}

// The highest speed of a corner along the direction.
static inline float tp_feature_speed(const tp_point_set *set, tp_feature feature, tp_vec3 direction) {
  float speed = -FLT_MAX;
  for (uint32_t i = 0; i < feature.count; i++)
    speed = tp_max(speed, tp_dot(set->velocities[feature.corners[i]], direction));
  return speed;
}

// The weights of the corners that give the nearest place to `point` on a point, a segment or a triangle.
void tp_nearest_weights(const tp_vec3 corners[3], uint32_t count, tp_vec3 point, float weights[3]);

// For a point, an edge or a triangle `a` of that many corners, and a triangle, an edge or a point `b`, in that order.
// Sets the weights of their nearest places, and returns the way from b's to a's.
tp_vec3 tp_nearest_span(const tp_vec3 a[3], uint32_t count, const tp_vec3 b[3], float weights_a[3], float weights_b[3]);

static inline tp_vec3 tp_weighted_sum(const tp_vec3 values[3], const float weights[3]) {
  return tp_add_scaled(tp_add_scaled(tp_scale(values[0], weights[0]), values[1], weights[1]), values[2], weights[2]);
}

// Contacts are measured in some divisions of each substep, and act as planes until the next.
typedef struct tp_measurement {
  float share;     // of the set's leeway, beyond its radius, that it may use up until then
  float divisions; // until then, at most
} tp_measurement;

// False in the other divisions, though it fills the measurement there too. The faster the two sides pass each other for
// their thickness, the fewer those are.
static inline bool tp_measurement_is_due(const tp_point_set *set, const tp_contact_range *range,
                                         const tp_point_division *division, tp_measurement *measurement) {
  float substep_seconds = tp_turn_seconds(division, 1);
  float speed = tp_max(range->speed, (set->leeway - set->radius) / division->step.seconds);
  float rate = tp_min(speed / (TP_MEASURED_TRAVEL * set->radius), TP_MOST_MEASUREMENTS / substep_seconds);
  uint32_t turns = tp_division_share(division, range == &set->body_contacts ? tp_max(rate, set->demand.shot) : rate);
  *measurement = (tp_measurement){tp_min(2 * substep_seconds / ((float)turns * division->step.seconds), 1),
                                  ceilf((float)division->count / (float)turns)};
  return tp_division_starts_turn(division, turns);
}

static inline float tp_measurement_margin(const tp_point_set *set, tp_measurement measurement) {
  return set->radius + (set->leeway - set->radius) * measurement.share;
}

// The division until which a contact need not be looked at, if it has that much room beyond the margin, and closes by
// so much in each. All are looked at in the first of a substep.
static inline uint32_t tp_measurement_due(const tp_point_set *set, const tp_point_division *division, float room,
                                          float closing) {
  float straying = 2 * (set->leeway - set->radius) / (float)division->step.substeps;
  float left = (float)(division->count - division->phase);
  return division->index + (uint32_t)tp_clamp(room / tp_max(closing + straying, FLT_MIN), 0, left);
}

// How much of an overlap that a step began with may remain after that many divisions.
static inline float tp_overlap_left(float overlap, const tp_point_division *division, float divisions) {
  if (overlap == 0) return 0;
  float rising = sqrtf(2 * TP_OVERLAP_LEAP * tp_length(division->step.gravity) * overlap);
  float speed = tp_min(tp_max(overlap * TP_OVERLAP_RATE, rising), TP_OVERLAP_TOP_SPEED);
  return tp_max(0, overlap - speed * division->step.substep_seconds * divisions);
}

// Overlaps ease apart, and do not leap.
typedef struct tp_easing {
  float allowed; // after this division
  float pace;    // by which that falls in each of the next
} tp_easing;

// `gap` is the one that has just been measured. What it lacks beyond the step's first overlap is made up in a substep.
static inline tp_easing tp_overlap_easing(float overlap, float gap, const tp_point_division *division,
                                          tp_measurement measurement) {
  float done = (float)division->index, allowed = tp_overlap_left(overlap, division, done + 1);
  float pace = (allowed - tp_overlap_left(overlap, division, done + 1 + measurement.divisions)) / measurement.divisions;
  float excess = tp_max(0, -gap - allowed), each = excess / (float)division->count;
  return (tp_easing){allowed + (excess - each), pace + each};
}

// Adds the shove that would stop a slip to `traction`, up to `limit` in all, and returns what it added.
static inline tp_vec3 tp_traction_add(tp_vec3 *traction, tp_vec3 stopping, float limit) {
  tp_vec3 before = *traction, wanted = tp_add(before, stopping);
  float size = tp_length(wanted);
  *traction = size > limit ? tp_scale(wanted, limit / size) : wanted;
  return tp_sub(*traction, before);
}
