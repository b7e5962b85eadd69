// A spring network: a soft object that is made of clones, each a rigid body that is sprung to its neighbours.
#pragma once

#include "solver/linear/best_fit_rotation.h"
#include "solver/points/network/network.h"
#include "solver/types/body_group/body_group.h"
#include "solver/types/rigid/parameters.h"
#include "solver/types/soft/anchors.h"
#include "solver/types/soft/model.h"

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
  bool accurate, self_collision, weld;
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
  tp_mesh *mesh;                // a point for each clone, for the maps
  tp_soft_model *skin;          // NULL unless the clones lie on a mesh
  const uint32_t *first_points; // of each clone in `clones.mesh`; NULL unless some of its points were welded
  const tp_network_spring *spring_ends;
  const tp_angle *angles;
  uint32_t spring_count, angle_count;
  tp_spring_layout layout;          // those springs, and then those angles
  tp_spring_layout rotation_layout; // the structural springs alone
  const uint32_t *structural;       // for each of these, its index among all
  uint8_t dimensions;               // 1 for a row or a ring, 2 for a sheet or a skin, and 3 for a block
} tp_spring_network_model;

typedef struct tp_spring_network {
  tp_body_group body_group;
  tp_network core;
  tp_direction direction; // the parameters', with the clones of no mass pinned too
  TP_ARRAY(int64_t) pinned;
  TP_ARRAY(double) masses, weights;
  TP_ARRAY(tp_alignment) alignments; // room for each clone, if there is a `rest`
  TP_ARRAY(bool) torn;               // for each spring, once that has been told
  float inertia_factor;              // see tp_network_inertia_factor
  bool rests_known;                  // the springs have natural values to ease from

  TP_ARRAY(tp_attachment) attachments;      // `point` is the clone, and `set` is NULL
  TP_ARRAY(tp_attachment) skin_attachments; // those to soft meshes once more, as the point solver takes them
  TP_ARRAY(bool) attachment_links;
  tp_attachments skin_attachment_list;
  bool holds_skins;                        // skin_attachment_list is in the point solver
  bool anchored;                           // the attachments have their holds
  struct tp_spring_network *next_attached; // of those that have attachments and are bound and enabled, newest first

  uint64_t search; // the last of the system's that listed it
} tp_spring_network;

typedef TP_ARRAY(tp_spring_network *) tp_spring_network_list;

// The state of tp_spring_network_system.
typedef struct tp_spring_networks {
  tp_spring_network *first_attached;
  tp_spring_network_list moving; // those with a clone among the bodies of the last search
  tp_spring_network_list torn;   // in this step; one may come several times
  uint64_t search;

  // These hold for a pass.
  const tp_step_context *pass;
  tp_motion *motion;
  uint32_t substep;
} tp_spring_networks;

static inline const tp_spring_network_model *tp_spring_network_model_of(const tp_spring_network *network) {
  return (const tp_spring_network_model *)network->body_group.object.model;
}

static inline const tp_spring_network_parameters *tp_spring_network_parameters_of(const tp_spring_network *network) {
  return (const tp_spring_network_parameters *)network->body_group.object.parameters;
}

// parameters.c and model.c
extern const tp_table tp_spring_network_table;
bool tp_spring_network_check(const void *parameters, const tp_model *model, tp_error *error);
tp_model *tp_spring_network_build(const tp_build *build, tp_error *error);

// welding.c: a reference to the mesh with a point for each place, in the order of the first points there. It sets the
// model's `first_points`.
tp_mesh *tp_spring_network_weld(tp_spring_network_model *model, tp_mesh *mesh, tp_error *error);

// interlock.c: whether two of a network's clones overlap as they are laid out.
bool tp_spring_network_interlock(const tp_body *a, const tp_body *b);

// reports.c
bool tp_spring_network_geometry(const tp_object *object, tp_geometry_kind kind, tp_geometry *geometry, tp_error *error);
bool tp_spring_network_measure(const tp_object *object, tp_arena *arena, tp_measures *measures);

// tuning.c: from the parameters, the clones' kinds and what is broken, to the values that the solver works with.
void tp_spring_network_share_mass(tp_spring_network *network);
void tp_spring_network_tune(tp_spring_network *network);
void tp_spring_network_start_easing(tp_spring_network *network); // from its own shape to the rest shape
void tp_spring_network_scale_inertia(tp_spring_network *network);

// damage.c: plastic change and tearing.
bool tp_spring_network_is_whole(const tp_spring_network *network); // no structural spring is torn
void tp_spring_network_tell_tears(tp_spring_network *network);
void tp_spring_network_transfer_damage(tp_spring_network *network, tp_archive *archive);
bool tp_spring_network_capture(const tp_object *object, tp_arena *arena, tp_state *state);
void tp_spring_network_recall(tp_object *object, const tp_state *state);

// attachments.c
void tp_spring_network_bind_attachments(tp_spring_network *network);
void tp_spring_network_unbind_attachments(tp_spring_network *network);
void tp_spring_network_transfer_attachments(tp_spring_network *network, tp_archive *archive);
void tp_spring_network_follow_meshes(tp_spring_network *network, const tp_step_context *step);
