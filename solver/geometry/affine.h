// Transforms that may scale, mirror and shear, as a hierarchy of nodes gives them.
#pragma once

#include "solver/core/dvector.h"

typedef struct tp_affine {
  tp_dvec3 axes[3], origin;
} tp_affine;

#define TP_AFFINE_IDENTITY ((tp_affine){{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {0, 0, 0}})

tp_affine tp_affine_from(tp_pose pose, tp_dvec3 scale);
tp_dvec3 tp_affine_vector(const tp_affine *transform, tp_dvec3 vector);
tp_dvec3 tp_affine_normal(const tp_affine *transform, tp_dvec3 normal); // of length 1, or 0
tp_dvec3 tp_affine_point(const tp_affine *transform, tp_dvec3 point);
tp_affine tp_affine_mul(const tp_affine *outer, const tp_affine *inner);
double tp_affine_determinant(const tp_affine *transform);
tp_affine tp_affine_inverse(const tp_affine *transform); // the determinant is not 0

// The transform as seen from the pose, with rounding noise cleared so that equal instances get equal numbers.
tp_affine tp_affine_relative(tp_pose pose, const tp_affine *transform);

// The sign of each axis's scale: for a mirror, -1 on the axis that leaves the least rotation.
tp_dvec3 tp_affine_signs(const tp_affine *transform);

// The nearest pose, and the scale with those signs. Shear is dropped.
tp_pose tp_affine_split(const tp_affine *transform, tp_dvec3 signs, tp_dvec3 *scale);
