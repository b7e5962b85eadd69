// A lattice: a soft object that is made of clones, each a rigid body that is sprung to its neighbours.
#pragma once

#include "solver/objects/rigid/parameters.h"
#include "solver/objects/rigid/troupe.h"
#include "solver/objects/soft/parameters.h"

extern const tp_object_type tp_lattice_type;
extern const tp_system tp_lattice_system;

typedef struct tp_lattice_parameters {
  tp_common_parameters common;
  tp_direction direction;
  tp_body_parameters body;
  tp_shape shape;
  tp_clones clones;
  double mass, friction;
  tp_map mass_map;
  tp_elasticity structural, shear, fix_rotation;
  tp_mapped rest_length, tear_length;
} tp_lattice_parameters;

typedef struct tp_strut {
  uint32_t ends[2];
  bool diagonal;
} tp_strut;

typedef struct tp_lattice_model {
  tp_model base;
  tp_solid solid;
  const tp_pose *offsets;
  tp_mesh *mesh; // a point for each clone, for the maps
  const tp_strut *struts;
  uint32_t strut_count;
} tp_lattice_model;

typedef struct tp_springiness {
  float stiffness, damping;
} tp_springiness;

typedef struct tp_strut_spring {
  float plastic; // what its rest length has changed by
  bool broken, linked;
  float length, rest, tear_length, elastic_limit; // `length` is as it was laid out
  tp_springiness stretch, turn;
  // These hold for a substep: the errors at its start, and the impulses so far.
  tp_vec3 between, aim_errors[2], aim_impulses[2];
  float impulse, twist_error, twist_impulse;
} tp_strut_spring;

typedef struct tp_lattice {
  tp_troupe troupe;
  tp_direction direction; // the parameters', with the clones of no mass pinned too
  TP_ARRAY(int64_t) pinned;
  TP_ARRAY(double) masses, weights;
  TP_ARRAY(tp_strut_spring) springs;
  struct tp_lattice *next; // of those that are bound and enabled, by serial
  bool awake;              // in this step
} tp_lattice;

// The state of tp_lattice_system.
typedef struct tp_lattices {
  tp_lattice *first;
  const tp_pass *pass;
  tp_motion *motion;
} tp_lattices;

static inline const tp_lattice_model *tp_lattice_model_of(const tp_lattice *lattice) {
  return (const tp_lattice_model *)lattice->troupe.object.model;
}

// model.c
extern const tp_table tp_lattice_table;
tp_model *tp_lattice_build(const tp_build *build, tp_error *error);
bool tp_lattice_check(const void *parameters, const tp_model *model, tp_error *error);

// lattice.c: a linked spring has its clones sleep and wake together.
void tp_lattice_link(tp_lattice *lattice, uint32_t strut, bool linked);
