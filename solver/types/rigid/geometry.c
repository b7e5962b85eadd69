// A rigid object as meshes.
#include "solver/types/rigid/model.h"

#include <string.h>

typedef struct copies {
  tp_mesh *mesh;
  const tp_pose *poses;
} copies;

static tp_mesh *copy_at(const void *context, uint32_t index, tp_pose *pose, tp_error *error) {
  (void)error;
  *pose = ((const copies *)context)->poses[index];
  return tp_mesh_retain(((const copies *)context)->mesh);
}

tp_mesh *tp_rigid_whole_mesh(const tp_rigid_parameters *parameters, const tp_rigid_model *model, tp_error *error) {
  tp_mesh *given = parameters->render_mesh.mesh ? parameters->render_mesh.mesh : model->deformed;
  tp_mesh *mesh = given ? tp_mesh_retain(given) : tp_shape_mesh(&parameters->shape, error);
  tp_mesh *scaled = mesh ? tp_mesh_transformed(mesh, parameters->common.scale, TP_POSE_IDENTITY, error) : NULL;
  tp_mesh_release(mesh);
  if (!scaled || !model->joined) return scaled;
  tp_mesh *joined = tp_assemble_mesh(copy_at, &(copies){scaled, model->joined}, model->joined_count, error);
  tp_mesh_release(scaled);
  return joined;
}

static tp_mesh *mesh_of(const tp_object *object, tp_geometry_kind kind, uint32_t index, tp_error *error) {
  const tp_rigid_model *model = (const tp_rigid_model *)object->model;
  const tp_rigid_parameters *parameters = (const tp_rigid_parameters *)object->parameters;
  if (kind == TP_GEOMETRY_COLLISION || (model->solids->endless && !parameters->render_mesh.mesh))
    return tp_solid_mesh(&model->solids[index], error);
  return model->pieces.pieces.count ? tp_mesh_retain(model->pieces.pieces.items[index].mesh)
                                    : tp_rigid_whole_mesh(parameters, model, error);
}

static bool describe_cut(const tp_object *object, tp_geometry *geometry, tp_error *error) {
  const tp_rigid_model *model = (const tp_rigid_model *)object->model;
  const tp_rigid_parameters *parameters = (const tp_rigid_parameters *)object->parameters;
  const char *name = parameters->pieces.inside.name;
  geometry->inside = parameters->pieces.inside;
  geometry->inside.name = name ? strdup(name) : NULL;
  geometry->origins = calloc(geometry->mesh_count, sizeof *geometry->origins);
  if (!geometry->origins || (name && !geometry->inside.name)) return tp_out_of_memory(error);
  for (uint32_t i = 0; i < geometry->mesh_count; i++) geometry->origins[i] = model->pieces.pieces.items[i].origin;
  geometry->whole = tp_rigid_whole_mesh(parameters, model, error);
  return geometry->whole;
}

static bool describe_scaled(const tp_object *object, const tp_list *scales, tp_geometry *geometry, tp_error *error) {
  geometry->scales = calloc(object->element_count, sizeof *geometry->scales);
  if (!geometry->scales) return tp_out_of_memory(error);
  for (uint32_t i = 0; i < object->element_count; i++) geometry->scales[i] = tp_clones_value(scales, i);
  return tp_geometry_of_one_mesh(geometry, mesh_of(object, TP_GEOMETRY_RENDER, 0, error), object->element_count, error);
}

bool tp_rigid_geometry(const tp_object *object, tp_geometry_kind kind, tp_geometry *geometry, tp_error *error) {
  const tp_list *scales = &((const tp_rigid_parameters *)object->parameters)->clones.scales;
  if (scales->given && kind == TP_GEOMETRY_RENDER) return describe_scaled(object, scales, geometry, error);
  uint32_t count = ((const tp_rigid_model *)object->model)->solid_count;
  geometry->meshes = (tp_mesh **)calloc(count, sizeof(tp_mesh *));
  geometry->mesh_indices = calloc(object->element_count, sizeof(uint32_t));
  if (!geometry->meshes || !geometry->mesh_indices) return tp_out_of_memory(error);
  for (uint32_t i = 0; i < object->element_count; i++) geometry->mesh_indices[i] = i % count;
  for (; geometry->mesh_count < count; geometry->mesh_count++) {
    geometry->meshes[geometry->mesh_count] = mesh_of(object, kind, geometry->mesh_count, error);
    if (!geometry->meshes[geometry->mesh_count]) return false;
  }
  bool is_cut = ((const tp_rigid_parameters *)object->parameters)->pieces.given;
  return kind != TP_GEOMETRY_RENDER || !is_cut || describe_cut(object, geometry, error);
}
