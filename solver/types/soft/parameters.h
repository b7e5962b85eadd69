// The parameters of a soft body.
#pragma once

#include "solver/types/point_object/point_object.h"
#include "solver/types/soft/maps.h"
#include "solver/types/soft/material.h"
#include "solver/types/soft/shape.h"

enum { TP_EFFECT_ATTACH = TP_EFFECT_OWN };

typedef struct tp_elasticity {
  tp_mapped stiffness, damping, elastic_limit;
  double volume;
} tp_elasticity;

typedef struct tp_attach_entry {
  tp_reference to;
  tp_list points; // of int64_t
  double stiffness;
} tp_attach_entry;

typedef enum tp_rest_form { TP_REST_POINTS, TP_REST_MESH } tp_rest_form;

typedef struct tp_soft_parameters {
  tp_common_parameters common;
  tp_direction direction;
  tp_layering layering;
  tp_soft_shape shape;
  tp_mesh_reference render_mesh;
  tp_soft_material material;
  double mass, thickness, friction;
  tp_map mass_map;
  tp_elasticity structural, shear, flexion, shape_conservation;
  tp_mapped rest_length, tear_length;
  struct tp_rest {
    int form;
    tp_list points; // of tp_dvec3
    tp_mesh_reference mesh;
  } rest;
  struct tp_inflation {
    double value, volume_conservation, damping;
  } pressure;
  tp_list attach; // of tp_attach_entry
  bool accurate;
  uint8_t self_collision;
} tp_soft_parameters;

extern const tp_table tp_soft_table;

bool tp_soft_check(const void *parameters, const tp_model *model, tp_error *error);

// These serve bodies that are made of clones too.
#define TP_STIFFNESS_ROW(flags, unit_, help) \
  TP_MAPPED_ROW(tp_elasticity, stiffness, flags, 0, help, TP_RANGE(0, 1e12), .unit = unit_)
#define TP_SPRING_STIFFNESS_ROW(unit) \
  TP_STIFFNESS_ROW(TP_OPTIONAL, unit, \
                   "Of each spring; 0 switches them off. Left out, it follows the mass and the mesh.")
#define TP_SPRING_DAMPING_ROW \
  TP_MAPPED_ROW(tp_elasticity, damping, 0, 0, "A share of critical damping. It never slows the body as a whole.", \
                .initial = {0.2}, TP_RANGE(0, 1e3))
#define TP_ELASTIC_LIMIT_ROW(unit_, help) \
  TP_MAPPED_ROW(tp_elasticity, elastic_limit, 0, 0, help, TP_RANGE(0, 1e6), .unit = unit_)
#define TP_LENGTH_ROWS(type) \
  TP_MAPPED_ROW(type, rest_length, 0, 1, "A factor on the springs' rest lengths.", .initial = {1}, TP_RANGE(0, 1e3)), \
      TP_MAPPED_ROW(type, tear_length, 0, 0, \
                    "A spring breaks for good at this factor of its rest length; 0 for never.", TP_RANGE(0, 1e6))

#define TP_WHOLE_BODY_ROWS(type) \
  TP_ROW(EITHER, type, rest, .table = &tp_rest_table, .effect = TP_EFFECT_MATERIAL, \
         .help = "The shape that it springs into, in place of its own. The pose of that shape does not matter."), \
      TP_ROW(GROUP, type, shape_conservation, .table = &tp_shape_conservation_table, .effect = TP_EFFECT_MATERIAL, \
             .help = "Pulls each point toward the best-fitting rigid copy of the rest shape."), \
      TP_ROW(GROUP, type, pressure, .table = &tp_pressure_table, .effect = TP_EFFECT_MATERIAL, \
             .help = "Within a closed mesh, until it tears."), \
      TP_ROW(LIST, type, attach, TP_ITEM(GROUP, .table = &tp_attach_entry_table), .effect = TP_EFFECT_ATTACH, \
             .help = "Ties points to other objects where they stand, with force both ways."), \
      TP_ROW(SWITCH, type, accurate, .flags = TP_KEYS, .effect = TP_EFFECT_MATERIAL, \
             .help = "Asks for a tighter tolerance: shorter steps, and more work before any spring is softened.")

extern const tp_table tp_shape_conservation_table, tp_pressure_table, tp_rest_table, tp_attach_entry_table;

// Checks every map in a table's values. `prefix` starts their names in a message.
bool tp_maps_check(const tp_table *table, const char *values, const char *prefix, const tp_mesh *mesh, tp_error *error);
bool tp_tear_length_check(const tp_mapped *tear_length, tp_error *error);
bool tp_rest_check(const struct tp_rest *rest, uint32_t count, tp_error *error);
bool tp_attach_check(const tp_list *attach, const tp_mesh *mesh, tp_error *error);
bool tp_is_ever_pressed(const tp_common_parameters *common, const struct tp_inflation *pressure); // by keys too
bool tp_closed_check(const tp_model *model, tp_error *error);                                     // of a tp_soft_model
