#include "solver/objects/lattice/lattice.h"

#include "solver/objects/solid.h"
#include "solver/rigid/pairs.h"

#include <string.h>

// Stiffnesses that are left out: for each kilogram of a clone, times the root of their count; and, against turning, as
// a share of that times the square of the spring's length.
static const double usual_stretching = 1500, usual_shearing = 500, usual_turning = 0.01;

static const tp_lattice_parameters *parameters_of(const tp_lattice *lattice) {
  return (const tp_lattice_parameters *)lattice->troupe.object.parameters;
}

static const tp_solid *solid_of(const tp_object *object, uint32_t element) {
  (void)element;
  return &((const tp_lattice_model *)object->model)->solid;
}

static double mass_of(const tp_object *object, uint32_t element) {
  return ((const tp_lattice *)object)->masses.items[element];
}

static bool reserve(tp_object *object, const void *parameters, const tp_model *model) {
  tp_lattice *lattice = (tp_lattice *)object;
  size_t count = model->element_count, pinned = ((const tp_lattice_parameters *)parameters)->direction.pinned.count;
  bool sound = tp_stage_system(object->stage, &tp_lattice_system) && tp_troupe_reserve(object, parameters, model) &&
               TP_RESERVE(lattice->pinned, count + pinned) && TP_RESERVE(lattice->masses, count) &&
               TP_RESERVE(lattice->weights, count) &&
               TP_RESERVE(lattice->springs, (size_t)((const tp_lattice_model *)model)->strut_count + 1);
  lattice->direction.pinned.items = lattice->pinned.items;
  return sound;
}

static void share_mass(tp_lattice *lattice) {
  const tp_lattice_parameters *parameters = parameters_of(lattice);
  uint32_t count = lattice->troupe.object.element_count, pinned = 0;
  double *masses = lattice->masses.items, total = 0;
  tp_map_weigh(&parameters->mass_map, tp_lattice_model_of(lattice)->mesh, masses);
  for (; pinned < parameters->direction.pinned.count; pinned++)
    lattice->pinned.items[pinned] = tp_chosen(&parameters->direction.pinned, pinned);
  for (uint32_t i = 0; i < count; i++) total += tp_dmax(masses[i], 0);
  for (uint32_t i = 0; i < count; i++) {
    if (masses[i] <= 0) lattice->pinned.items[pinned++] = i;
    masses[i] = parameters->mass * (masses[i] > 0 ? tp_dmax(masses[i] / total, 1e-9) : 1.0 / count);
  }
  lattice->direction.pinned = (tp_list){lattice->pinned.items, pinned, true};
}

// Weighs the clones by a parameter's map, for weight_at.
static const tp_mapped *weigh(tp_lattice *lattice, const tp_mapped *mapped) {
  tp_map_weigh(&mapped->map, tp_lattice_model_of(lattice)->mesh, lattice->weights.items);
  return mapped;
}

static double weight_at(const tp_lattice *lattice, uint32_t strut) {
  const uint32_t *ends = tp_lattice_model_of(lattice)->struts[strut].ends;
  return (lattice->weights.items[ends[0]] + lattice->weights.items[ends[1]]) / 2;
}

// Sets a field of each spring that meets the condition, to a function of the parameter, its weight and one more number.
#define TUNE(field, condition, function, parameter, last) \
  do { \
    const tp_mapped *mapped = weigh(lattice, &parameters->parameter); \
    for (uint32_t i = 0; i < model->strut_count; i++) \
      if (condition) springs[i].field = function(mapped, weight_at(lattice, i), last); \
  } while (0)

