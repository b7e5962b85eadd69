#include "solver/types/soft/parameters.h"

#include "solver/model/animation.h"
#include "solver/types/soft/model.h"

#include <stdio.h>
#include <string.h>

#define PART(field, type, help_) \
  TP_ROW(GROUP, tp_soft_parameters, field, .table = &(const tp_table)TP_TABLE(type, field##_rows), \
         .effect = TP_EFFECT_MATERIAL, .help = help_)

static const tp_parameter structural_rows[] = {
    TP_SPRING_STIFFNESS_ROW("N/m"), TP_SPRING_DAMPING_ROW,
    TP_ELASTIC_LIMIT_ROW(NULL, "The strain past which a spring stays changed; 0 for never.")};

static const tp_parameter shear_rows[] = {TP_SPRING_STIFFNESS_ROW("N/m"), TP_SPRING_DAMPING_ROW};

static const tp_parameter flexion_rows[] = {
    TP_SPRING_STIFFNESS_ROW("N·m/rad"), TP_SPRING_DAMPING_ROW,
    TP_ELASTIC_LIMIT_ROW("rad", "The angle past which a spring stays bent; 0 for never.")};

static const tp_parameter shape_conservation_rows[] = {
    TP_STIFFNESS_ROW(TP_OPTIONAL, "N/m/kg",
                     "Of each point's pull, for each kilogram; 0 switches it off. Left out, it is on only for a closed "
                     "mesh that has no spring's stiffness, rest length or limit set, and no pressure."),
    TP_MAPPED_ROW(tp_elasticity, damping, TP_OPTIONAL, 0,
                  "As a share of critical damping. Left out, it is 0.2, or up to 3 for a slender mesh that stands by "
                  "the default stiffness.",
                  TP_RANGE(0, 1e3)),
    TP_ELASTIC_LIMIT_ROW("m", "The distance past which a dent stays; 0 for never."),
    TP_ROW(REAL, tp_elasticity, volume, TP_RANGE(0, 1), .flags = TP_KEYS,
           .help = "Damps swelling and shrinking as a whole; critically at 1."),
};

static const tp_parameter pressure_rows[] = {
    TP_ROW(REAL, struct tp_inflation, value, TP_RANGE(-1e12, 1e12), .flags = TP_KEYS, .unit = "Pa",
           .help = "Pushes outward, or inward if negative. It fades past 8 times the rest volume, and near no volume."),
    TP_ROW(REAL, struct tp_inflation, volume_conservation, TP_RANGE(0, 1e12), .flags = TP_KEYS, .unit = "Pa",
           .help = "Adds this much pressure times the share of the rest volume that is missing."),
    TP_ROW(REAL, struct tp_inflation, damping, .initial = {0.2}, TP_RANGE(0, 1e3), .flags = TP_KEYS,
           .help = "Against changes of volume, as a share of critical damping."),
};

static const tp_parameter rest_rows[] = {
    TP_ROW(LIST, struct tp_rest, points, TP_ITEM(REAL, .width = 3, TP_RANGE(-1e6, 1e6)), .flags = TP_KEYS, .unit = "m",
           .help = "A place for each point."),
    TP_ROW(MESH, struct tp_rest, mesh, .help = "A mesh with as many points."),
};

static const tp_parameter attachment_rows[] = {
    TP_ROW(REFERENCE, tp_attach_entry, to, .flags = TP_REQUIRED,
           .help = "A rigid body, or a deforming mesh or soft body, of which each point takes the nearest face."),
    TP_ROW(LIST, tp_attach_entry, points, TP_ITEM(INTEGER, TP_RANGE(0, UINT32_MAX)), .flags = TP_REQUIRED,
           .help = "The points that are tied."),
    TP_ROW(REAL, tp_attach_entry, stiffness, TP_RANGE(0, 1e12), .flags = TP_OPTIONAL, .unit = "N/m",
           .help = "Of a critically damped spring for each point. Left out, the tie is rigid."),
};

const tp_table tp_shape_conservation_table = TP_TABLE(tp_elasticity, shape_conservation_rows),
               tp_pressure_table = TP_TABLE(struct tp_inflation, pressure_rows),
               tp_rest_table = TP_TABLE(struct tp_rest, rest_rows),
               tp_attach_entry_table = TP_TABLE(tp_attach_entry, attachment_rows);

static const tp_parameter rows[] = {
    TP_COMMON_ROW,
    TP_ROW(VARIANT, tp_soft_parameters, shape, .table = &tp_soft_shape_table, .effect = TP_EFFECT_MODEL,
           .help = "The mesh whose points are its elements; a 1 m box if left out."),
    TP_ROW(EITHER, tp_soft_parameters, material, .table = &tp_soft_material_table, .flags = TP_OPTIONAL,
           .effect = TP_EFFECT_MODEL,
           .help = "What it is made of. It gives the mass and the stiffnesses that are left out."),
    TP_ROW(REAL, tp_soft_parameters, mass, TP_RANGE(0, 1e12), .flags = TP_KEYS | TP_OPTIONAL | TP_ABOVE_MINIMUM,
           .effect = TP_EFFECT_MASS, .unit = "kg",
           .help = "Of all its points together. Left out, it follows from the `material`, or is 10."),
    TP_ROW(EITHER, tp_soft_parameters, mass_map, .table = &tp_map_table, .flags = TP_OPTIONAL, .effect = TP_EFFECT_MASS,
           .help = "Shares the mass out in proportion. A point of weight 0 is pinned."),
    PART(structural, tp_elasticity, "A spring along every edge."),
    PART(shear, tp_elasticity, "Springs across both diagonals of every quad."),
    PART(flexion, tp_elasticity,
         "Angular springs between edges that continue each other, and between neighbouring triangles."),
    TP_LENGTH_ROWS(tp_soft_parameters),
    TP_WHOLE_BODY_ROWS(tp_soft_parameters),
    TP_ROW(REAL, tp_soft_parameters, thickness, TP_RANGE(1e-5, 1e3), .flags = TP_KEYS | TP_OPTIONAL,
           .effect = TP_EFFECT_MATERIAL, .unit = "m",
           .help = "Of its skin, which reaches half as far to each side. Left out, it is 2% of the body's size, or "
                   "0.4% for a fabric, and at most 0.4 of its mean edge."),
    TP_ROW(REAL, tp_soft_parameters, friction, .initial = {0.5}, TP_RANGE(0, 1e3), .flags = TP_KEYS,
           .effect = TP_EFFECT_MATERIAL, .help = "The force against sliding, as a share of the load."),
    TP_ROW(MESH, tp_soft_parameters, render_mesh, .effect = TP_EFFECT_LOOK,
           .help = "A finer mesh to show and export in place of the shape, whose faces it follows."),
    TP_ROW(SWITCH, tp_soft_parameters, self_collision, .flags = TP_KEYS | TP_OPTIONAL, .effect = TP_EFFECT_MATERIAL,
           .help = "Whether its own faces, edges and points collide with each other. Left out, only a fabric's do, "
                   "and the pieces of a figure that lie apart."),
    TP_LAYERING_ROW(tp_soft_parameters),
    TP_DIRECTION_ROW(tp_soft_parameters),
};

const tp_table tp_soft_table = TP_TABLE(tp_soft_parameters, rows);

bool tp_maps_check(const tp_table *table, const char *values, const char *prefix, const tp_mesh *mesh,
                   tp_error *error) {
  for (const tp_parameter *row = table->rows; row < table->rows + table->count; row++) {
    char place[64];
    if (!row->name) continue;
    snprintf(place, sizeof place, "%s%s.%s", prefix, row->name, row->flags & TP_MAP ? "map" : "");
    if (row->kind == TP_KIND_GROUP && !tp_maps_check(row->table, values + row->offset, place, mesh, error))
      return false;
    if (!(row->flags & TP_MAP)) continue;
    const tp_mapped *mapped = (const tp_mapped *)(values + row->offset);
    if (mapped->base != 0 && (strcmp(row->name, "elastic_limit") == 0 || strcmp(row->name, "tear_length") == 0))
      return tp_invalid(error, "%s%s.base: a limit has none, as its map divides the deformation that is allowed",
                        prefix, row->name);
    if (!tp_map_check(&mapped->map, mesh, place, error)) return false;
  }
  return true;
}

bool tp_tear_length_check(const tp_mapped *tear_length, tp_error *error) {
  if (tear_length->value > 0 && tear_length->value < 1)
    return tp_invalid(error, "tear_length: it must be at least 1, or 0 for never, not %g", tear_length->value);
  return true;
}

static bool is_ever_set(const tp_common_parameters *common, const char *path, double value) {
  const tp_track *track = tp_find_track(common, path);
  for (uint32_t key = 0; track && key < track->count; key++)
    if (((const double *)track->values)[key] != 0) return true;
  return value != 0;
}

bool tp_is_ever_pressed(const tp_common_parameters *common, const struct tp_inflation *pressure) {
  return is_ever_set(common, "pressure.value", pressure->value) ||
         is_ever_set(common, "pressure.volume_conservation", pressure->volume_conservation);
}

// `what` starts the message.
static bool check_closed(const tp_soft_model *model, const char *what, tp_error *error) {
  if (model->closed) return true;
  if (model->open_edge == TP_NONE) return tp_invalid(error, "%s needs a closed mesh, and this has no faces", what);
  const uint32_t *ends = model->layout.springs[model->open_edge].points;
  return tp_invalid(error,
                    "%s needs a closed mesh, but the edge from point %u to point %u is open, or its faces "
                    "are wound against each other",
                    what, ends[0], ends[1]);
}

bool tp_closed_check(const tp_model *model, tp_error *error) {
  return check_closed((const tp_soft_model *)model, "pressure: it", error);
}

bool tp_rest_check(const struct tp_rest *rest, uint32_t count, tp_error *error) {
  uint32_t rest_count = count;
  if (rest->form == TP_REST_MESH) rest_count = rest->mesh.mesh->data.point_count;
  if (rest->points.given) rest_count = rest->points.count;
  return rest_count == count || tp_invalid(error, "rest: it has %u points, but the shape has %u", rest_count, count);
}

bool tp_attach_check(const tp_list *attach, const tp_mesh *mesh, tp_error *error) {
  for (uint32_t i = 0; i < attach->count; i++) {
    char place[40];
    snprintf(place, sizeof place, "attach[%u].points", i);
    tp_map chosen = {TP_MAP_SELECTION, .points = ((const tp_attach_entry *)attach->items)[i].points};
    if (!tp_map_check(&chosen, mesh, place, error)) return false;
  }
  return true;
}

// A solid's points have no springs of their own. NULL if nothing is set that would need them.
static const char *spring_parameter(const tp_soft_parameters *soft) {
  const tp_common_parameters *common = &soft->common;
  const struct {
    const char *path;
    const tp_mapped *mapped;
  } parts[] = {{"structural.stiffness", &soft->structural.stiffness},
               {"structural.elastic_limit", &soft->structural.elastic_limit},
               {"shear.stiffness", &soft->shear.stiffness},
               {"flexion.stiffness", &soft->flexion.stiffness},
               {"flexion.elastic_limit", &soft->flexion.elastic_limit},
               {"shape_conservation.stiffness", &soft->shape_conservation.stiffness},
               {"tear_length", &soft->tear_length}};
  for (size_t i = 0; i < TP_COUNT(parts); i++) {
    double value = parts[i].mapped->value;
    if (is_ever_set(common, parts[i].path, tp_given(value) ? value : 0) || parts[i].mapped->map.form != TP_MAP_NONE)
      return parts[i].path;
  }
  if (soft->rest_length.value != 1 || tp_find_track(common, "rest_length")) return "rest_length";
  if (soft->rest.points.given || soft->rest.form == TP_REST_MESH || tp_find_track(common, "rest")) return "rest";
  if (soft->mass_map.form != TP_MAP_NONE) return "mass_map";
  return tp_is_ever_pressed(common, &soft->pressure) ? "pressure" : NULL;
}

static bool check_material(const tp_soft_parameters *soft, const tp_soft_model *model, tp_error *error) {
  int type = tp_substance_of(&soft->material)->type;
  if (type == TP_SUBSTANCE_FABRIC && !(model->area > 0))
    return tp_invalid(error, "material: a fabric needs faces, and this shape has none with an area");
  if (type != TP_SUBSTANCE_SOLID) return true;
  if (!model->enclosure && !check_closed(model, "material: a solid", error)) return false;
  if (!(model->grid.volume > 1e-9 * model->size * model->size * model->size))
    return tp_invalid(error, "material: a solid needs a mesh with a volume, and this is flat");
  const char *path = spring_parameter(soft);
  return !path ||
         tp_invalid(error, "%s: it has no effect on a solid `material`, whose cells hold it; leave one of them out",
                    path);
}

bool tp_soft_check(const void *parameters, const tp_model *model, tp_error *error) {
  const tp_soft_parameters *soft = parameters;
  const tp_mesh *mesh = ((const tp_soft_model *)model)->source;
  if (soft->render_mesh.mesh && !mesh->triangle_count)
    return tp_invalid(error, "render_mesh: it follows the shape's faces, and this shape has none");
  return check_material(soft, (const tp_soft_model *)model, error) &&
         tp_rest_check(&soft->rest, model->element_count, error) && tp_tear_length_check(&soft->tear_length, error) &&
         tp_attach_check(&soft->attach, mesh, error) && tp_map_check(&soft->mass_map, mesh, "mass_map", error) &&
         tp_maps_check(&tp_soft_table, parameters, "", mesh, error) &&
         (!tp_is_ever_pressed(&soft->common, &soft->pressure) || tp_closed_check(model, error)) &&
         tp_direction_check_whole(&soft->direction, model->element_count, error);
}
