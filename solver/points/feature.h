// A feature is a point, an edge or a triangle of a set.
#pragma once

#include "solver/core/four.h"
#include "solver/points/set.h"

#include <string.h>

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

// In the rows' frame: all that it may touch in the step.
static inline tp_box tp_feature_sweep(const tp_point_set *set, tp_feature feature, float seconds) {
  tp_four low = {FLT_MAX, FLT_MAX, FLT_MAX}, high = -low;
#pragma GCC unroll 3
  for (uint32_t i = 0; i < feature.count; i++) {
    // The fourth number is not used. A set's arrays have a spare item, so it may be read.
    tp_four at, velocity;
    memcpy(&at, &set->rows[feature.corners[i]], sizeof at);
    memcpy(&velocity, &set->velocities[feature.corners[i]], sizeof velocity);
    tp_four end = at + velocity * seconds;
    low = tp_four_min(tp_four_min(low, at), end);
    high = tp_four_max(tp_four_max(high, at), end);
  }
  low -= set->radius + set->leeway;
  high += set->radius + set->leeway;
  return (tp_box){tp_four_vector(low), tp_four_vector(high)};
}

static inline tp_vec3 tp_feature_place(const tp_point_row *rows, tp_feature feature, const float weights[3]) {
  tp_vec3 first = rows[feature.corners[0]].at, place = first;
  for (uint32_t i = 1; i < feature.count; i++)
    place = tp_add_scaled(place, tp_sub(rows[feature.corners[i]].at, first), weights[i]);
  return place;
}

static inline float tp_feature_inverse_mass(const tp_point_row *rows, tp_feature feature, const float weights[3]) {
  float inverse_mass = 0;
  for (uint32_t i = 0; i < feature.count; i++)
    inverse_mass += weights[i] * weights[i] * rows[feature.corners[i]].inverse_mass;
  return inverse_mass;
}

static inline void tp_feature_shove(tp_point_row *rows, tp_feature feature, const float weights[3], tp_vec3 shove) {
  for (uint32_t i = 0; i < feature.count; i++) {
    tp_point_row *row = &rows[feature.corners[i]];
    row->at = tp_add_scaled(row->at, shove, weights[i] * row->inverse_mass);
  }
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

// How much of an overlap that a step began with may remain after a substep. Overlaps ease apart, and do not leap.
static inline float tp_overlap_allowed(float overlap, const tp_step_context *step, uint32_t substep) {
  const float rate = 10, top_speed = 0.5f;
  return tp_max(0, overlap - tp_min(overlap * rate, top_speed) * step->substep_seconds * (float)(substep + 1));
}

// Adds the shove that would stop a slip to `traction`, up to `limit` in all, and returns what it added.
static inline tp_vec3 tp_traction_add(tp_vec3 *traction, tp_vec3 stopping, float limit) {
  tp_vec3 before = *traction, wanted = tp_add(before, stopping);
  float size = tp_length(wanted);
  *traction = size > limit ? tp_scale(wanted, limit / size) : wanted;
  return tp_sub(*traction, before);
}
