#include "solver/types/spring_network/spring_network.h"

#include "solver/rigid/pairs.h"

#include <string.h>

#define EACH_ARRAY(X) \
  X(pinned) \
  X(masses) \
  X(weights) X(alignments) X(clones) X(springs) X(flexions) X(attachments) X(skin_attachments) X(attachment_links)

static const tp_solid *solid_of(const tp_object *object, uint32_t element) {
  (void)element;
  return &((const tp_spring_network_model *)object->model)->solid;
}

static double mass_of(const tp_object *object, uint32_t element) {
  return ((const tp_spring_network *)object)->masses.items[element];
}

static bool reserve(tp_object *object, const void *parameters, const tp_model *model) {
  tp_spring_network *network = (tp_spring_network *)object;
  const tp_spring_network_parameters *wanted = parameters;
  const tp_spring_network_model *woven = (const tp_spring_network_model *)model;
  size_t count = model->element_count, attachments = tp_attachment_count(&wanted->attach);
  bool reshaped = wanted->rest.form == TP_REST_MESH || wanted->rest.points.given;
  bool sound =
      tp_context_system(object->scene, &tp_spring_network_system) && tp_body_group_reserve(object, parameters, model) &&
      TP_RESERVE(network->pinned, count + wanted->direction.pinned.elements.count) &&
      TP_RESERVE(network->masses, count) && TP_RESERVE(network->weights, count) &&
      TP_RESERVE(network->alignments, reshaped ? count : 0) && TP_RESERVE(network->clones, count) &&
      TP_RESERVE(network->springs, (size_t)woven->spring_count + 1) &&
      TP_RESERVE(network->flexions, (size_t)woven->angle_count + 1) &&
      TP_RESERVE(network->attachments, attachments + 1) && TP_RESERVE(network->skin_attachments, attachments + 1) &&
      TP_RESERVE(network->attachment_links, attachments);
  // The edit may yet be given up, so what points into those arrays must be right as it is.
  network->skin_attachment_list.items = network->skin_attachments.items;
  network->direction.pinned.elements.items = network->pinned.items;
  return sound;
}

void tp_spring_network_link(tp_spring_network *network, uint32_t spring, bool linked) {
  tp_world *world = tp_body_group_world(&network->body_group);
  const uint32_t *ends = tp_spring_network_model_of(network)->spring_ends[spring].ends;
  const tp_group_element *elements = network->body_group.elements.items;
  if (network->springs.items[spring].linked == linked) return;
  if (linked && !tp_pairs_reserve(world, 1)) {
    world->out_of_memory = true;
    return;
  }
  (linked ? tp_pair_link : tp_pair_unlink)(world, elements[ends[0]].body, elements[ends[1]].body, true);
  network->springs.items[spring].linked = linked;
}

static void set_broken(tp_spring_network *network, uint32_t spring, bool broken) {
  const tp_object *object = &network->body_group.object;
  network->springs.items[spring].broken = broken;
  tp_spring_network_link(network, spring, !broken && object->bound && object->parameters->enabled);
}

static uint32_t plastic_count(const tp_spring_network *network) {
  return network->springs.count + network->flexions.count + 3 * network->clones.count;
}

// Those of the springs, then those of the angles, then three for each clone.
static float *plastic_value(const tp_spring_network *network, uint32_t index) {
  if (index < network->springs.count) return &network->springs.items[index].plastic;
  index -= network->springs.count;
  if (index < network->flexions.count) return &network->flexions.items[index].plastic;
  index -= network->flexions.count;
  return &network->clones.items[index / 3].plastic[index % 3];
}

static void recall(tp_object *object, const tp_state *state) {
  tp_spring_network *network = (tp_spring_network *)object;
  for (uint32_t i = 0, count = plastic_count(network); i < count; i++) {
    double plastic = state->dents.count == count ? ((const double *)state->dents.items)[i] : 0;
    *plastic_value(network, i) = (float)tp_dclamp(plastic, -1e9, 1e9);
  }
  for (uint32_t i = 0; i < network->springs.count; i++) set_broken(network, i, false);
  for (uint32_t i = 0; i < state->broken.count; i++)
    if (tp_chosen(&state->broken, i) < network->springs.count) set_broken(network, tp_chosen(&state->broken, i), true);
}

static bool capture(const tp_object *object, tp_arena *arena, tp_state *state) {
  const tp_spring_network *network = (const tp_spring_network *)object;
  uint32_t count = plastic_count(network), broken_count = 0;
  double *plastic = TP_NEW(arena, double, count);
  int64_t *broken = TP_NEW(arena, int64_t, network->springs.count);
  if (!plastic || !broken) return false;
  for (uint32_t i = 0; i < count; i++) {
    plastic[i] = *plastic_value(network, i);
    if (plastic[i] != 0) state->dents = (tp_list){plastic, count, true};
  }
  for (uint32_t i = 0; i < network->springs.count; i++)
    if (network->springs.items[i].broken) broken[broken_count++] = i;
  state->broken = (tp_list){broken, broken_count, broken_count > 0};
  return true;
}

#define CLEAR(array, wanted) ((array).count = (wanted), memset((array).items, 0, (wanted) * sizeof *(array).items))

