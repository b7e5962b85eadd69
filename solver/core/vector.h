// Single-precision vectors, rotations, matrices and boxes, for work near a local origin.
#pragma once

#include <float.h>
#include <math.h>
#include <stdbool.h>

#define TP_PI 3.14159265358979323846

typedef struct tp_vec3 {
  float x, y, z;
} tp_vec3;

typedef struct tp_quat {
  float x, y, z, w;
} tp_quat;

typedef struct tp_mat3 {
  tp_vec3 x, y, z; // columns
} tp_mat3;

typedef struct tp_transform {
  tp_vec3 position;
  tp_quat rotation;
} tp_transform;

typedef struct tp_box {
  tp_vec3 min, max;
} tp_box;

#define TP_QUAT_IDENTITY ((tp_quat){0, 0, 0, 1})
#define TP_BOX_EMPTY ((tp_box){{FLT_MAX, FLT_MAX, FLT_MAX}, {-FLT_MAX, -FLT_MAX, -FLT_MAX}})

static inline float tp_min(float a, float b) { return a < b ? a : b; }
static inline float tp_max(float a, float b) { return a > b ? a : b; }
static inline float tp_clamp(float a, float low, float high) { return tp_min(tp_max(a, low), high); }

static inline tp_vec3 tp_add(tp_vec3 a, tp_vec3 b) { return (tp_vec3){a.x + b.x, a.y + b.y, a.z + b.z}; }
static inline tp_vec3 tp_sub(tp_vec3 a, tp_vec3 b) { return (tp_vec3){a.x - b.x, a.y - b.y, a.z - b.z}; }
static inline tp_vec3 tp_mul(tp_vec3 a, tp_vec3 b) { return (tp_vec3){a.x * b.x, a.y * b.y, a.z * b.z}; }
static inline tp_vec3 tp_neg(tp_vec3 a) { return (tp_vec3){-a.x, -a.y, -a.z}; }
static inline tp_vec3 tp_scale(tp_vec3 a, float s) { return (tp_vec3){a.x * s, a.y * s, a.z * s}; }
static inline tp_vec3 tp_add_scaled(tp_vec3 a, tp_vec3 b, float s) { return tp_add(a, tp_scale(b, s)); }
static inline tp_vec3 tp_lerp(tp_vec3 a, tp_vec3 b, float t) { return tp_add_scaled(a, tp_sub(b, a), t); }
static inline float tp_dot(tp_vec3 a, tp_vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static inline float tp_length(tp_vec3 a) { return sqrtf(tp_dot(a, a)); }
static inline tp_vec3 tp_cross(tp_vec3 a, tp_vec3 b) {
  return (tp_vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
static inline tp_vec3 tp_lowest(tp_vec3 a, tp_vec3 b) {
  return (tp_vec3){tp_min(a.x, b.x), tp_min(a.y, b.y), tp_min(a.z, b.z)};
}
static inline tp_vec3 tp_highest(tp_vec3 a, tp_vec3 b) {
  return (tp_vec3){tp_max(a.x, b.x), tp_max(a.y, b.y), tp_max(a.z, b.z)};
}
static inline float tp_component(tp_vec3 a, int axis) { return axis == 0 ? a.x : axis == 1 ? a.y : a.z; }

// Zero stays zero.
static inline tp_vec3 tp_normalize(tp_vec3 a) {
  float length = tp_length(a);
  return length > 0 ? tp_scale(a, 1 / length) : a;
}

static inline tp_vec3 tp_abs(tp_vec3 a) { return (tp_vec3){fabsf(a.x), fabsf(a.y), fabsf(a.z)}; }

// Some unit vector at a right angle to the unit vector a.
static inline tp_vec3 tp_perpendicular(tp_vec3 a) {
  return tp_normalize(fabsf(a.x) > 0.5f ? (tp_vec3){a.y, -a.x, 0} : (tp_vec3){0, a.z, -a.y});
}

// The rotation b, then a.
static inline tp_quat tp_quat_mul(tp_quat a, tp_quat b) {
  return (tp_quat){a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y, a.w * b.y + a.y * b.w + a.z * b.x - a.x * b.z,
                   a.w * b.z + a.z * b.w + a.x * b.y - a.y * b.x, a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z};
}

static inline tp_quat tp_quat_inverse(tp_quat q) { return (tp_quat){-q.x, -q.y, -q.z, q.w}; }

static inline tp_quat tp_quat_normalize(tp_quat q) {
  float length = sqrtf(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w);
  return length > 0 ? (tp_quat){q.x / length, q.y / length, q.z / length, q.w / length} : (tp_quat){0, 0, 0, 1};
}

static inline tp_vec3 tp_rotate(tp_quat q, tp_vec3 v) {
  tp_vec3 axis = {q.x, q.y, q.z};
  tp_vec3 twice = tp_scale(tp_cross(axis, v), 2);
  return tp_add(tp_add_scaled(v, twice, q.w), tp_cross(axis, twice));
}

static inline tp_vec3 tp_unrotate(tp_quat q, tp_vec3 v) { return tp_rotate(tp_quat_inverse(q), v); }

static inline tp_mat3 tp_mat3_from_quat(tp_quat q) {
  float xx = q.x * q.x, yy = q.y * q.y, zz = q.z * q.z, xy = q.x * q.y, xz = q.x * q.z, yz = q.y * q.z;
  float xw = q.x * q.w, yw = q.y * q.w, zw = q.z * q.w;
  return (tp_mat3){{1 - 2 * (yy + zz), 2 * (xy + zw), 2 * (xz - yw)},
                   {2 * (xy - zw), 1 - 2 * (xx + zz), 2 * (yz + xw)},
                   {2 * (xz + yw), 2 * (yz - xw), 1 - 2 * (xx + yy)}};
}

static inline tp_vec3 tp_mat3_apply(tp_mat3 m, tp_vec3 v) {
  return tp_add_scaled(tp_add_scaled(tp_scale(m.x, v.x), m.y, v.y), m.z, v.z);
}

static inline tp_vec3 tp_mat3_apply_transposed(tp_mat3 m, tp_vec3 v) {
  return (tp_vec3){tp_dot(m.x, v), tp_dot(m.y, v), tp_dot(m.z, v)};
}

static inline tp_vec3 tp_transform_point(tp_transform t, tp_vec3 point) {
  return tp_add(tp_rotate(t.rotation, point), t.position);
}

static inline tp_vec3 tp_untransform_point(tp_transform t, tp_vec3 point) {
  return tp_unrotate(t.rotation, tp_sub(point, t.position));
}

// The transform b, then a.
static inline tp_transform tp_transform_mul(tp_transform a, tp_transform b) {
  return (tp_transform){tp_transform_point(a, b.position), tp_quat_mul(a.rotation, b.rotation)};
}

// The pose b as seen from the frame a.
static inline tp_transform tp_transform_relative(tp_transform a, tp_transform b) {
  return (tp_transform){tp_untransform_point(a, b.position), tp_quat_mul(tp_quat_inverse(a.rotation), b.rotation)};
}

static inline tp_box tp_box_union(tp_box a, tp_box b) {
  return (tp_box){tp_lowest(a.min, b.min), tp_highest(a.max, b.max)};
}

static inline tp_box tp_box_include(tp_box a, tp_vec3 point) { return tp_box_union(a, (tp_box){point, point}); }

static inline tp_box tp_box_expand(tp_box a, float margin) {
  tp_vec3 pad = {margin, margin, margin};
  return (tp_box){tp_sub(a.min, pad), tp_add(a.max, pad)};
}

// All that the box covers on its way along `motion`.
static inline tp_box tp_box_sweep(tp_box a, tp_vec3 motion) {
  return tp_box_union(a, (tp_box){tp_add(a.min, motion), tp_add(a.max, motion)});
}

static inline bool tp_box_overlaps(tp_box a, tp_box b) {
  return a.min.x <= b.max.x && b.min.x <= a.max.x && a.min.y <= b.max.y && b.min.y <= a.max.y && a.min.z <= b.max.z &&
         b.min.z <= a.max.z;
}

static inline bool tp_box_contains(tp_box outer, tp_box inner) {
  return outer.min.x <= inner.min.x && outer.min.y <= inner.min.y && outer.min.z <= inner.min.z &&
         inner.max.x <= outer.max.x && inner.max.y <= outer.max.y && inner.max.z <= outer.max.z;
}

static inline tp_box tp_box_moved(tp_box a, const tp_mat3 *axes, tp_vec3 origin) {
  tp_mat3 m = *axes;
  tp_vec3 center = tp_add(tp_mat3_apply(m, tp_scale(tp_add(a.min, a.max), 0.5f)), origin);
  tp_vec3 half = tp_mat3_apply((tp_mat3){tp_abs(m.x), tp_abs(m.y), tp_abs(m.z)}, tp_scale(tp_sub(a.max, a.min), 0.5f));
  return (tp_box){tp_sub(center, half), tp_add(center, half)};
}

static inline tp_box tp_box_transform(tp_transform t, tp_box a) {
  tp_mat3 axes = tp_mat3_from_quat(t.rotation);
  return tp_box_moved(a, &axes, t.position);
}
