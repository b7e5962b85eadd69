// A soft body's state, and the parts of its type.
#pragma once

#include "solver/points/constraints/balance.h"
#include "solver/points/constraints/long_range_attachments.h"
#include "solver/points/constraints/matching.h"
#include "solver/points/constraints/pressure.h"
#include "solver/points/implicit/implicit.h"
#include "solver/types/point_object/point_object.h"
#include "solver/types/soft/anchors.h"
#include "solver/types/soft/model.h"

typedef struct tp_soft {
  tp_point_object point_object;
  tp_springs springs;
  tp_implicit implicit;
  tp_long_range_attachments long_range;
  tp_matching matching;
  tp_gas pressure;
  tp_balance balance;
  bool matches, presses;            // whether those two act
  TP_ARRAY(double) masses, weights; // for each point; the latter is room for a map
  tp_indices triangles, edges;      // of the skin
  TP_ARRAY(bool) dropped;           // for each face
  TP_ARRAY(bool) torn;              // for each spring, once that has been told
  TP_ARRAY(tp_attachment) attachment_room;
  tp_attachments attachments;
  bool anchored; // the attachments know where they hold
} tp_soft;

static inline const tp_soft_parameters *tp_soft_parameters_of(const tp_soft *soft) {
  return (const tp_soft_parameters *)soft->point_object.object.parameters;
}

static inline const tp_soft_model *tp_soft_model_of(const tp_soft *soft) {
  return (const tp_soft_model *)soft->point_object.object.model;
}

// tuning.c: from the parameters, and what is broken, to the values that the solver works with.
void tp_soft_share_mass(tp_soft *soft);
void tp_soft_tune(tp_soft *soft);

// damage.c: plastic change and tearing.
void tp_soft_mend(tp_soft *soft);
void tp_soft_tell_tears(tp_soft *soft);
void tp_soft_transfer_damage(tp_soft *soft, tp_archive *archive);
bool tp_soft_capture(const tp_object *object, tp_arena *arena, tp_state *state);
void tp_soft_recall(tp_object *object, const tp_state *state);
bool tp_soft_geometry(const tp_object *object, tp_geometry_kind kind, tp_geometry *geometry, tp_error *error);

// attachments.c
size_t tp_soft_attachment_count(const tp_soft_parameters *parameters);
void tp_soft_bind(tp_object *object);
void tp_soft_unbind(tp_object *object);
void tp_soft_follow_meshes(tp_soft *soft,
                           const tp_step_context *step); // moves the anchors that lie on deforming meshes
void tp_soft_transfer_attachments(tp_soft *soft, tp_archive *archive);
