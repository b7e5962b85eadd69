// A capsule that holds a shape. It fits long things as closely however they are turned, which a box does not.
#pragma once

#include "solver/core/vector.h"

typedef struct tp_capsule_bound {
  tp_vec3 middle;
  float radius;
  tp_vec3 axis; // of the length 1
  float half_length;
} tp_capsule_bound;

// An empty one along the longest side of a box. All balls that it is to hold widen it first, and then lengthen it.
static inline tp_capsule_bound tp_capsule_bound_along(tp_box box) {
  tp_vec3 size = tp_sub(box.max, box.min);
  int longest = size.z > tp_max(size.x, size.y) ? 2 : size.y > size.x;
  return (tp_capsule_bound){.middle = tp_add_scaled(box.min, size, 0.5f),
                            .axis = {longest == 0, longest == 1, longest == 2}};
}

static inline void tp_capsule_bound_widen(tp_capsule_bound *capsule, tp_vec3 center, float radius) {
  float aside = tp_length(tp_cross(tp_sub(center, capsule->middle), capsule->axis));
  capsule->radius = tp_max(capsule->radius, aside + radius);
}

static inline void tp_capsule_bound_lengthen(tp_capsule_bound *capsule, tp_vec3 center, float radius) {
  tp_vec3 way = tp_sub(center, capsule->middle), aside = tp_cross(way, capsule->axis);
  float room = capsule->radius - radius, cap = sqrtf(tp_max(room * room - tp_dot(aside, aside), 0));
  capsule->half_length = tp_max(capsule->half_length, fabsf(tp_dot(way, capsule->axis)) - cap);
}

static inline tp_capsule_bound tp_capsule_bound_moved(tp_capsule_bound capsule, const tp_mat3 *axes, tp_vec3 origin) {
  capsule.middle = tp_add(tp_mat3_apply(*axes, capsule.middle), origin);
  capsule.axis = tp_mat3_apply(*axes, capsule.axis);
  return capsule;
}

static inline tp_box tp_capsule_bound_box(const tp_capsule_bound *capsule) {
  tp_vec3 half = tp_scale(tp_abs(capsule->axis), capsule->half_length);
  return tp_box_expand((tp_box){tp_sub(capsule->middle, half), tp_add(capsule->middle, half)}, capsule->radius);
}

// The most that a point of it moves in a small turn about the origin, which is an axis times an angle.
static inline float tp_capsule_bound_swing(const tp_capsule_bound *capsule, tp_vec3 turn) {
  tp_vec3 middle = tp_cross(turn, capsule->middle), end = tp_scale(tp_cross(turn, capsule->axis), capsule->half_length);
  return sqrtf(tp_dot(middle, middle) + tp_dot(end, end) + 2 * fabsf(tp_dot(middle, end))) +
         tp_length(turn) * capsule->radius;
}

// From a's segment to b's, where they are nearest.
static inline tp_vec3 tp_capsule_bounds_between(const tp_capsule_bound *a, const tp_capsule_bound *b) {
  tp_vec3 between = tp_sub(b->middle, a->middle);
  float cosine = tp_dot(a->axis, b->axis), along_a = tp_dot(between, a->axis), along_b = tp_dot(between, b->axis);
  float on_a = (along_a - cosine * along_b) / tp_max(1 - cosine * cosine, FLT_EPSILON);
  on_a = tp_clamp(on_a, -a->half_length, a->half_length);
  float on_b = tp_clamp(on_a * cosine - along_b, -b->half_length, b->half_length);
  on_a = tp_clamp(on_b * cosine + along_a, -a->half_length, a->half_length);
  return tp_add_scaled(tp_add_scaled(between, b->axis, on_b), a->axis, -on_a);
}

// Whether their shadows on a direction, of any length, stay more than `margin` apart while b moves.
static inline bool tp_capsule_bounds_clear(const tp_capsule_bound *a, const tp_capsule_bound *b, tp_vec3 direction,
                                           tp_vec3 motion, float margin) {
  float apart = tp_dot(tp_sub(b->middle, a->middle), direction) + tp_min(tp_dot(motion, direction), 0) -
                fabsf(tp_dot(a->axis, direction)) * a->half_length - fabsf(tp_dot(b->axis, direction)) * b->half_length;
  return apart > (a->radius + b->radius + margin) * tp_length(direction);
}
