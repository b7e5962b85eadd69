#include "solver/types/chain/chain.h"

#include "solver/core/trigonometry.h"
#include "solver/model/animation.h"
#include "solver/model/track.h"

#include <string.h>

static double mass_of(const tp_object *object, uint32_t link) {
  const tp_chain_parameters *parameters = (const tp_chain_parameters *)object->parameters;
  return link || parameters->start.given ? parameters->link_mass : 0;
}

static void finish(tp_point_set *set, const tp_step_context *step) {
  (void)step;
  tp_chain_object *chain = (tp_chain_object *)tp_point_set_owner(set);
  chain->last_spacing = chain->spacing;
  tp_chain_orient(chain);
}

static void forget_tensions(tp_chain_object *chain) {
  memset(chain->links.items, 0, chain->point_object.set.count * sizeof(tp_chain_link));
  chain->division_seconds = 0;
}

static void stopped(tp_point_set *set, uint32_t link, tp_event_type reason) {
  forget_tensions((tp_chain_object *)tp_point_set_owner(set));
  tp_point_object_stopped(set, link, reason);
  tp_chain_orient((tp_chain_object *)tp_point_set_owner(set));
}

static const tp_point_hooks hooks = {.begin = tp_chain_begin,
                                     .divide = tp_chain_divide,
                                     .project = tp_chain_project,
                                     .relax = tp_chain_relax,
                                     .finish = finish,
                                     .on_impact = tp_point_object_on_impact,
                                     .stopped = stopped};

static bool reserve(tp_object *object, const void *parameters, const tp_model *model) {
  tp_chain_object *chain = (tp_chain_object *)object;
  return tp_point_object_reserve(object, parameters, model) && TP_RESERVE(chain->links, model->element_count) &&
         TP_RESERVE(chain->rotations, model->element_count);
}

static void update(tp_object *object, const tp_change *change) {
  tp_chain_object *chain = (tp_chain_object *)object;
  const tp_chain_parameters *parameters = tp_chain_parameters_of(chain);
  const tp_chain_model *model = tp_chain_model_of(chain);
  tp_point_object_configuration configuration = {.direction = &parameters->direction,
                                                 .hooks = &hooks,
                                                 .homes = model->homes,
                                                 .mass = mass_of,
                                                 .radius = tp_given(parameters->radius) ? parameters->radius
                                                                                        : 0.4 * model->spacing,
                                                 .friction = parameters->friction,
                                                 .layering = &parameters->layering};
  uint32_t spans = object->element_count - 1;
  chain->point_object.set.skin =
      (tp_point_skin){.edges = model->edges, .edge_count = spans, .line_count = spans, .self_collision = true};
  chain->point_object.set.shape = model->homes;
  chain->needs_measuring |= (change->effects & (TP_EFFECT_DIRECTION | TP_EFFECT_MODEL)) != 0;
  if (change->restart || model->spacing != chain->spacing || (change->keyed && (change->effects & TP_EFFECT_MODEL)))
    chain->last_spacing = change->keyed && !change->restart ? chain->spacing : model->spacing;
  chain->spacing = model->spacing;
  if (!change->keyed && (change->restart || (change->effects & ~(uint32_t)TP_EFFECT_LOOK))) chain->unmade = FLT_MAX;
  if (tp_point_object_update(&chain->point_object, change, &configuration)) {
    chain->needs_laying = true;
    chain->phase = chain->wobbled = (tp_dvec3){0};
    forget_tensions(chain);
  }
}

static void release(tp_object *object) {
  tp_point_object_release(object);
  TP_RELEASE(((tp_chain_object *)object)->links);
  TP_RELEASE(((tp_chain_object *)object)->rotations);
}

// The phase is carried from step to step, so that a change of frequency makes no jump.
static tp_dvec3 advance_wobble(tp_chain_object *chain) {
  const struct tp_wobble *wobble = &tp_chain_parameters_of(chain)->wobble;
  tp_dvec3 turns =
      tp_dadd_scaled(chain->phase, wobble->frequency, 1 / chain->point_object.object.scene->settings.step_rate);
  chain->phase = (tp_dvec3){turns.x - floor(turns.x), turns.y - floor(turns.y), turns.z - floor(turns.z)};
  tp_dvec3 angles = tp_dscale(chain->phase, 2 * TP_PI), before = chain->wobbled;
  chain->wobbled = tp_dmul(wobble->amplitude, (tp_dvec3){tp_sin(angles.x), tp_sin(angles.y), tp_sin(angles.z)});
  return tp_dsub(chain->wobbled, before);
}

