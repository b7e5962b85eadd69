#include "solver/types/spring_network/spring_network.h"

#include "solver/rigid/pairs.h"

#include <string.h>

#define EACH_ARRAY(X) \
  X(pinned) X(masses) X(weights) X(alignments) X(clones) X(springs) X(flexions) X(ties) X(skin_ties) X(tie_links)

static const tp_solid *solid_of(const tp_object *object, uint32_t element) {
  (void)element;
  return &((const tp_lattice_model *)object->model)->solid;
}

static double mass_of(const tp_object *object, uint32_t element) {
  return ((const tp_lattice *)object)->masses.items[element];
}

static bool reserve(tp_object *object, const void *parameters, const tp_model *model) {
  tp_lattice *lattice = (tp_lattice *)object;
  const tp_lattice_parameters *wanted = parameters;
  const tp_lattice_model *woven = (const tp_lattice_model *)model;
  size_t count = model->element_count, ties = tp_attach_tie_count(&wanted->attach);
  bool reshaped = wanted->rest.form == TP_REST_MESH || wanted->rest.points.given;
  bool sound = tp_stage_system(object->stage, &tp_lattice_system) && tp_troupe_reserve(object, parameters, model) &&
               TP_RESERVE(lattice->pinned, count + wanted->direction.pinned.count) &&
               TP_RESERVE(lattice->masses, count) && TP_RESERVE(lattice->weights, count) &&
               TP_RESERVE(lattice->alignments, reshaped ? count : 0) && TP_RESERVE(lattice->clones, count) &&
               TP_RESERVE(lattice->springs, (size_t)woven->strut_count + 1) &&
               TP_RESERVE(lattice->flexions, (size_t)woven->angle_count + 1) && TP_RESERVE(lattice->ties, ties + 1) &&
               TP_RESERVE(lattice->skin_ties, ties + 1) && TP_RESERVE(lattice->tie_links, ties);
  // The edit may yet be given up, so what points into those arrays must be right as it is.
  lattice->skin_hold.items = lattice->skin_ties.items;
  lattice->direction.pinned.items = lattice->pinned.items;
  return sound;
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

static uint32_t plastic_count(const tp_lattice *lattice) {
  return lattice->springs.count + lattice->flexions.count + 3 * lattice->clones.count;
}

// Those of the springs, then those of the angles, then three for each clone.
static float *plastic_value(const tp_lattice *lattice, uint32_t index) {
  if (index < lattice->springs.count) return &lattice->springs.items[index].plastic;
  index -= lattice->springs.count;
  if (index < lattice->flexions.count) return &lattice->flexions.items[index].plastic;
  index -= lattice->flexions.count;
  return &lattice->clones.items[index / 3].plastic[index % 3];
}

static void recall(tp_object *object, const tp_state *state) {
  tp_lattice *lattice = (tp_lattice *)object;
  for (uint32_t i = 0, count = plastic_count(lattice); i < count; i++) {
    double plastic = state->plastic.count == count ? ((const double *)state->plastic.items)[i] : 0;
    *plastic_value(lattice, i) = (float)tp_dclamp(plastic, -1e9, 1e9);
  }
  for (uint32_t i = 0; i < lattice->springs.count; i++) set_broken(lattice, i, false);
  for (uint32_t i = 0; i < state->broken.count; i++)
    if (tp_chosen(&state->broken, i) < lattice->springs.count) set_broken(lattice, tp_chosen(&state->broken, i), true);
}

static bool capture(const tp_object *object, tp_arena *arena, tp_state *state) {
  const tp_lattice *lattice = (const tp_lattice *)object;
  uint32_t count = plastic_count(lattice), broken_count = 0;
  double *plastic = TP_NEW(arena, double, count);
  int64_t *broken = TP_NEW(arena, int64_t, lattice->springs.count);
  if (!plastic || !broken) return false;
  for (uint32_t i = 0; i < count; i++) {
    plastic[i] = *plastic_value(lattice, i);
    if (plastic[i] != 0) state->plastic = (tp_list){plastic, count, true};
  }
  for (uint32_t i = 0; i < lattice->springs.count; i++)
    if (lattice->springs.items[i].broken) broken[broken_count++] = i;
  state->broken = (tp_list){broken, broken_count, broken_count > 0};
  return true;
}

#define CLEAR(array, wanted) ((array).count = (wanted), memset((array).items, 0, (wanted) * sizeof *(array).items))

static void update(tp_object *object, const tp_change *change) {
  tp_lattice *lattice = (tp_lattice *)object;
  const tp_lattice_parameters *parameters = tp_lattice_parameters_of(lattice);
  const tp_lattice_model *model = tp_lattice_model_of(lattice);
  lattice->direction = parameters->direction;
  tp_lattice_share_mass(lattice);
  tp_troupe_makeup makeup = {&lattice->direction, model->offsets,
                             tp_traits_from(object, &parameters->body, &parameters->direction, parameters->friction),
                             solid_of, mass_of};
  makeup.traits.passes_through_itself = !parameters->self_collision;
  tp_troupe_update(&lattice->troupe, change, &makeup);
  bool rewoven = change->restart || lattice->clones.count != object->element_count ||
                 lattice->springs.count != model->strut_count || lattice->flexions.count != model->angle_count;
  if (rewoven) {
    CLEAR(lattice->clones, object->element_count);
    CLEAR(lattice->springs, model->strut_count);
    CLEAR(lattice->flexions, model->angle_count);
  }
  if (change->restart) recall(object, &parameters->direction.initial_state);
  if (change->restart || (change->effects & TP_EFFECT_ATTACH)) lattice->anchored = false;
  if (rewoven || change->effects & (TP_EFFECT_MATERIAL | TP_EFFECT_MASS | TP_EFFECT_MODEL)) tp_lattice_tune(lattice);
}

static tp_lattice **place_in_list(tp_lattice *lattice) {
  tp_lattice **place = &((tp_lattices *)tp_stage_system(lattice->troupe.object.stage, &tp_lattice_system))->first;
  while (*place && (*place)->troupe.object.serial < lattice->troupe.object.serial) place = &(*place)->next;
  return place;
}

static void bind(tp_object *object) {
  tp_lattice *lattice = (tp_lattice *)object, **place = place_in_list(lattice);
  tp_lattice_bind_ties(lattice);
  if (!object->parameters->enabled) return;
  lattice->next = *place;
  *place = lattice;
  for (uint32_t i = 0; i < lattice->springs.count; i++) tp_lattice_link(lattice, i, !lattice->springs.items[i].broken);
}

static void unbind(tp_object *object) {
  tp_lattice *lattice = (tp_lattice *)object, **place = place_in_list(lattice);
  if (*place == lattice) *place = lattice->next;
  tp_lattice_unbind_ties(lattice);
  for (uint32_t i = 0; i < lattice->springs.count; i++) tp_lattice_link(lattice, i, false);
}

static void release(tp_object *object) {
  tp_lattice *lattice = (tp_lattice *)object;
  tp_troupe_release(object);
#define RELEASE(name) TP_RELEASE(lattice->name);
  EACH_ARRAY(RELEASE)
}

static size_t bytes(const tp_object *object) {
  const tp_lattice *lattice = (const tp_lattice *)object;
  size_t sum = tp_troupe_bytes(object);
#define ADD(name) sum += TP_BYTES(lattice->name);
  EACH_ARRAY(ADD)
  return sum;
}

// The springs come first, since undoing a link wakes its clones.
static void transfer(tp_object *object, tp_archive *archive) {
  tp_lattice *lattice = (tp_lattice *)object;
  for (uint32_t i = 0; i < lattice->springs.count; i++) {
    bool broken = tp_archive_switch(archive, lattice->springs.items[i].broken);
    if (tp_archive_loads(archive)) set_broken(lattice, i, broken);
  }
  for (uint32_t i = 0, count = plastic_count(lattice); i < count; i++)
    TP_ARCHIVE_FLOATS(archive, *plastic_value(lattice, i));
  tp_lattice_transfer_ties(lattice, archive);
  tp_troupe_transfer(object, archive);
}

static const tp_object_operations operations = {
    .size = sizeof(tp_lattice),
    .channels = TP_TROUPE_CHANNELS,
    .build = tp_lattice_build,
    .check = tp_lattice_check,
    .check_reference = tp_soft_check_target,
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
    .measure = tp_lattice_measure,
    .geometry = tp_lattice_geometry,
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
