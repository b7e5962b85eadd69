// A lattice: a soft object that is made of clones, each a rigid body that is sprung to its neighbours.
#pragma once

#include "solver/linear/best_fit_rotation.h"
#include "solver/types/body_group/body_group.h"
#include "solver/types/rigid/parameters.h"
#include "solver/types/soft/anchors.h"
#include "solver/types/soft/model.h"
#include "solver/types/spring_network/rows.h"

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
  tp_elasticity structural, shear, flexion, fix_rotation, shape_conservation;
  tp_mapped rest_length, tear_length;
  struct tp_rest rest;
  struct tp_inflation pressure;
  tp_list attach; // of tp_attachment
  bool accurate, self_collision;
} tp_lattice_parameters;

typedef struct tp_strut {
  uint32_t ends[2];
  bool diagonal;
} tp_strut;

// A bend is at the middle one of three clones. A hinge is between two triangles, which share its first two clones.
typedef struct tp_angle {
  uint32_t clones[4];
  uint32_t struts[5]; // it goes with any of these; some may be TP_NONE
  bool hinge;
} tp_angle;

typedef struct tp_lattice_model {
  tp_model base;
  tp_solid solid;
  const tp_pose *offsets;
  tp_mesh *mesh;       // a point for each clone, for the maps
  tp_soft_model *skin; // NULL unless the clones lie on a mesh
  const tp_strut *struts;
  const tp_angle *angles;
  uint32_t strut_count, angle_count;
} tp_lattice_model;

typedef struct tp_strut_spring {
  float plastic; // what its rest length has changed by
  bool broken, linked;
  float length, rest, tear_length, elastic_limit; // `length` is that in the rest shape
  tp_springiness stretch, turn;
} tp_strut_spring;

typedef struct tp_flexion {
  float plastic, rest, elastic_limit;
  float share; // in the rest shape: see tp_lever_share
  tp_springiness law;
} tp_flexion;

typedef struct tp_clone {
  tp_pose rest;     // of its centre of mass
  float plastic[3]; // these three are shape conservation's
  float elastic_limit;
  tp_springiness law;
  // The rest hold within a substep.
  bool absent;
  uint32_t slot;
  tp_dvec3 at;  // its centre of mass
  tp_quat turn; // from its rest rotation
  tp_dvec3 gradient;
  struct tp_pull {
    tp_dvec3 arm, bias, impulse;
    double firmness, lightness;
  } pull; // of shape conservation
} tp_clone;

typedef struct tp_lattice {
  tp_troupe troupe;
  tp_direction direction; // the parameters', with the clones of no mass pinned too
  TP_ARRAY(int64_t) pinned;
  TP_ARRAY(double) masses, weights;
  TP_ARRAY(tp_alignment) alignments; // room for each clone, if there is a `rest`
  TP_ARRAY(tp_clone) clones;
  TP_ARRAY(tp_strut_spring) springs;
  TP_ARRAY(tp_flexion) flexions;
  TP_ARRAY(tp_tie) ties;      // `point` is the clone, and `set` is NULL
  TP_ARRAY(tp_tie) skin_ties; // those to soft meshes once more, as the point solver takes them
  TP_ARRAY(bool) tie_links;
  tp_ties skin_hold;
  double rest_volume, rest_spacing;
  float reach; // half the mean length of its structural springs
  bool bends, conserves, presses;
  bool holds_skins;        // skin_hold is in the point solver
  bool anchored;           // the ties have their holds
  bool awake;              // in this step
  struct tp_lattice *next; // of those that are bound and enabled, by serial
} tp_lattice;

// The state of tp_lattice_system.
typedef struct tp_lattices {
  tp_lattice *first;
  const tp_pass *pass;
  uint32_t substep;
  tp_rows rows;
} tp_lattices;

#define TP_EACH_CLONE(lattice, clone) \
  for (tp_clone *clone = (lattice)->clones.items; clone < (lattice)->clones.items + (lattice)->clones.count; clone++)

static inline const tp_lattice_model *tp_lattice_model_of(const tp_lattice *lattice) {
  return (const tp_lattice_model *)lattice->troupe.object.model;
}

static inline const tp_lattice_parameters *tp_lattice_parameters_of(const tp_lattice *lattice) {
  return (const tp_lattice_parameters *)lattice->troupe.object.parameters;
}

// An angle has no meaning once its lever shrinks to nothing, and would jump as clones pass each other. So below the
// lattice's `reach`, an angular spring's error is weighed down by this.
static inline float tp_lever_share(const tp_lattice *lattice, float lever) { return tp_min(lever / lattice->reach, 1); }

// parameters.c and model.c
extern const tp_table tp_lattice_table;
bool tp_lattice_check(const void *parameters, const tp_model *model, tp_error *error);
tp_model *tp_lattice_build(const tp_build *build, tp_error *error);

// lattice.c: a linked spring has its clones sleep and wake together.
void tp_lattice_link(tp_lattice *lattice, uint32_t strut, bool linked);

// reports.c
bool tp_lattice_geometry(const tp_object *object, tp_geometry_kind kind, tp_geometry *geometry, tp_error *error);
bool tp_lattice_measure(const tp_object *object, tp_arena *arena, tp_measures *measures);

// tuning.c
void tp_lattice_share_mass(tp_lattice *lattice);
void tp_lattice_tune(tp_lattice *lattice);

// Each of these files adds its rows for a substep, from where the clones are `at`. Those that learn take that as the
// rest shape.
// springs.c
void tp_lattice_add_springs(tp_lattice *lattice, tp_rows *rows);
void tp_lattice_tear(tp_lattice *lattice); // after the step

// flexion.c
void tp_lattice_learn_angles(tp_lattice *lattice);
void tp_lattice_add_flexion(tp_lattice *lattice, tp_rows *rows);

// pressure.c
bool tp_lattice_is_whole(const tp_lattice *lattice); // no structural spring is torn
void tp_lattice_learn_volume(tp_lattice *lattice);
void tp_lattice_add_pressure(tp_lattice *lattice, tp_rows *rows);

// conservation.c: the pulls toward the rest shape are not rows, and are solved all at once, in each round.
void tp_lattice_add_conservation(tp_lattice *lattice, tp_rows *rows);
void tp_lattice_conserve(tp_lattice *lattice, tp_motion *motion);

// steadying.c: once the rows' forces are roughly known. Tells whether it added any rows. A row's curves number the
// struts first, for the motion of one end from the other, and then the clones, for their spin.
bool tp_lattice_steady(const tp_lattice *lattice, tp_rows *rows);
void tp_lattice_brace(const tp_lattice *lattice, tp_rows *rows, const tp_world *world); // before the substeps

// ties.c
void tp_lattice_bind_ties(tp_lattice *lattice);
void tp_lattice_unbind_ties(tp_lattice *lattice);
void tp_lattice_transfer_ties(tp_lattice *lattice, tp_archive *archive);
void tp_lattice_follow_meshes(tp_lattice *lattice, const tp_pass *pass);
void tp_lattice_add_ties(const tp_lattice *lattice, tp_rows *rows, const tp_pass *pass, uint32_t substep);
