// Meshes of the basic shapes, centred on the origin with their axis along Y.
#pragma once

#include "solver/geometry/mesh.h"

tp_mesh *tp_mesh_box(tp_dvec3 size, tp_error *error);
tp_mesh *tp_mesh_sphere(double radius, tp_error *error);
tp_mesh *tp_mesh_capsule(double radius, double length, tp_error *error);
tp_mesh *tp_mesh_cylinder(double radius, double length, tp_error *error);
tp_mesh *tp_mesh_square(double side, tp_error *error); // faces +Y
