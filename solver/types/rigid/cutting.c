// The model of an object that is in pieces.
#include "solver/core/random.h"
#include "solver/types/rigid/model.h"

typedef struct workshop {
  tp_rigid_model *model;
  const tp_build *build;
  const tp_rigid_parameters *parameters;
  const tp_solid_recipe *recipe;
  tp_mesh *whole;
  const double *densities; // of the hulls that are cut, for one of any joined clones
  uint32_t density_count;
  tp_arena scratch;
} workshop;

static bool cut_solid(workshop *at, const tp_solid *solid, tp_error *error) {
  const tp_breaking *breaking = &at->parameters->pieces;
  uint32_t count = solid->collider.part_count;
  const tp_hull **hulls = TP_NEW(&at->scratch, const tp_hull *, count);
  tp_pose *poses = TP_NEW(&at->scratch, tp_pose, count);
  if (!hulls || !poses) return tp_out_of_memory(error);
  for (uint32_t i = 0; i < count; i++) {
    const tp_part *part = &solid->collider.parts[i];
    hulls[i] = part->hull;
    poses[i] = (tp_pose){tp_dadd(tp_widen(part->pose.position), solid->center),
                         tp_dquat_normalize(tp_quat_widen(part->pose.rotation))};
  }
  at->model->base.seeded = true, at->model->base.seed = at->build->seed;
  tp_cutting cutting = {
      at->whole,
      hulls,
      poses,
      count,
      (uint32_t)breaking->count,
      tp_given(breaking->thickness) ? breaking->thickness : 0,
      tp_random_mix_text(at->build->seed, at->parameters->common.name ? at->parameters->common.name : "")};
  bool cut = tp_pieces_from_voronoi(&cutting, &at->model->pieces, error);
  if (!cut) tp_error_locate(error, error->warning_count, "pieces");
  return cut;
}

static bool cut_by_voronoi(workshop *at, tp_error *error) {
  tp_solid_recipe recipe = *at->recipe;
  recipe.only_hulls = true, recipe.center = (tp_center){.name = TP_CENTER_ORIGIN};
  tp_solid solid;
  if (!tp_build_allows(at->build, (double)at->parameters->pieces.count * at->model->base.element_count, "pieces",
                       error) ||
      !tp_solid_build_weighed(&solid, &recipe, &at->scratch, &at->densities, error))
    return false;
  at->density_count = solid.owning_parts;
  bool cut = cut_solid(at, &solid, error);
  tp_solid_free(&solid);
  return cut;
}

static bool cut_by_groups(workshop *at, tp_error *error) {
  uint32_t first_warning = error->warning_count;
  bool cut = tp_pieces_from_groups(at->whole, &at->model->pieces, error);
  if (at->parameters->shape.type == TP_SHAPE_MESH)
    tp_error_locate(error, first_warning, "mesh \"%s\"", at->parameters->shape.mesh.name);
  return cut;
}

static bool make_solid(workshop *at, const tp_piece *piece, tp_solid *solid) {
  tp_part *parts = TP_NEW(&at->model->base.arena, tp_part, piece->hull_count);
  tp_mass mass = {0};
  for (uint32_t i = 0; parts && i < piece->hull_count; i++) {
    double density = at->densities ? at->densities[piece->sources[i] % at->density_count]
                                   : tp_group_density(&at->recipe->group_density, at->whole, piece->name,
                                                      piece->source_face, at->recipe->density);
    parts[i] = (tp_part){.kind = TP_PART_HULL, .pose.rotation = TP_QUAT_IDENTITY, .hull = piece->hulls[i]};
    mass = tp_mass_sum(mass, tp_mass_of_hull(piece->hulls[i], density));
  }
  return parts && tp_solid_assemble(solid, parts, piece->hull_count, &mass, at->recipe);
}

static bool make_elements(workshop *at, tp_error *error) {
  tp_rigid_model *model = at->model;
  const tp_piece *pieces = model->pieces.pieces.items;
  uint32_t count = model->pieces.pieces.count;
  if (!tp_build_allows(at->build, (double)count * model->base.element_count, "pieces", error)) return false;
  model->base.element_count *= count;
  model->solids = TP_NEW(&model->base.arena, tp_solid, count);
  tp_pose *offsets = TP_NEW(&model->base.arena, tp_pose, model->base.element_count);
  if (!model->solids || !offsets) return tp_out_of_memory(error);
  for (uint32_t i = 0; i < model->base.element_count; i++)
    offsets[i] = tp_pose_mul(model->offsets[i / count], (tp_pose){pieces[i % count].origin, TP_DQUAT_IDENTITY});
  model->offsets = offsets;
  for (; model->solid_count < count; model->solid_count++) {
    if (!make_solid(at, &pieces[model->solid_count], &model->solids[model->solid_count]))
      return tp_out_of_memory(error);
    model->weight += model->solids[model->solid_count].weight;
  }
  return true;
}

bool tp_rigid_cut(tp_rigid_model *model, const tp_build *build, const tp_solid_recipe *recipe, tp_error *error) {
  const tp_rigid_parameters *parameters = build->parameters;
  bool by_groups = parameters->pieces.from == TP_FROM_GROUPS;
  if (parameters->shape.type == TP_SHAPE_PLANE)
    return tp_invalid(error, "pieces: a plane is endless, and cannot be cut");
  if (by_groups && tp_given(parameters->pieces.thickness))
    return tp_invalid(error, "pieces.thickness: only \"voronoi\" cuts a shell; groups stay as they were modelled");
  workshop at = {model, build, parameters, recipe, tp_rigid_whole_mesh(parameters, model, error), NULL, 0, {0}};
  bool cut =
      at.whole && (by_groups ? cut_by_groups(&at, error) : cut_by_voronoi(&at, error)) && make_elements(&at, error);
  tp_mesh_release(at.whole);
  tp_arena_free(&at.scratch);
  return cut;
}
