// The object type `chain`: links a set length apart, hung from the timeline or attached to other objects.
#pragma once

#include "solver/points/constraints/chain.h"
#include "solver/types/point_object/point_object.h"

extern const tp_object_type tp_chain_type;

typedef enum tp_chain_constraint { TP_CHAIN_RIGID, TP_CHAIN_MAX } tp_chain_constraint;

typedef struct tp_chain_end {
  bool given;
  tp_reference to;
  tp_dvec3 point;
} tp_chain_end;

typedef struct tp_chain_parameters {
  tp_common_parameters common;
  tp_direction direction;
  tp_layering layering;
  int64_t count, iterations;
  double link_length, link_mass, radius, friction, convergence, twist;
  tp_dvec3 heading; // its `direction`
  struct tp_wobble {
    tp_dvec3 amplitude, frequency;
  } wobble;
  tp_chain_end start, end;
  int constraint;
  bool presolve, accurate;
} tp_chain_parameters;

typedef struct tp_chain_model {
  tp_model base;
  tp_dvec3 *homes;
  uint32_t *edges;
  tp_dvec3 heading; // of length 1
  double spacing;   // both with the object's scale
} tp_chain_model;

typedef struct tp_chain_object {
  tp_point_object point_object;
  TP_ARRAY(tp_chain_link) links;
  double division_seconds;      // for which the links hold their tensions
  float whirl_seconds;          // in this step: in which it swings by about a radian, or whirls by a quarter of one
  double spacing, last_spacing; // at the end of this step, and at its start
  double unmade;                // the most by which it may still be off a length or place that was set by hand
  double stretch;               // in this division: what it leaves of that
  TP_ARRAY(tp_quat) rotations;
  tp_attachment attachment_items[2];
  tp_attachments attachments;
  tp_dvec3 phase, wobbled;            // in turns; and the offset from the timeline that the wobble has added
  tp_dvec3 laid_between[2];           // the places of the ends, when it was last laid out
  bool needs_laying, needs_measuring; // at the next binding
} tp_chain_object;

static inline const tp_chain_parameters *tp_chain_parameters_of(const tp_chain_object *chain) {
  return (const tp_chain_parameters *)chain->point_object.object.parameters;
}

static inline const tp_chain_model *tp_chain_model_of(const tp_chain_object *chain) {
  return (const tp_chain_model *)chain->point_object.object.model;
}

// parameters.c
extern const tp_table tp_chain_table;
tp_model *tp_chain_build(const tp_build *build, tp_error *error);
bool tp_chain_check(const void *parameters, const tp_model *model, tp_error *error);
bool tp_chain_check_reference(const void *parameters, const tp_reference *reference, const tp_definition *target,
                              tp_error *error);

// ends.c: attaching the ends, and laying the links out between them.
void tp_chain_bind(tp_object *object);
void tp_chain_unbind(tp_object *object);

// solve.c: the hooks of the point solver.
bool tp_chain_begin(tp_point_set *set, const tp_step_context *step);
bool tp_chain_divide(tp_point_set *set, const tp_point_division *division);
void tp_chain_project(tp_point_set *set, const tp_point_division *division, uint32_t round);
void tp_chain_relax(tp_point_set *set, const tp_point_division *division);

// supports.c: the contacts with bodies go into the first exact solve of a division, and take back its result.
void tp_chain_offer_supports(tp_chain_object *chain, const tp_point_division *division);
void tp_chain_take_supports(tp_chain_object *chain, const tp_point_division *division);
bool tp_chain_is_supported(const tp_point_set *set); // a body has pushed it in this division

// look.c: how the links are turned and drawn.
void tp_chain_orient(tp_chain_object *chain);
void tp_chain_read(const tp_object *object, tp_channel channel, uint32_t first, uint32_t count, double *values);
bool tp_chain_geometry(const tp_object *object, tp_geometry_kind kind, tp_geometry *geometry, tp_error *error);
