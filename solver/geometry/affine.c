#include "solver/geometry/affine.h"

#include "solver/geometry/mesh.h"

tp_affine tp_affine_from(tp_pose pose, tp_dvec3 scale) {
  return (tp_affine){{tp_drotate(pose.rotation, (tp_dvec3){scale.x, 0, 0}),
                      tp_drotate(pose.rotation, (tp_dvec3){0, scale.y, 0}),
                      tp_drotate(pose.rotation, (tp_dvec3){0, 0, scale.z})},
                     pose.position};
}

tp_dvec3 tp_affine_vector(const tp_affine *transform, tp_dvec3 vector) {
  const tp_dvec3 *axes = transform->axes;
  return tp_dadd_scaled(tp_dadd_scaled(tp_dscale(axes[0], vector.x), axes[1], vector.y), axes[2], vector.z);
}

tp_dvec3 tp_affine_point(const tp_affine *transform, tp_dvec3 point) {
  return tp_dadd(tp_affine_vector(transform, point), transform->origin);
}

tp_affine tp_affine_mul(const tp_affine *outer, const tp_affine *inner) {
  return (tp_affine){{tp_affine_vector(outer, inner->axes[0]), tp_affine_vector(outer, inner->axes[1]),
                      tp_affine_vector(outer, inner->axes[2])},
                     tp_affine_point(outer, inner->origin)};
}

double tp_affine_determinant(const tp_affine *transform) {
  return tp_ddot(transform->axes[0], tp_dcross(transform->axes[1], transform->axes[2]));
}

// The inverse transpose, times the determinant.
static tp_affine cofactors(const tp_affine *transform) {
  const tp_dvec3 *axes = transform->axes;
  return (tp_affine){.axes = {tp_dcross(axes[1], axes[2]), tp_dcross(axes[2], axes[0]), tp_dcross(axes[0], axes[1])}};
}

tp_dvec3 tp_affine_normal(const tp_affine *transform, tp_dvec3 normal) {
  tp_affine turning = cofactors(transform);
  normal = tp_dnormalize(tp_affine_vector(&turning, normal));
  return tp_affine_determinant(transform) < 0 ? tp_dneg(normal) : normal;
}

tp_affine tp_affine_inverse(const tp_affine *transform) {
  tp_affine rows = cofactors(transform), inverse;
  for (int i = 0; i < 3; i++) {
    tp_dvec3 column = {tp_dcomponent(rows.axes[0], i), tp_dcomponent(rows.axes[1], i), tp_dcomponent(rows.axes[2], i)};
    inverse.axes[i] = tp_dscale(column, 1 / tp_affine_determinant(transform));
  }
  inverse.origin = tp_dneg(tp_affine_vector(&inverse, transform->origin));
  return inverse;
}

static double tidy(double number, double size) { return fabs(number) < 1e-9 * size ? 0 : (float)number; }

static tp_dvec3 tidy_vector(tp_dvec3 vector, double size) {
  return (tp_dvec3){tidy(vector.x, size), tidy(vector.y, size), tidy(vector.z, size)};
}

tp_affine tp_affine_relative(tp_pose pose, const tp_affine *transform) {
  tp_affine seen = {.origin = tidy_vector(tp_dunrotate(pose.rotation, tp_dsub(transform->origin, pose.position)), 1)};
  for (int i = 0; i < 3; i++)
    seen.axes[i] = tidy_vector(tp_dunrotate(pose.rotation, transform->axes[i]), tp_dlength(transform->axes[i]));
  return seen;
}

tp_dvec3 tp_affine_signs(const tp_affine *transform) {
  if (tp_affine_determinant(transform) >= 0) return (tp_dvec3){1, 1, 1};
  double x = tp_dnormalize(transform->axes[0]).x, y = tp_dnormalize(transform->axes[1]).y,
         z = tp_dnormalize(transform->axes[2]).z;
  return x <= y && x <= z ? (tp_dvec3){-1, 1, 1} : y <= z ? (tp_dvec3){1, -1, 1} : (tp_dvec3){1, 1, -1};
}

// Each row is the quaternion times one of its own parts; the largest is the best conditioned (Shepperd 1978).
static tp_dquat rotation_of_axes(tp_dvec3 x, tp_dvec3 y, tp_dvec3 z) {
  tp_dquat rows[] = {{1 + x.x - y.y - z.z, x.y + y.x, x.z + z.x, y.z - z.y},
                     {x.y + y.x, 1 - x.x + y.y - z.z, y.z + z.y, z.x - x.z},
                     {x.z + z.x, y.z + z.y, 1 - x.x - y.y + z.z, x.y - y.x},
                     {y.z - z.y, z.x - x.z, x.y - y.x, 1 + x.x + y.y + z.z}};
  double sizes[] = {rows[0].x, rows[1].y, rows[2].z, rows[3].w};
  int best = 3;
  for (int i = 0; i < 3; i++)
    if (sizes[i] > sizes[best]) best = i;
  return tp_dquat_normalize(rows[best]);
}

tp_pose tp_affine_split(const tp_affine *transform, tp_dvec3 signs, tp_dvec3 *scale) {
  const tp_dvec3 *axes = transform->axes;
  *scale = tp_dmul(signs, (tp_dvec3){tp_dlength(axes[0]), tp_dlength(axes[1]), tp_dlength(axes[2])});
  tp_dvec3 y = scale->y != 0 ? tp_dscale(axes[1], 1 / scale->y) : (tp_dvec3){0, 1, 0};
  tp_dvec3 z = tp_dnormalize(tp_dcross(tp_dscale(axes[0], signs.x), y));
  if (tp_ddot(z, z) == 0) z = tp_dperpendicular(y);
  return (tp_pose){transform->origin, rotation_of_axes(tp_dcross(y, z), y, z)};
}
