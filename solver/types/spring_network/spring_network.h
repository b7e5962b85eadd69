// A spring network: a soft object that is made of clones, each a rigid body that is sprung to its neighbours.
#pragma once

#include "solver/linear/best_fit_rotation.h"
#include "solver/types/body_group/body_group.h"
#include "solver/types/rigid/parameters.h"
#include "solver/types/soft/anchors.h"
#include "solver/types/soft/model.h"
#include "solver/types/spring_network/rows.h"

extern const tp_object_type tp_spring_network_type;
extern const tp_system tp_spring_network_system;

typedef struct tp_spring_network_parameters {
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
  tp_list attach; // of tp_attach_entry
  bool accurate, self_collision;
} tp_spring_network_parameters;

typedef struct tp_network_spring {
  uint32_t ends[2];
  bool diagonal;
} tp_network_spring;

// A bend is at the middle one of three clones. A hinge is between two triangles, which share its first two clones.
typedef struct tp_angle {
  uint32_t clones[4];
  uint32_t spring_ends[5]; // it goes with any of these; some may be TP_NONE
  bool hinge;
} tp_angle;

typedef struct tp_spring_network_model {
  tp_model base;
  tp_solid solid;
  const tp_pose *offsets;
  tp_mesh *mesh;       // a point for each clone, for the maps
  tp_soft_model *skin; // NULL unless the clones lie on a mesh
  const tp_network_spring *spring_ends;
  const tp_angle *angles;
  uint32_t spring_count, angle_count;
} tp_spring_network_model;

typedef struct tp_network_spring_state {
  float plastic; // what its rest length has changed by
  bool broken, linked;
  float length, rest, tear_length, elastic_limit; // `length` is that in the rest shape
  tp_springiness stretch, turn;
} tp_network_spring_state;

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
    double gain, inverse_mass;
  } pull; // of shape conservation
} tp_clone;

typedef struct tp_spring_network {
  tp_body_group body_group;
  tp_direction direction; // the parameters', with the clones of no mass pinned too
  TP_ARRAY(int64_t) pinned;
  TP_ARRAY(double) masses, weights;
  TP_ARRAY(tp_alignment) alignments; // room for each clone, if there is a `rest`
  TP_ARRAY(tp_clone) clones;
  TP_ARRAY(tp_network_spring_state) springs;
  TP_ARRAY(tp_flexion) flexions;
  TP_ARRAY(tp_attachment) attachments;      // `point` is the clone, and `set` is NULL
  TP_ARRAY(tp_attachment) skin_attachments; // those to soft meshes once more, as the point solver takes them
  TP_ARRAY(bool) attachment_links;
  tp_attachments skin_attachment_list;
  double rest_volume, rest_spacing;
  float reach; // half the mean length of its structural springs
  bool bends, conserves, presses;
  bool holds_skins;               // skin_attachment_list is in the point solver
  bool anchored;                  // the attachments have their holds
  bool awake;                     // in this step
  struct tp_spring_network *next; // of those that are bound and enabled, by serial
} tp_spring_network;

// The state of tp_spring_network_system.
typedef struct tp_spring_networks {
  tp_spring_network *first;
  const tp_step_context *step;
  uint32_t substep;
  tp_rows rows;
} tp_spring_networks;

#define TP_EACH_CLONE(network, clone) \
  for (tp_clone *clone = (network)->clones.items; clone < (network)->clones.items + (network)->clones.count; clone++)

static inline const tp_spring_network_model *tp_spring_network_model_of(const tp_spring_network *network) {
  return (const tp_spring_network_model *)network->body_group.object.model;
}

static inline const tp_spring_network_parameters *tp_spring_network_parameters_of(const tp_spring_network *network) {
  return (const tp_spring_network_parameters *)network->body_group.object.parameters;
}

// An angle has no meaning once its lever shrinks to nothing, and would jump as clones pass each other. So below the
// spring network's `reach`, an angular spring's error is weighed down by this.
static inline float tp_lever_share(const tp_spring_network *network, float lever) {
  return tp_min(lever / network->reach, 1);
}

// parameters.c and model.c
extern const tp_table tp_spring_network_table;
bool tp_spring_network_check(const void *parameters, const tp_model *model, tp_error *error);
tp_model *tp_spring_network_build(const tp_build *build, tp_error *error);

// spring_network.c: a linked spring has its clones sleep and wake together.
void tp_spring_network_link(tp_spring_network *network, uint32_t spring, bool linked);

// reports.c
bool tp_spring_network_geometry(const tp_object *object, tp_geometry_kind kind, tp_geometry *geometry, tp_error *error);
bool tp_spring_network_measure(const tp_object *object, tp_arena *arena, tp_measures *measures);

// tuning.c
void tp_spring_network_share_mass(tp_spring_network *network);
void tp_spring_network_tune(tp_spring_network *network);

// Each of these files adds its rows for a substep, from where the clones are `at`. Those that learn take that as the
// rest shape.
// springs.c
void tp_spring_network_add_springs(tp_spring_network *network, tp_rows *rows);
void tp_spring_network_tear(tp_spring_network *network); // after the step

// flexion.c
void tp_spring_network_learn_angles(tp_spring_network *network);
void tp_spring_network_add_flexion(tp_spring_network *network, tp_rows *rows);

// pressure.c
bool tp_spring_network_is_whole(const tp_spring_network *network); // no structural spring is torn
void tp_spring_network_learn_volume(tp_spring_network *network);
void tp_spring_network_add_pressure(tp_spring_network *network, tp_rows *rows);

// conservation.c: the pulls toward the rest shape are not rows, and are solved all at once, in each round.
void tp_spring_network_add_conservation(tp_spring_network *network, tp_rows *rows);
void tp_spring_network_conserve(tp_spring_network *network, tp_motion *motion);

// geometric_stiffness.c: once the rows' forces are roughly known. Tells whether it added any rows. A row's curves
// number the springs first, for the motion of one end from the other, and then the clones, for their spin.
bool tp_spring_network_add_geometric_stiffness(const tp_spring_network *network, tp_rows *rows);
void tp_spring_network_raise_inertia(const tp_spring_network *network, tp_rows *rows,
                                     const tp_world *world); // before the substeps

// attachments.c
void tp_spring_network_bind_attachments(tp_spring_network *network);
void tp_spring_network_unbind_attachments(tp_spring_network *network);
void tp_spring_network_transfer_attachments(tp_spring_network *network, tp_archive *archive);
void tp_spring_network_follow_meshes(tp_spring_network *network, const tp_step_context *step);
void tp_spring_network_add_attachments(const tp_spring_network *network, tp_rows *rows, const tp_step_context *step,
                                       uint32_t substep);