static void tune(tp_lattice *lattice) {
  const tp_lattice_parameters *parameters = parameters_of(lattice);
  const tp_lattice_model *model = tp_lattice_model_of(lattice);
  const tp_strut *struts = model->struts;
  tp_strut_spring *springs = lattice->springs.items;
  double load = parameters->mass / sqrt(model->base.element_count);
  TUNE(rest, true, tp_mapped_value, rest_length, 1);
  for (uint32_t i = 0; i < model->strut_count; i++) {
    tp_dvec3 between = tp_dsub(model->offsets[struts[i].ends[1]].position, model->offsets[struts[i].ends[0]].position);
    springs[i].length = (float)tp_dlength(between);
    springs[i].rest *= springs[i].length;
    springs[i].turn = (tp_springiness){0};
    springs[i].elastic_limit = FLT_MAX;
  }
  TUNE(tear_length, true, tp_mapped_limit, tear_length, 1);
  TUNE(stretch.stiffness, struts[i].diagonal, tp_mapped_value, shear.stiffness, usual_shearing * load);
  TUNE(stretch.damping, struts[i].diagonal, tp_mapped_value, shear.damping, 0);
  TUNE(stretch.stiffness, !struts[i].diagonal, tp_mapped_value, structural.stiffness, usual_stretching * load);
  TUNE(stretch.damping, !struts[i].diagonal, tp_mapped_value, structural.damping, 0);
  TUNE(elastic_limit, !struts[i].diagonal, tp_mapped_limit, structural.elastic_limit, 0);
  TUNE(turn.stiffness, !struts[i].diagonal, tp_mapped_value, fix_rotation.stiffness,
       usual_turning * usual_stretching * load * springs[i].length * springs[i].length);
  TUNE(turn.damping, !struts[i].diagonal, tp_mapped_value, fix_rotation.damping, 0);
}

void tp_lattice_link(tp_lattice *lattice, uint32_t strut, bool linked) {
  tp_world *world = tp_troupe_world(&lattice->troupe);
  const uint32_t *ends = tp_lattice_model_of(lattice)->struts[strut].ends;
  const tp_member *members = lattice->troupe.members.items;
  if (lattice->springs.items[strut].linked == linked) return;
  if (linked && !tp_pairs_reserve(world, 1)) {
    world->out_of_memory = true;
    return;
  }
  (linked ? tp_pair_link : tp_pair_unlink)(world, members[ends[0]].body, members[ends[1]].body, true);
  lattice->springs.items[strut].linked = linked;
}

static void set_broken(tp_lattice *lattice, uint32_t strut, bool broken) {
  const tp_object *object = &lattice->troupe.object;
  lattice->springs.items[strut].broken = broken;
  tp_lattice_link(lattice, strut, !broken && object->bound && object->parameters->enabled);
}

static void recall(tp_object *object, const tp_state *state) {
  tp_lattice *lattice = (tp_lattice *)object;
  uint32_t count = lattice->springs.count;
  for (uint32_t i = 0; i < count; i++) {
    double plastic = state->plastic.count == count ? ((const double *)state->plastic.items)[i] : 0;
    lattice->springs.items[i].plastic = (float)tp_dclamp(plastic, -1e9, 1e9);
    set_broken(lattice, i, false);
  }
  for (uint32_t i = 0; i < state->broken.count; i++)
    if (tp_chosen(&state->broken, i) < count) set_broken(lattice, tp_chosen(&state->broken, i), true);
}

static bool capture(const tp_object *object, tp_arena *arena, tp_state *state) {
  const tp_lattice *lattice = (const tp_lattice *)object;
  uint32_t count = lattice->springs.count, broken_count = 0;
  double *plastic = TP_NEW(arena, double, count);
  int64_t *broken = TP_NEW(arena, int64_t, count);
  if (!plastic || !broken) return false;
  for (uint32_t i = 0; i < count; i++) {
    plastic[i] = lattice->springs.items[i].plastic;
    if (plastic[i] != 0) state->plastic = (tp_list){plastic, count, true};
    if (lattice->springs.items[i].broken) broken[broken_count++] = i;
  }
  state->broken = (tp_list){broken, broken_count, broken_count > 0};
  return true;
}

static void update(tp_object *object, const tp_change *change) {
  tp_lattice *lattice = (tp_lattice *)object;
  const tp_lattice_parameters *parameters = parameters_of(lattice);
  const tp_lattice_model *model = tp_lattice_model_of(lattice);
  lattice->direction = parameters->direction;
  share_mass(lattice);
  tp_troupe_makeup makeup = {&lattice->direction, model->offsets,
                             tp_traits_from(object, &parameters->body, &parameters->direction, parameters->friction),
                             solid_of, mass_of};
  tp_troupe_update(&lattice->troupe, change, &makeup);
  if (change->restart || lattice->springs.count != model->strut_count) {
    lattice->springs.count = model->strut_count;
    memset(lattice->springs.items, 0, model->strut_count * sizeof(tp_strut_spring));
    if (change->restart) recall(object, &parameters->direction.initial_state);
  }
  if (change->effects & (TP_EFFECT_MATERIAL | TP_EFFECT_MASS | TP_EFFECT_MODEL) || change->restart) tune(lattice);
}