static void update(tp_object *object, const tp_change *change) {
  tp_spring_network *network = (tp_spring_network *)object;
  const tp_spring_network_parameters *parameters = tp_spring_network_parameters_of(network);
  const tp_spring_network_model *model = tp_spring_network_model_of(network);
  network->direction = parameters->direction;
  tp_spring_network_share_mass(network);
  tp_body_group_configuration configuration = {
      &network->direction, model->offsets,
      tp_properties_from(object, &parameters->body, &parameters->direction, parameters->friction), solid_of,
      .mass = mass_of};
  configuration.one_body = true;
  configuration.properties.passes_through_itself = !parameters->self_collision;
  tp_body_group_update(&network->body_group, change, &configuration);
  bool rewoven = change->restart || network->clones.count != object->element_count ||
                 network->springs.count != model->spring_count || network->flexions.count != model->angle_count;
  if (rewoven) {
    CLEAR(network->clones, object->element_count);
    CLEAR(network->springs, model->spring_count);
    CLEAR(network->flexions, model->angle_count);
  }
  if (change->restart) recall(object, &parameters->direction.initial_state);
  if (change->restart || (change->effects & TP_EFFECT_ATTACH)) network->anchored = false;
  if (rewoven || change->effects & (TP_EFFECT_MATERIAL | TP_EFFECT_MASS | TP_EFFECT_MODEL))
    tp_spring_network_tune(network);
}

static tp_spring_network **place_in_list(tp_spring_network *network) {
  tp_spring_network **place =
      &((tp_spring_networks *)tp_context_system(network->body_group.object.scene, &tp_spring_network_system))->first;
  while (*place && (*place)->body_group.object.serial < network->body_group.object.serial) place = &(*place)->next;
  return place;
}

static void bind(tp_object *object) {
  tp_spring_network *network = (tp_spring_network *)object, **place = place_in_list(network);
  tp_spring_network_bind_attachments(network);
  if (!object->parameters->enabled) return;
  network->next = *place;
  *place = network;
  for (uint32_t i = 0; i < network->springs.count; i++)
    tp_spring_network_link(network, i, !network->springs.items[i].broken);
}

static void unbind(tp_object *object) {
  tp_spring_network *network = (tp_spring_network *)object, **place = place_in_list(network);
  if (*place == network) *place = network->next;
  tp_spring_network_unbind_attachments(network);
  for (uint32_t i = 0; i < network->springs.count; i++) tp_spring_network_link(network, i, false);
}

static void release(tp_object *object) {
  tp_spring_network *network = (tp_spring_network *)object;
  tp_body_group_release(object);
#define RELEASE(name) TP_RELEASE(network->name);
  EACH_ARRAY(RELEASE)
}

static size_t bytes(const tp_object *object) {
  const tp_spring_network *network = (const tp_spring_network *)object;
  size_t sum = tp_body_group_bytes(object);
#define ADD(name) sum += TP_BYTES(network->name);
  EACH_ARRAY(ADD)
  return sum;
}

// The springs come first, since undoing a link wakes its clones.
static void transfer(tp_object *object, tp_archive *archive) {
  tp_spring_network *network = (tp_spring_network *)object;
  for (uint32_t i = 0; i < network->springs.count; i++) {
    bool broken = tp_archive_switch(archive, network->springs.items[i].broken);
    if (tp_archive_loads(archive)) set_broken(network, i, broken);
  }
  for (uint32_t i = 0, count = plastic_count(network); i < count; i++)
    TP_ARCHIVE_FLOATS(archive, *plastic_value(network, i));
  tp_spring_network_transfer_attachments(network, archive);
  tp_body_group_transfer(object, archive);
}

static const tp_object_operations operations = {
    .size = sizeof(tp_spring_network),
    .channels = TP_BODY_GROUP_CHANNELS,
    .build = tp_spring_network_build,
    .check = tp_spring_network_check,
    .check_reference = tp_soft_check_target,
    .advise = tp_direction_advise,
    .reserve = reserve,
    .update = update,
    .leave = tp_body_group_leave,
    .release = release,
    .bytes = bytes,
    .bind = bind,
    .unbind = unbind,
    .before_step = tp_director_before_step,
    .steer = tp_director_steer,
    .arrive = tp_director_arrive,
    .after_step = tp_director_after_step,
    .on_impact = tp_body_group_on_impact,
    .stopped = tp_body_group_stopped,
    .place = tp_body_group_place,
    .push = tp_body_group_push,
    .trigger = tp_body_group_trigger,
    .pull = tp_body_group_pull,
    .body = tp_body_group_body_id,
    .read = tp_body_group_read,
    .measure = tp_spring_network_measure,
    .geometry = tp_spring_network_geometry,
    .transfer = transfer,
    .resume = tp_body_group_resume,
    .capture = capture,
    .recall = recall,
};

const tp_object_type tp_spring_network_type = {.name = "soft",
                                               .help =
                                                   "With `clones`, it is made of rigid bodies that are sprung to their "
                                                   "neighbours, and has these parameters instead.",
                                               .table = &tp_spring_network_table,
                                               .operations = &operations};
