#include "solver/objects/rigid/model.h"

#include "solver/objects/solid.h"

static bool needs_volume(const tp_rigid_parameters *parameters) {
  return tp_shape_has_auto_fit(&parameters->shape) &&
         (tp_direction_ever(&parameters->common, &parameters->direction, TP_MODE_DYNAMIC) ||
          tp_direction_ever(&parameters->common, &parameters->direction, TP_MODE_GHOST));
}

static void free_solid(tp_model *model) { tp_solid_free(&((tp_rigid_model *)model)->solid); }

static bool fill(tp_rigid_model *model, const tp_build *build, tp_error *error) {
  static const tp_pose origin = {{0, 0, 0}, {0, 0, 0, 1}};
  const tp_rigid_parameters *parameters = build->parameters;
  model->needs_volume = needs_volume(parameters);
  model->offsets = tp_clones_lay_out(&parameters->clones, build, &model->base.arena, &model->base.element_count, error);
  if (!model->offsets) return false;
  if (parameters->clones.type != TP_CLONES_NONE && !parameters->clones.individual) {
    model->joined = model->offsets;
    model->joined_count = model->base.element_count;
    model->offsets = &origin;
    model->base.element_count = 1;
  }
  tp_solid_recipe recipe = {&parameters->shape, parameters->common.scale, parameters->density, model->needs_volume,
                            model->joined,      model->joined_count};
  if (!tp_solid_build(&model->solid, &recipe, &model->base.arena, error)) return false;
  model->base.free_others = free_solid;
  model->base.other_bytes = tp_solid_bytes(&model->solid);
  return true;
}

tp_model *tp_rigid_build(const tp_build *build, tp_error *error) {
  const tp_rigid_parameters *parameters = build->parameters;
  uint32_t rebuilding = TP_EFFECT_MODEL | (tp_shape_has_densities(&parameters->shape) ? TP_EFFECT_MASS : 0);
  if (build->previous && !(build->effects & rebuilding) &&
      ((const tp_rigid_model *)build->previous)->needs_volume == needs_volume(parameters))
    return tp_model_retain(build->previous);
  tp_model *model = tp_model_create(sizeof(tp_rigid_model));
  if ((model || tp_out_of_memory(error)) && fill((tp_rigid_model *)model, build, error)) return model;
  tp_model_release(model);
  return NULL;
}

bool tp_rigid_check(const void *parameters, const tp_model *model, tp_error *error) {
  const tp_rigid_parameters *rigid = parameters;
  const tp_solid *solid = tp_rigid_model_solid((const tp_rigid_model *)model, 0);
  if (solid->concave && tp_direction_ever(&rigid->common, &rigid->direction, TP_MODE_DYNAMIC))
    return solid->endless
               ? tp_invalid(error, "mode: a plane cannot be dynamic; give it the mode \"static\"")
               : tp_invalid(error,
                            "shape.fit: a \"surface\" cannot be dynamic; use the fit \"hull\", or the mode \"static\"");
  return tp_direction_check(&rigid->direction, model->element_count, error);
}

double tp_rigid_element_mass(const tp_rigid_parameters *parameters, const tp_rigid_model *model, uint32_t element) {
  return tp_given(parameters->mass) ? parameters->mass
                                    : parameters->density * tp_rigid_model_solid(model, element)->weight;
}

bool tp_rigid_measure(const tp_object *object, tp_arena *arena, tp_measures *measures) {
  const tp_rigid_model *model = (const tp_rigid_model *)object->model;
  uint32_t count = object->element_count;
  double *masses = tp_measures_add(measures, arena, (tp_measure){"mass", TP_KIND_REAL, 0, true, count, NULL});
  double *volumes = tp_measures_add(measures, arena, (tp_measure){"volume", TP_KIND_REAL, 0, true, count, NULL});
  double *centers =
      tp_measures_add(measures, arena, (tp_measure){"center_of_mass", TP_KIND_REAL, 3, true, count, NULL});
  if (!masses || !volumes || !centers) return false;
  for (uint32_t i = 0; i < count; i++) {
    const tp_solid *solid = tp_rigid_model_solid(model, i);
    masses[i] = tp_rigid_element_mass((const tp_rigid_parameters *)object->parameters, model, i);
    volumes[i] = solid->volume;
    ((tp_dvec3 *)centers)[i] = solid->center;
  }
  return true;
}

typedef struct copies {
  tp_mesh *mesh;
  const tp_pose *poses;
} copies;

static tp_mesh *copy_at(const void *context, uint32_t index, tp_pose *pose, tp_error *error) {
  (void)error;
  *pose = ((const copies *)context)->poses[index];
  return tp_mesh_retain(((const copies *)context)->mesh);
}

static tp_mesh *render_mesh(const tp_rigid_parameters *parameters, const tp_rigid_model *model, tp_error *error) {
  if (model->solid.endless) return tp_solid_mesh(&model->solid, error);
  tp_mesh *mesh = tp_shape_mesh(&parameters->shape, error);
  tp_mesh *scaled = mesh ? tp_mesh_transformed(mesh, parameters->common.scale, TP_POSE_IDENTITY, error) : NULL;
  tp_mesh_release(mesh);
  if (!scaled || !model->joined) return scaled;
  tp_mesh *joined = tp_assemble_mesh(copy_at, &(copies){scaled, model->joined}, model->joined_count, error);
  tp_mesh_release(scaled);
  return joined;
}

bool tp_rigid_geometry(const tp_object *object, tp_geometry_kind kind, tp_geometry *geometry, tp_error *error) {
  const tp_rigid_model *model = (const tp_rigid_model *)object->model;
  geometry->meshes = (tp_mesh **)calloc(1, sizeof(tp_mesh *));
  geometry->mesh_indices = calloc(object->element_count, sizeof(uint32_t));
  if (!geometry->meshes || !geometry->mesh_indices) return tp_out_of_memory(error);
  geometry->mesh_count = 1;
  geometry->meshes[0] = kind == TP_GEOMETRY_RENDER
                            ? render_mesh((const tp_rigid_parameters *)object->parameters, model, error)
                            : tp_solid_mesh(&model->solid, error);
  return geometry->meshes[0] != NULL;
}
