#include "solver/types/soft/soft.h"

#include "solver/points/constraints/spring_gains.h"
#include "solver/types/soft/defaults.h"

#include <string.h>

#define EACH_ARRAY(X) \
  X(long_range.points) \
  X(impulses) \
  X(moves) \
  X(parts.points) \
  X(parts.ends) \
  X(pressure.gradients) X(masses) X(weights) X(triangles) X(edges) X(dropped) X(torn) X(attachment_room)

static bool reserve(tp_object *object, const void *parameters, const tp_model *base) {
  tp_soft *soft = (tp_soft *)object;
  const tp_soft_model *model = (const tp_soft_model *)base;
  uint32_t count = base->element_count;
  size_t parted = count > model->grid.node_count ? count : model->grid.node_count;
  bool bound = soft->attachments.items != NULL;
  bool sound =
      tp_point_object_reserve(object, parameters, base) && tp_springs_reserve(&soft->springs, &model->layout, count) &&
      TP_RESERVE(soft->long_range.points, count) && TP_RESERVE(soft->impulses, count + 1) &&
      TP_RESERVE(soft->moves, count + 1) && TP_RESERVE(soft->parts.points, parted) &&
      TP_RESERVE(soft->parts.ends, 2 * parted) && TP_RESERVE(soft->matching.points, count) &&
      TP_RESERVE(soft->matching.further_rotations, model->components.further_count) &&
      TP_RESERVE(soft->pressure.gradients, count) && TP_RESERVE(soft->masses, count) &&
      TP_RESERVE(soft->weights, count) &&
      TP_RESERVE(soft->triangles, 3 * ((size_t)model->mesh->triangle_count + model->enclosure_count)) &&
      TP_RESERVE(soft->edges, 2 * ((size_t)model->edge_count + model->crease_count)) &&
      TP_RESERVE(soft->dropped, model->mesh->data.face_count) && TP_RESERVE(soft->torn, model->layout.spring_count) &&
      TP_RESERVE(soft->attachment_room, tp_soft_attachment_count(parameters));
  sound = sound && (!model->grid.node_count || tp_carrying_reserve(&soft->carrying, &model->grid, count));
  // The edit may yet be given up, so what points into those arrays must be right as it is.
  if (bound) soft->attachments.items = soft->attachment_room.items;
  soft->point_object.set.impulses = soft->impulses.items;
  if (soft->impulses.items) memset(soft->impulses.items, 0, TP_BYTES(soft->impulses));
  soft->point_object.set.skin.triangles = soft->triangles.items;
  soft->point_object.set.skin.edges = soft->edges.items;
  return sound;
}

static double mass_of(const tp_object *object, uint32_t point) {
  return ((const tp_soft *)object)->masses.items[point];
}

static bool same_springs(const tp_spring_layout *a, const tp_spring_layout *b) {
  return a == b || (a->spring_count == b->spring_count &&
                    memcmp(a->springs, b->springs, a->spring_count * sizeof(tp_spring)) == 0);
}

// As when a mesh of right triangles becomes a fabric.
static bool same_lengths(const tp_soft *soft, const tp_soft_model *model) {
  uint32_t count = model->mesh_length_count;
  return count && count == soft->mesh_length_count &&
         memcmp(soft->springs.layout->springs, model->layout.springs, count * sizeof(tp_spring)) == 0;
}

static void update(tp_object *object, const tp_change *change) {
  tp_soft *soft = (tp_soft *)object;
  const tp_soft_parameters *parameters = tp_soft_parameters_of(soft);
  const tp_soft_model *model = tp_soft_model_of(soft);
  if (change->effects & (TP_EFFECT_MASS | TP_EFFECT_MODEL)) tp_soft_share_mass(soft);
  soft->point_object.set.carried = tp_soft_substance_of(soft)->type == TP_SUBSTANCE_SOLID;
  const tp_point_hooks *hooks = soft->point_object.set.carried ? &tp_soft_solid_hooks : &tp_soft_hooks;
  tp_point_object_configuration configuration = {&parameters->direction, hooks,   model->mesh->data.points,
                                                 model->mesh->welded,    mass_of, tp_soft_thickness(soft) / 2,
                                                 parameters->friction,   false,   &parameters->layering};
  bool fresh = tp_point_object_update(&soft->point_object, change, &configuration);
  bool rewoven = fresh || !same_springs(soft->springs.layout, &model->layout);
  bool rebent = rewoven && !fresh && same_lengths(soft, model);
  soft->mesh_length_count = model->mesh_length_count;
  if (!rebent) soft->springs.layout = &model->layout;
  const tp_soft_parameters *before = change->before;
  if (before && before->render_mesh.mesh != parameters->render_mesh.mesh) tp_context_mark_shaped(object);
  if (fresh || (change->effects & TP_EFFECT_MODEL)) soft->carrying.placed = false;
  soft->point_object.set.released =
      !fresh && (soft->point_object.set.released ||
                 (object->scene->step && (change->effects & (TP_EFFECT_ATTACH | TP_EFFECT_DIRECTION))));
  if (rewoven) soft->implicit.ordered = false;
  if (fresh || (change->effects & TP_EFFECT_ATTACH)) soft->anchored = false;
  if (rebent)
    tp_soft_take_new_bends(soft);
  else if (rewoven)
    tp_soft_recall(object, fresh ? &parameters->direction.initial_state : &(tp_state){0});
  else if (change->effects & (TP_EFFECT_MATERIAL | TP_EFFECT_MASS | TP_EFFECT_MODEL | TP_EFFECT_DIRECTION))
    tp_soft_tune(soft);
  if (fresh && !parameters->direction.initial_state.position.given) tp_soft_start_easing(soft);
}

