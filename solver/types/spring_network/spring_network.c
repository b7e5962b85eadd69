#include "solver/types/spring_network/spring_network.h"

#include "solver/points/constraints/spring_gains.h"

#define EACH_ARRAY(X) \
  X(pinned) X(masses) X(weights) X(alignments) X(torn) X(attachments) X(skin_attachments) X(attachment_links)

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
      TP_RESERVE(network->alignments, reshaped ? count : 0) &&
      TP_RESERVE(network->torn, (size_t)woven->spring_count + 1) &&
      tp_network_reserve(&network->core, &woven->layout, &woven->rotation_layout, model->element_count) &&
      TP_RESERVE(network->attachments, attachments + 1) && TP_RESERVE(network->skin_attachments, attachments + 1) &&
      TP_RESERVE(network->attachment_links, attachments);
  // The edit may yet be given up, so what points into those arrays must be right as it is.
  network->skin_attachment_list.items = network->skin_attachments.items;
  network->direction.pinned.elements.items = network->pinned.items;
  return sound;
}

static bool same_springs(const tp_spring_layout *a, const tp_spring_layout *b) {
  return a == b || (a->spring_count == b->spring_count &&
                    memcmp(a->springs, b->springs, a->spring_count * sizeof(tp_spring)) == 0);
}

static void take_model(tp_spring_network *network) {
  const tp_spring_network_model *model = tp_spring_network_model_of(network);
  tp_network *core = &network->core;
  core->properties = &network->body_group.properties;
  core->springs.layout = &model->layout;
  core->rotations.layout = &model->rotation_layout;
  if (model->skin)
    core->set.skin =
        (tp_point_skin){.triangles = model->skin->mesh->triangles, .triangle_count = model->skin->mesh->triangle_count};
  for (uint32_t i = 0; i < model->base.element_count; i++) {
    core->nodes.items[i].body = network->body_group.elements.items[i].body;
    if (i >= core->set.count) core->nodes.items[i].partner = TP_NONE;
  }
  core->set.count = model->base.element_count;
}

static void advise_of_seams(const tp_object *object, const tp_soft_model *skin) {
  if (!skin || skin->point_count == object->element_count || !object->scene->advice) return;
  tp_warn(
      object->scene->advice,
      "object \"%s\": clones.mesh: %u of its points coincide with others. Each gets its own clone, so the body comes "
      "apart there; leave out \"weld\" to hold it together",
      object->parameters->name, object->element_count - skin->point_count);
}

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
  configuration.properties.interlock = tp_spring_network_interlock;
  configuration.properties.spring_substep = FLT_MAX;
  tp_body_group_update(&network->body_group, change, &configuration);
  bool rewoven = change->restart || network->core.set.count != object->element_count ||
                 !same_springs(network->core.springs.layout, &model->layout) ||
                 !same_springs(network->core.rotations.layout, &model->rotation_layout);
  take_model(network);
  if (change->effects & TP_EFFECT_MODEL) advise_of_seams(object, model->skin);
  if (change->restart || (change->effects & TP_EFFECT_ATTACH)) network->anchored = false;
  if (rewoven)
    tp_spring_network_recall(object, change->restart ? &parameters->direction.initial_state : &(tp_state){0});
  else if (change->effects & (TP_EFFECT_MATERIAL | TP_EFFECT_MASS | TP_EFFECT_MODEL | TP_EFFECT_DIRECTION))
    tp_spring_network_tune(network);
  if (change->restart && !parameters->direction.initial_state.position.given) tp_spring_network_start_easing(network);
  tp_spring_network_scale_inertia(network);
}

static tp_spring_network **place_in_list(tp_spring_network *network) {
  tp_spring_networks *all = tp_context_system(network->body_group.object.scene, &tp_spring_network_system);
  tp_spring_network **place = &all->first_attached;
  while (*place && (*place)->body_group.object.serial > network->body_group.object.serial)
    place = &(*place)->next_attached;
  return place;
}

static void bind(tp_object *object) {
  tp_spring_network *network = (tp_spring_network *)object;
  tp_spring_network_bind_attachments(network);
  if (!object->parameters->enabled) return;
  tp_network_link(&network->core, &object->scene->world);
  if (!network->attachments.count) return;
  tp_spring_network **place = place_in_list(network);
  network->next_attached = *place;
  *place = network;
}

static void unbind(tp_object *object) {
  tp_spring_network *network = (tp_spring_network *)object;
  tp_spring_network **place = network->attachments.count ? place_in_list(network) : NULL;
  if (place && *place == network) *place = network->next_attached;
  tp_spring_network_unbind_attachments(network);
  tp_network_unlink(&network->core, &object->scene->world);
}

// A clone that is released within a step joins the island of the others at once.
static void on_impact(tp_object *object, const tp_impact *impact) {
  tp_body_group_on_impact(object, impact);
  tp_network_link(&((tp_spring_network *)object)->core, &object->scene->world);
}

static void place(tp_object *object, const tp_placement *placement) {
  tp_body_group_place(object, placement);
  tp_springs_forget_strains(&((tp_spring_network *)object)->core.springs);
}

static void stopped(tp_object *object, uint32_t element) {
  tp_springs_forget_strains(&((tp_spring_network *)object)->core.springs);
  tp_body_group_stopped(object, element);
}

static void release(tp_object *object) {
  tp_spring_network *network = (tp_spring_network *)object;
  tp_body_group_release(object);
  tp_network_free(&network->core);
#define RELEASE(name) TP_RELEASE(network->name);
  EACH_ARRAY(RELEASE)
}

// The links come first, since changing one wakes its clones. The springs go by the kinds that the clones then have.
static void transfer(tp_object *object, tp_archive *archive) {
  tp_spring_network *network = (tp_spring_network *)object;
  tp_network_transfer_links(&network->core, &object->scene->world, archive);
  tp_spring_network_transfer_attachments(network, archive);
  tp_body_group_transfer(object, archive);
  tp_spring_network_transfer_damage(network, archive);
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
    .bind = bind,
    .unbind = unbind,
    .before_step = tp_director_before_step,
    .steer = tp_director_steer,
    .arrive = tp_director_arrive,
    .after_step = tp_director_after_step,
    .on_impact = on_impact,
    .stopped = stopped,
    .place = place,
    .push = tp_body_group_push,
    .trigger = tp_body_group_trigger,
    .pull = tp_body_group_pull,
    .body = tp_body_group_body_id,
    .read = tp_body_group_read,
    .measure = tp_spring_network_measure,
    .geometry = tp_spring_network_geometry,
    .transfer = transfer,
    .resume = tp_body_group_resume,
    .capture = tp_spring_network_capture,
    .recall = tp_spring_network_recall,
};

const tp_object_type tp_spring_network_type = {.name = "soft",
                                               .help =
                                                   "With `clones`, it is made of rigid bodies that are sprung to their "
                                                   "neighbours, and has these parameters instead.",
                                               .table = &tp_spring_network_table,
                                               .operations = &operations};
