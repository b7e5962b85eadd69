// A soft body's state, and the parts of its type.
#pragma once

#include "solver/points/carrying.h"
#include "solver/points/columns/columns.h"
#include "solver/points/constraints/cells.h"
#include "solver/points/constraints/long_range_attachments.h"
#include "solver/points/constraints/matching.h"
#include "solver/points/constraints/parts.h"
#include "solver/points/constraints/pressure.h"
#include "solver/points/implicit/implicit.h"
#include "solver/types/point_object/point_object.h"
#include "solver/types/soft/anchors.h"
#include "solver/types/soft/model.h"

typedef struct tp_soft {
  tp_point_object point_object;
  tp_springs springs;
  uint32_t mesh_length_count; // of the model whose layout those have
  tp_implicit implicit;
  tp_long_range_attachments long_range;
  tp_columns columns;
  tp_matching matching;
  tp_gas pressure;
  float inflation; // about the strain that this gives the skin
  tp_cells cells;  // these two only of a solid
  tp_carrying carrying;
  bool matches, presses; // whether those two act
  double mass;
  float matching_rate;  // the divisions a second that the conserved shape needs
  float standing_rate;  // those that its defaults count on, if it stands by its shape; else without end
  float settling;       // the share a second that its deforming motion loses
  float easing_seconds; // in which a rest length may change by its whole
  bool rests_known;     // the springs have natural values to ease from
  TP_ARRAY(tp_point_row) impulses, moves;
  tp_set_parts parts;
  TP_ARRAY(double) masses, weights; // for each point; the latter is room for a map
  tp_indices triangles, edges;      // of the skin
  TP_ARRAY(bool) dropped;           // for each face
  TP_ARRAY(bool) torn;              // for each spring, once that has been told
  TP_ARRAY(tp_attachment) attachment_room;
  tp_attachments attachments;
  bool anchored; // the attachments know where they hold

  // These hold for a step.
  bool is_implicit;
  bool tore;             // and that is yet to be told
  float affordable_rate; // the most divisions a second that its stiffnesses may count on
  uint32_t matching_turns;
} tp_soft;

static inline const tp_soft_parameters *tp_soft_parameters_of(const tp_soft *soft) {
  return (const tp_soft_parameters *)soft->point_object.object.parameters;
}

static inline const tp_soft_model *tp_soft_model_of(const tp_soft *soft) {
  return (const tp_soft_model *)soft->point_object.object.model;
}

static inline const tp_substance *tp_soft_substance_of(const tp_soft *soft) {
  return tp_substance_of(&tp_soft_parameters_of(soft)->material);
}

// tuning.c: from the parameters, and what is broken, to the values that the solver works with.
void tp_soft_share_mass(tp_soft *soft);
void tp_soft_tune(tp_soft *soft);
void tp_soft_count_components(tp_soft *soft); // gives each of its model's a rotation
void tp_soft_let_go(tp_soft *soft);           // within a step: ends the pressure, and the springs that a torn one bore
void tp_soft_start_easing(tp_soft *soft);     // from its own shape to the rest shape

// solve.c
extern const tp_point_hooks tp_soft_hooks;

// solid.c
extern const tp_point_hooks tp_soft_solid_hooks;
void tp_soft_tune_solid(tp_soft *soft);
void tp_soft_center_masses(tp_soft *soft);        // of the points, where the cells have theirs
double tp_soft_energy_share(const tp_soft *soft); // the cells' kinetic energy over the points'

// damage.c: plastic change and tearing.
void tp_soft_mend(tp_soft *soft);
void tp_soft_heed_tears(tp_soft *soft);                       // in the division in which they happen
float tp_soft_since_tear(const tp_soft *soft, float seconds); // of an edge, as a share of the last division
void tp_soft_tell_tears(tp_soft *soft);
void tp_soft_transfer_damage(tp_soft *soft, tp_archive *archive);
bool tp_soft_capture(const tp_object *object, tp_arena *arena, tp_state *state);
void tp_soft_recall(tp_object *object, const tp_state *state);
void tp_soft_take_new_bends(tp_soft *soft); // of its model, while its springs still have the layout of the last
bool tp_soft_geometry(const tp_object *object, tp_geometry_kind kind, tp_geometry *geometry, tp_error *error);

// attachments.c
size_t tp_soft_attachment_count(const tp_soft_parameters *parameters);
void tp_soft_bind(tp_object *object);
void tp_soft_unbind(tp_object *object);
void tp_soft_follow_meshes(tp_soft *soft,
                           const tp_step_context *step); // moves the anchors that lie on deforming meshes
void tp_soft_transfer_attachments(tp_soft *soft, tp_archive *archive);