static void release(tp_object *object) {
  tp_soft *soft = (tp_soft *)object;
  tp_point_object_release(object);
  tp_springs_free(&soft->springs);
  tp_matching_free(&soft->matching);
  tp_implicit_free(&soft->implicit);
  tp_columns_free(&soft->columns);
  tp_carrying_free(&soft->carrying);
#define RELEASE(name) TP_RELEASE(soft->name);
  EACH_ARRAY(RELEASE)
}

static double volume_of(const tp_point_set *set) {
  double volume = 0;
  for (size_t i = 0; set->skin.closed && i < 3 * (size_t)set->skin.triangle_count; i += 3) {
    tp_dvec3 corners[3];
    for (int j = 0; j < 3; j++) corners[j] = tp_dsub(set->positions[set->skin.triangles[i + j]], set->positions[0]);
    volume += tp_ddot(corners[0], tp_dcross(corners[1], corners[2])) / 6;
  }
  return volume;
}

static bool measure(const tp_object *object, tp_arena *arena, tp_measures *measures) {
  const tp_soft *soft = (const tp_soft *)object;
  double *mass = tp_measures_add(measures, arena, (tp_measure){"mass", TP_KIND_REAL, 0, true, 1, NULL});
  double *volume = tp_measures_add(measures, arena, (tp_measure){"volume", TP_KIND_REAL, 0, true, 1, NULL});
  double *springs = tp_measures_add(measures, arena, (tp_measure){"springs", TP_KIND_INTEGER, 0, false, 1, NULL});
  if (!mass || !volume || !springs) return false;
  *mass = soft->mass;
  *volume = volume_of(&soft->point_object.set) * copysign(1, soft->pressure.rest_volume) + 0.0;
  for (uint32_t i = 0; i < soft->springs.layout->spring_count; i++)
    *springs += TP_SPRING(&soft->springs, i, stiffness) > 0;
  return true;
}

static void read_channel(const tp_object *object, tp_channel channel, uint32_t first, uint32_t count, double *values) {
  tp_point_object_read(object, channel, first, count, values);
  double share = channel == TP_CHANNEL_ENERGY ? tp_soft_energy_share((const tp_soft *)object) : 1;
  for (uint32_t i = 0; share != 1 && i < count; i++) values[i] = tp_dmin(values[i] * share, FLT_MAX);
}

static void place(tp_object *object, const tp_placement *placement) {
  tp_point_object_place(object, placement);
  tp_springs_forget_strains(&((tp_soft *)object)->springs);
}

static void transfer(tp_object *object, tp_archive *archive) {
  tp_point_object_transfer(object, archive);
  tp_soft_transfer_damage((tp_soft *)object, archive);
  if (((tp_soft *)object)->point_object.set.carried)
    tp_carrying_transfer(&((tp_soft *)object)->carrying, object->element_count, archive);
  tp_soft_transfer_attachments((tp_soft *)object, archive);
}

static const tp_object_operations operations = {
    TP_POINT_OBJECT_OPERATIONS,
    .size = sizeof(tp_soft),
    .channels = TP_POINT_OBJECT_CHANNELS,
    .build = tp_soft_build,
    .check = tp_soft_check,
    .check_reference = tp_soft_check_target,
    .reserve = reserve,
    .update = update,
    .leave = tp_point_object_leave,
    .release = release,
    .bind = tp_soft_bind,
    .unbind = tp_soft_unbind,
    .before_step = tp_director_before_step,
    .after_step = tp_director_after_step,
    .place = place,
    .trigger = tp_point_object_trigger,
    .read = read_channel,
    .measure = measure,
    .geometry = tp_soft_geometry,
    .transfer = transfer,
    .resume = tp_point_object_resume,
    .capture = tp_soft_capture,
    .recall = tp_soft_recall,
};

const tp_object_type tp_soft_type = {"soft", "A mesh that deforms: cloth, jelly, rope or a balloon.", &tp_soft_table,
                                     &operations};
