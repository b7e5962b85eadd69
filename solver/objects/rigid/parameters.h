// The parameters of a rigid object.
#pragma once

#include "solver/objects/clones.h"
#include "solver/objects/direction.h"
#include "solver/objects/shape.h"

// Those that any type whose elements are rigid bodies has.
typedef struct tp_body_parameters {
  double inertia_scale, static_friction, bounce, rolling_friction;
  double linear_damping, angular_damping, gravity_scale;
  tp_dvec3 force, torque;
  int force_space, friction_combine, bounce_combine;
  struct tp_lock {
    uint32_t position, rotation;
  } lock;
  const char *layer;
  tp_list collides_with; // of names
  bool report_contacts;
} tp_body_parameters;

extern const tp_table tp_body_table;

typedef struct tp_rigid_parameters {
  tp_common_parameters common;
  tp_direction direction;
  tp_body_parameters body;
  tp_shape shape;
  tp_clones clones;
  double density, mass, friction;
} tp_rigid_parameters;

extern const tp_table tp_rigid_table;

tp_traits tp_traits_from(tp_object *owner, const tp_body_parameters *body, const tp_direction *direction,
                         double friction);
