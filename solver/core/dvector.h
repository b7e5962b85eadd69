// Double-precision vectors, rotations and poses, for world positions and authored values.
#pragma once

#include "solver/core/vector.h"

typedef struct tp_dvec3 {
  double x, y, z;
} tp_dvec3;

typedef struct tp_dquat {
  double x, y, z, w;
} tp_dquat;

typedef struct tp_pose {
  tp_dvec3 position;
  tp_dquat rotation;
} tp_pose;

#define TP_DQUAT_IDENTITY ((tp_dquat){0, 0, 0, 1})
#define TP_POSE_IDENTITY ((tp_pose){{0, 0, 0}, {0, 0, 0, 1}})

static inline tp_vec3 tp_narrow(tp_dvec3 a) { return (tp_vec3){(float)a.x, (float)a.y, (float)a.z}; }
static inline tp_dvec3 tp_widen(tp_vec3 a) { return (tp_dvec3){a.x, a.y, a.z}; }
static inline tp_quat tp_quat_narrow(tp_dquat q) { return (tp_quat){(float)q.x, (float)q.y, (float)q.z, (float)q.w}; }
static inline tp_dquat tp_quat_widen(tp_quat q) { return (tp_dquat){q.x, q.y, q.z, q.w}; }

static inline double tp_dmin(double a, double b) { return a < b ? a : b; }
static inline double tp_dmax(double a, double b) { return a > b ? a : b; }
static inline double tp_dclamp(double a, double low, double high) { return tp_dmin(tp_dmax(a, low), high); }

static inline tp_dvec3 tp_dadd(tp_dvec3 a, tp_dvec3 b) { return (tp_dvec3){a.x + b.x, a.y + b.y, a.z + b.z}; }
static inline tp_dvec3 tp_dsub(tp_dvec3 a, tp_dvec3 b) { return (tp_dvec3){a.x - b.x, a.y - b.y, a.z - b.z}; }
static inline tp_dvec3 tp_dmul(tp_dvec3 a, tp_dvec3 b) { return (tp_dvec3){a.x * b.x, a.y * b.y, a.z * b.z}; }
static inline tp_dvec3 tp_dneg(tp_dvec3 a) { return (tp_dvec3){-a.x, -a.y, -a.z}; }
static inline tp_dvec3 tp_dscale(tp_dvec3 a, double s) { return (tp_dvec3){a.x * s, a.y * s, a.z * s}; }
static inline tp_dvec3 tp_dadd_scaled(tp_dvec3 a, tp_dvec3 b, double s) { return tp_dadd(a, tp_dscale(b, s)); }
static inline tp_dvec3 tp_dlerp(tp_dvec3 a, tp_dvec3 b, double t) { return tp_dadd_scaled(a, tp_dsub(b, a), t); }
static inline double tp_ddot(tp_dvec3 a, tp_dvec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static inline double tp_dlength(tp_dvec3 a) { return sqrt(tp_ddot(a, a)); }
static inline tp_dvec3 tp_dcross(tp_dvec3 a, tp_dvec3 b) {
  return (tp_dvec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
static inline tp_dvec3 tp_dlowest(tp_dvec3 a, tp_dvec3 b) {
  return (tp_dvec3){tp_dmin(a.x, b.x), tp_dmin(a.y, b.y), tp_dmin(a.z, b.z)};
}
static inline tp_dvec3 tp_dhighest(tp_dvec3 a, tp_dvec3 b) {
  return (tp_dvec3){tp_dmax(a.x, b.x), tp_dmax(a.y, b.y), tp_dmax(a.z, b.z)};
}
static inline double tp_dcomponent(tp_dvec3 a, int axis) { return axis == 0 ? a.x : axis == 1 ? a.y : a.z; }

// Zero stays zero.
static inline tp_dvec3 tp_dnormalize(tp_dvec3 a) {
  double length = tp_dlength(a);
  return length > 0 ? tp_dscale(a, 1 / length) : a;
}

// The rotation b, then a.
static inline tp_dquat tp_dquat_mul(tp_dquat a, tp_dquat b) {
  return (tp_dquat){a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y, a.w * b.y + a.y * b.w + a.z * b.x - a.x * b.z,
                    a.w * b.z + a.z * b.w + a.x * b.y - a.y * b.x, a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z};
}

static inline tp_dquat tp_dquat_inverse(tp_dquat q) { return (tp_dquat){-q.x, -q.y, -q.z, q.w}; }

static inline tp_dquat tp_dquat_normalize(tp_dquat q) {
  double length = sqrt(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w);
  return length > 0 ? (tp_dquat){q.x / length, q.y / length, q.z / length, q.w / length} : (tp_dquat){0, 0, 0, 1};
}

static inline tp_dvec3 tp_drotate(tp_dquat q, tp_dvec3 v) {
  tp_dvec3 axis = {q.x, q.y, q.z};
  tp_dvec3 twice = tp_dscale(tp_dcross(axis, v), 2);
  return tp_dadd(tp_dadd_scaled(v, twice, q.w), tp_dcross(axis, twice));
}

static inline tp_dvec3 tp_dunrotate(tp_dquat q, tp_dvec3 v) { return tp_drotate(tp_dquat_inverse(q), v); }

static inline tp_dvec3 tp_pose_point(tp_pose pose, tp_dvec3 point) {
  return tp_dadd(tp_drotate(pose.rotation, point), pose.position);
}

// The pose b, then a.
static inline tp_pose tp_pose_mul(tp_pose a, tp_pose b) {
  return (tp_pose){tp_pose_point(a, b.position), tp_dquat_mul(a.rotation, b.rotation)};
}

// The pose b as seen from the frame a.
static inline tp_pose tp_pose_relative(tp_pose a, tp_pose b) {
  return (tp_pose){tp_dunrotate(a.rotation, tp_dsub(b.position, a.position)),
                   tp_dquat_mul(tp_dquat_inverse(a.rotation), b.rotation)};
}

// Where a scale of its parent takes a pose. If the scale mirrors, so must whatever stands at the pose.
static inline tp_pose tp_pose_scaled(tp_pose pose, tp_dvec3 scale) {
  double x = copysign(1, scale.x), y = copysign(1, scale.y), z = copysign(1, scale.z);
  tp_dquat q = pose.rotation;
  return (tp_pose){tp_dmul(pose.position, scale), {q.x * y * z, q.y * x * z, q.z * x * y, q.w}};
}