static tp_lattice **place_in_list(tp_lattice *lattice) {
  tp_lattice **place = &((tp_lattices *)tp_stage_system(lattice->troupe.object.stage, &tp_lattice_system))->first;
  while (*place && (*place)->troupe.object.serial < lattice->troupe.object.serial) place = &(*place)->next;
  return place;
}

static void bind(tp_object *object) {
  tp_lattice *lattice = (tp_lattice *)object, **place = place_in_list(lattice);
  if (!object->parameters->enabled) return;
  lattice->next = *place;
  *place = lattice;
  for (uint32_t i = 0; i < lattice->springs.count; i++) tp_lattice_link(lattice, i, !lattice->springs.items[i].broken);
}

static void unbind(tp_object *object) {
  tp_lattice *lattice = (tp_lattice *)object, **place = place_in_list(lattice);
  if (*place == lattice) *place = lattice->next;
  for (uint32_t i = 0; i < lattice->springs.count; i++) tp_lattice_link(lattice, i, false);
}

static void release(tp_object *object) {
  tp_lattice *lattice = (tp_lattice *)object;
  tp_troupe_release(object);
  TP_RELEASE(lattice->pinned);
  TP_RELEASE(lattice->masses);
  TP_RELEASE(lattice->weights);
  TP_RELEASE(lattice->springs);
}

static size_t bytes(const tp_object *object) {
  const tp_lattice *lattice = (const tp_lattice *)object;
  return tp_troupe_bytes(object) + TP_BYTES(lattice->pinned) + 2 * TP_BYTES(lattice->masses) +
         TP_BYTES(lattice->springs);
}

static bool geometry(const tp_object *object, tp_geometry_kind kind, tp_geometry *geometry, tp_error *error) {
  const tp_lattice_parameters *parameters = (const tp_lattice_parameters *)object->parameters;
  if (kind == TP_GEOMETRY_COLLISION)
    return tp_geometry_of_one_mesh(geometry, tp_solid_mesh(solid_of(object, 0), error), object->element_count, error);
  tp_mesh *mesh = tp_shape_mesh(&parameters->shape, error);
  tp_mesh *scaled = mesh ? tp_mesh_transformed(mesh, parameters->common.scale, TP_POSE_IDENTITY, error) : NULL;
  tp_mesh_release(mesh);
  return tp_geometry_of_one_mesh(geometry, scaled, object->element_count, error);
}

// The springs come first, since undoing a link wakes its clones.
static void transfer(tp_object *object, tp_archive *archive) {
  tp_lattice *lattice = (tp_lattice *)object;
  for (uint32_t i = 0; i < lattice->springs.count; i++) {
    TP_ARCHIVE_FLOATS(archive, lattice->springs.items[i].plastic);
    bool broken = tp_archive_switch(archive, lattice->springs.items[i].broken);
    if (tp_archive_loads(archive)) set_broken(lattice, i, broken);
  }
  tp_troupe_transfer(object, archive);
}

static const tp_object_operations operations = {
    .size = sizeof(tp_lattice),
    .channels = TP_TROUPE_CHANNELS,
    .build = tp_lattice_build,
    .check = tp_lattice_check,
    .advise = tp_direction_advise,
    .reserve = reserve,
    .update = update,
    .leave = tp_troupe_leave,
    .release = release,
    .bytes = bytes,
    .bind = bind,
    .unbind = unbind,
    .before_step = tp_troupe_before_step,
    .act = tp_troupe_act,
    .arrive = tp_troupe_arrive,
    .after_step = tp_troupe_after_step,
    .struck = tp_troupe_struck,
    .stopped = tp_troupe_stopped,
    .place = tp_troupe_place,
    .push = tp_troupe_push,
    .trigger = tp_troupe_trigger,
    .pull = tp_troupe_pull,
    .body = tp_troupe_body_id,
    .read = tp_troupe_read,
    .geometry = geometry,
    .transfer = transfer,
    .resume = tp_troupe_resume,
    .capture = capture,
    .recall = recall,
};

const tp_object_type tp_lattice_type = {.name = "soft",
                                        .help = "With `clones`, it is made of rigid bodies that are sprung to their "
                                                "neighbours, and has these parameters instead.",
                                        .table = &tp_lattice_table,
                                        .operations = &operations};
