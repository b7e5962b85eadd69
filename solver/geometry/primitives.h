// Meshes of the basic shapes, centred on the origin with their axis along Y.
#pragma once

#include "solver/geometry/mesh.h"

// A box without any allocation: the result refers to `points`, which this fills.
tp_mesh_data tp_box_polygons(tp_dvec3 size, tp_dvec3 points[8]);

tp_mesh *tp_mesh_box(tp_dvec3 size, tp_error *error);
tp_mesh *tp_mesh_sphere(double radius, tp_error *error);
tp_mesh *tp_mesh_capsule(double radius, double length, tp_error *error);
tp_mesh *tp_mesh_cylinder(double radius, double length, tp_error *error);
tp_mesh *tp_mesh_square(double side, tp_error *error); // faces +Y
