#include "solver/objects/lattice/lattice.h"
#include "solver/objects/solid.h"

#define PART(field, help_) \
  TP_ROW(GROUP, tp_lattice_parameters, field, .table = &(const tp_table)TP_TABLE(tp_elasticity, field##_rows), \
         .effect = TP_EFFECT_MATERIAL, .help = help_)

static const tp_parameter structural_rows[] = {
    TP_SPRING_STIFFNESS_ROW("N/m"), TP_SPRING_DAMPING_ROW,
    TP_ELASTIC_LIMIT_ROW(NULL, "The strain past which a spring stays changed; 0 for never.")};
static const tp_parameter shear_rows[] = {TP_SPRING_STIFFNESS_ROW("N/m"), TP_SPRING_DAMPING_ROW};
static const tp_parameter fix_rotation_rows[] = {TP_SPRING_STIFFNESS_ROW("N·m/rad"), TP_SPRING_DAMPING_ROW};

static const tp_parameter rows[] = {
    TP_COMMON_ROW,
    TP_ROW(VARIANT, tp_lattice_parameters, shape, .table = &tp_shape_table, .effect = TP_EFFECT_MODEL,
           .help = "Of each clone, as for a rigid body."),
    TP_ROW(VARIANT, tp_lattice_parameters, clones, .table = &tp_clones_table, .flags = TP_REQUIRED,
           .effect = TP_EFFECT_MODEL, .help = "Where the clones lie, and so which are neighbours."),
    TP_ROW(REAL, tp_lattice_parameters, mass, .initial = {10}, TP_RANGE(1e-6, 1e12), .flags = TP_KEYS,
           .effect = TP_EFFECT_MASS, .unit = "kg", .help = "Of all its clones together."),
    TP_ROW(EITHER, tp_lattice_parameters, mass_map, .table = &tp_map_table, .flags = TP_OPTIONAL,
           .effect = TP_EFFECT_MASS | TP_EFFECT_DIRECTION,
           .help = "Shares the mass out. A clone of weight 0 is pinned."),
    PART(structural, "A spring along each axis of a grid or edge of a mesh; otherwise from each clone to the next."),
    PART(shear, "Springs across both diagonals of a grid's squares, or of a mesh's quads."),
    PART(fix_rotation, "Keeps each clone turned as it was to the neighbours that structural springs give it."),
    TP_LENGTH_ROWS(tp_lattice_parameters),
    TP_ROW(REAL, tp_lattice_parameters, friction, .initial = {0.5}, TP_RANGE(0, 1e3), .flags = TP_KEYS,
           .effect = TP_EFFECT_MATERIAL, .help = "Of the clones, against sliding, as a share of the load."),
    {.kind = TP_KIND_GROUP,
     .offset = offsetof(tp_lattice_parameters, body),
     .flags = TP_INLINE,
     .table = &tp_body_table},
    TP_DIRECTION_ROW(tp_lattice_parameters),
};

const tp_table tp_lattice_table = TP_TABLE(tp_lattice_parameters, rows);

typedef struct weaving {
  TP_ARRAY(tp_strut) struts;
  bool failed;
} weaving;

static void add(weaving *at, uint32_t a, uint32_t b, bool diagonal) {
  if (a != b) at->failed |= !TP_PUSH(at->struts, (tp_strut){{a < b ? a : b, a < b ? b : a}, diagonal});
}

static void weave_grid(weaving *at, const int64_t counts[3], uint32_t count) {
  const uint32_t strides[3] = {1, (uint32_t)counts[0], (uint32_t)(counts[0] * counts[1])};
  for (uint32_t i = 0; i < count; i++)
    for (int u = 0; u < 3; u++) {
      if (i / strides[u] % counts[u] + 1 == counts[u]) continue;
      add(at, i, i + strides[u], false);
      for (int v = u + 1; v < 3; v++) {
        if (i / strides[v] % counts[v] + 1 == counts[v]) continue;
        add(at, i, i + strides[u] + strides[v], true);
        add(at, i + strides[u], i + strides[v], true);
      }
    }
}

static void weave_mesh(weaving *at, const tp_mesh_data *data) {
  for (uint32_t i = 0; i < data->line_count; i++) add(at, data->lines[2 * i], data->lines[2 * i + 1], false);
  for (uint32_t face = 0; face < data->face_count; face++) {
    const uint32_t *corners = data->corners + data->face_starts[face];
    uint32_t count = data->face_starts[face + 1] - data->face_starts[face];
    for (uint32_t i = 0; i < count; i++) add(at, corners[i], corners[(i + 1) % count], false);
    for (uint32_t i = 0; count == 4 && i < 2; i++) add(at, corners[i], corners[i + 2], true);
  }
}

static int compare_struts(const void *left, const void *right) {
  const tp_strut *a = left, *b = right;
  for (int i = 0; i < 2; i++)
    if (a->ends[i] != b->ends[i]) return a->ends[i] < b->ends[i] ? -1 : 1;
  return a->diagonal - b->diagonal;
}

static bool weave(tp_lattice_model *model, const tp_clones *clones) {
  weaving at = {0};
  uint32_t count = model->base.element_count, kept = 0;
  if (clones->type == TP_CLONES_GRID) weave_grid(&at, clones->grid_count, count);
  if (clones->type == TP_CLONES_MESH) weave_mesh(&at, &model->mesh->data);
  for (uint32_t i = 1; !(clones->type == TP_CLONES_GRID || clones->type == TP_CLONES_MESH) && i < count; i++)
    add(&at, i - 1, i, false);
  if (clones->type == TP_CLONES_RADIAL) add(&at, count - 1, 0, false);
  tp_strut *struts = at.struts.items;
  if (struts) qsort(struts, at.struts.count, sizeof *struts, compare_struts);
  for (uint32_t i = 0; i < at.struts.count; i++)
    if (!kept || struts[i].ends[0] != struts[kept - 1].ends[0] || struts[i].ends[1] != struts[kept - 1].ends[1])
      struts[kept++] = struts[i];
  model->struts = kept ? tp_arena_copy(&model->base.arena, struts, kept * sizeof *struts) : NULL;
  model->strut_count = kept;
  TP_RELEASE(at.struts);
  return !at.failed && (model->struts || !kept);
}

static void free_others(tp_model *model) {
  tp_solid_free(&((tp_lattice_model *)model)->solid);
  tp_mesh_release(((tp_lattice_model *)model)->mesh);
}

static tp_mesh *mesh_for_maps(tp_lattice_model *model, const tp_clones *clones, tp_error *error) {
  if (clones->type == TP_CLONES_MESH) return tp_mesh_retain(clones->mesh.mesh);
  tp_dvec3 *points = TP_NEW(&model->base.arena, tp_dvec3, model->base.element_count);
  if (!points) (void)tp_out_of_memory(error);
  for (uint32_t i = 0; points && i < model->base.element_count; i++) points[i] = model->offsets[i].position;
  return points ? tp_mesh_create(&(tp_mesh_data){.points = points, .point_count = model->base.element_count}, error)
                : NULL;
}

static bool fill(tp_lattice_model *model, const tp_build *build, tp_error *error) {
  const tp_lattice_parameters *parameters = build->parameters;
  const tp_clones *clones = &parameters->clones;
  if (!clones->individual)
    return tp_invalid(error, "clones.individual: the clones of a soft body cannot be joined into one");
  model->base.free_others = free_others;
  model->offsets = tp_clones_lay_out(clones, build, &model->base.arena, &model->base.element_count, error);
  if (!model->offsets || !(model->mesh = mesh_for_maps(model, clones, error))) return false;
  tp_solid_recipe recipe = {.shape = &parameters->shape,
                            .scale = parameters->common.scale,
                            .density = 1000,
                            .needs_volume = true,
                            .moves = true};
  if (!tp_solid_build(&model->solid, &recipe, &model->base.arena, error)) return false;
  if (model->solid.concave) return tp_invalid(error, "shape: a clone cannot be a plane, or have the fit \"surface\"");
  return weave(model, clones) || tp_out_of_memory(error);
}

tp_model *tp_lattice_build(const tp_build *build, tp_error *error) {
  if (build->previous && !(build->effects & TP_EFFECT_MODEL)) return tp_model_retain(build->previous);
  tp_model *model = tp_model_create(sizeof(tp_lattice_model));
  if ((model || tp_out_of_memory(error)) && fill((tp_lattice_model *)model, build, error)) return model;
  tp_model_release(model);
  return NULL;
}

bool tp_lattice_check(const void *parameters, const tp_model *model, tp_error *error) {
  const tp_lattice_parameters *lattice = parameters;
  const tp_mesh *mesh = ((const tp_lattice_model *)model)->mesh;
  return tp_tear_length_check(&lattice->tear_length, error) &&
         tp_map_check(&lattice->mass_map, mesh, "mass_map", error) &&
         tp_maps_check(&tp_lattice_table, parameters, "", mesh, error) &&
         tp_direction_check(&lattice->direction, model->element_count, error);
}
