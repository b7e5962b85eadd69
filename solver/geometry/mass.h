// Volume, centre of mass and inertia of solids.
#pragma once

#include "solver/geometry/hull.h"

typedef struct tp_mass {
  double volume, mass;
  tp_dvec3 center;
  double inertia[3][3]; // about the centre
} tp_mass;

tp_mass tp_mass_of_sphere(double radius, double density);
tp_mass tp_mass_of_capsule(double radius, double length, double density);
tp_mass tp_mass_of_cylinder(double radius, double length, double density);
tp_mass tp_mass_of_hull(const tp_hull *hull, double density);

// Sums over the triangles of a closed surface. Start it with an origin near the solid, and the density.
typedef struct tp_mass_integral {
  tp_dvec3 origin, moment;
  double density;
  tp_mass sums; // about the origin
} tp_mass_integral;

void tp_mass_integral_add(tp_mass_integral *integral, tp_dvec3 a, tp_dvec3 b, tp_dvec3 c);
tp_mass tp_mass_integral_finish(const tp_mass_integral *integral);

// The solid scaled along the axes, with its density times a factor.
tp_mass tp_mass_scaled(tp_mass mass, tp_dvec3 scale, double density_factor);

tp_mass tp_mass_moved(tp_mass mass, tp_pose pose);

// Both solids as one. Either may be all zeros.
tp_mass tp_mass_sum(tp_mass a, tp_mass b);

// The principal moments, smallest first, and the rotation that takes X, Y and Z to their axes.
tp_dvec3 tp_mass_principal(const tp_mass *mass, tp_dquat *axes);