// It is wound to the length that its keys give as the step ends.
static void wind(tp_chain_object *chain, const tp_step_context *step) {
  const tp_object *object = &chain->point_object.object;
  const tp_binding *keys = tp_animation_binding(object->animation, offsetof(tp_chain_parameters, link_length));
  if (!keys) return;
  double now = tp_chain_parameters_of(chain)->link_length, later;
  tp_track_sample(&keys->track, keys->loops, (double)(object->scene->step + 1) / object->scene->settings.step_rate,
                  &later, NULL);
  chain->spacing = tp_chain_model_of(chain)->spacing * (later / now);
  if (later != now) tp_point_set_wake(&chain->point_object.set, step->world);
}

// Until the simulation has the chain, all of it moves with link 0.
static void before_step(tp_object *object, const tp_step_context *step) {
  tp_chain_object *chain = (tp_chain_object *)object;
  tp_point_object *point_object = &chain->point_object;
  tp_director_before_step(object, step);
  wind(chain, step);
  bool wobbles = tp_dlength(tp_chain_parameters_of(chain)->wobble.amplitude) + tp_dlength(chain->wobbled) > 0;
  if (!wobbles || !object->parameters->enabled || !tp_point_object_is_driven(point_object, 0)) return;
  // A return to the timeline has taken the offset away.
  if (tp_length(point_object->offsets.items[0]) == 0) chain->wobbled = (tp_dvec3){0};
  tp_dvec3 change = advance_wobble(chain);
  tp_vec3 stride = tp_narrow(tp_drotate(tp_timeline_stride(object, object->scene->step).to.rotation, change));
  for (uint32_t i = 0; i < (point_object->set.free ? 1 : point_object->set.count); i++) {
    point_object->offsets.items[i] = tp_add(point_object->offsets.items[i], tp_narrow(change));
    point_object->set.velocities[i] = tp_add_scaled(point_object->set.velocities[i], stride, 1 / step->seconds);
  }
  point_object->set.driven = true;
  tp_point_set_wake(&point_object->set, step->world);
}

static bool after_step(tp_object *object) {
  tp_chain_orient((tp_chain_object *)object);
  return tp_director_after_step(object);
}

static void place(tp_object *object, const tp_placement *placement) {
  tp_point_object_place(object, placement);
  ((tp_chain_object *)object)->unmade = FLT_MAX;
  tp_context_engage(object); // one that was out wobbles again
  tp_chain_orient((tp_chain_object *)object);
}

// The portable layer has no phase. This is the one of a frequency that has never changed.
static void recall(tp_object *object, const tp_state *state) {
  (void)state;
  tp_chain_object *chain = (tp_chain_object *)object;
  double last_time = tp_context_time(object->scene) - 1 / object->scene->settings.step_rate;
  chain->phase = tp_dscale(tp_chain_parameters_of(chain)->wobble.frequency, last_time);
  advance_wobble(chain);
}

static void transfer(tp_object *object, tp_archive *archive) {
  tp_chain_object *chain = (tp_chain_object *)object;
  tp_point_object_transfer(object, archive);
  TP_ARCHIVE_DOUBLES(archive, chain->division_seconds);
  TP_ARCHIVE_DOUBLES(archive, chain->last_spacing);
  TP_ARCHIVE_DOUBLES(archive, chain->unmade);
  TP_ARCHIVE_DOUBLES(archive, chain->phase);
  TP_ARCHIVE_DOUBLES(archive, chain->wobbled);
  for (uint32_t i = 0; i < object->element_count; i++) TP_ARCHIVE_DOUBLES(archive, chain->links.items[i].tension);
  for (uint32_t i = 0; i < 2; i++) TP_ARCHIVE_DOUBLES(archive, chain->attachment_items[i].anchor);
  tp_archive_floats(archive, chain->rotations.items, object->element_count * sizeof(tp_quat));
}

static const tp_object_operations operations = {
    .size = sizeof(tp_chain_object),
    .channels = TP_POINT_OBJECT_CHANNELS | 1 << TP_CHANNEL_ROTATION | 1 << TP_CHANNEL_ANGULAR_VELOCITY,
    TP_POINT_OBJECT_OPERATIONS,
    .build = tp_chain_build,
    .check = tp_chain_check,
    .check_reference = tp_chain_check_reference,
    .reserve = reserve,
    .update = update,
    .leave = tp_point_object_leave,
    .release = release,
    .bind = tp_chain_bind,
    .unbind = tp_chain_unbind,
    .before_step = before_step,
    .after_step = after_step,
    .place = place,
    .trigger = tp_point_object_trigger,
    .read = tp_chain_read,
    .geometry = tp_chain_geometry,
    .recall = recall,
    .transfer = transfer,
    .resume = tp_point_object_resume,
};

const tp_object_type tp_chain_type = {"chain", "Links a set length apart, hung from a point or tied to other objects.",
                                      &tp_chain_table, &operations};
