// The values that are left out. They follow the body's material, or else its mass, size and mesh.
#pragma once

#include "solver/types/soft/body.h"

// Of a conserved shape, unless the body stands by it on narrow feet.
#define TP_USUAL_SHAPE_DAMPING 0.2

// What the stiffnesses that are left out come from.
typedef struct tp_soft_defaults {
  double stretch, shear, bend;    // as of a fabric
  double line_stretch, line_bend; // in N, and in N·m²
  double shape, shape_damping;    // of `shape_conservation`
  double rate, angular_rate;      // the divisions a second that they may need
} tp_soft_defaults;

tp_soft_defaults tp_soft_find_defaults(const tp_soft *soft);

// With the springs measured in the rest shape.
double tp_soft_default_stiffness(const tp_soft *soft, const tp_soft_defaults *defaults, uint32_t spring);

double tp_soft_mass(const tp_soft *soft);
double tp_soft_thickness(const tp_soft *soft);

// The divisions a second with which it can just bear its own weight.
float tp_soft_bearing_rate(const tp_soft *soft);

// The time in which a body of its size falls or swings, in a gravity like the earth's.
double tp_soft_natural_seconds(const tp_soft *soft);

// Whether it has that value throughout, with no map and no keys.
bool tp_is_plain(const tp_common_parameters *common, const char *path, const tp_mapped *mapped, double value);
