// From a spring network's parameters to the values that its springs work with.
#include "solver/points/constraints/spring_gains.h"
#include "solver/points/constraints/spring_state.h"
#include "solver/types/soft/defaults.h"
#include "solver/types/spring_network/spring_network.h"

// Stiffnesses that are left out. A structural one is this many times the weight that its spring bears where the body
// hangs, over its length. The others are shares of that; against turning, times the square of the spring's length.
static const double usual_stretching = 100, usual_shearing = 1.0 / 3, usual_turning = 0.01;
// That of the conserved shape, in g over the size.
static const double usual_conserving = 600;

void tp_spring_network_share_mass(tp_spring_network *network) {
  const tp_spring_network_parameters *parameters = tp_spring_network_parameters_of(network);
  uint32_t count = network->body_group.object.element_count, pinned = 0;
  double *masses = network->masses.items, total = 0;
  tp_map_weigh(&parameters->mass_map, tp_spring_network_model_of(network)->mesh, masses);
  for (; pinned < parameters->direction.pinned.elements.count; pinned++)
    network->pinned.items[pinned] = tp_chosen(&parameters->direction.pinned.elements, pinned);
  for (uint32_t i = 0; i < count; i++) total += tp_dmax(masses[i], 0);
  for (uint32_t i = 0; i < count; i++) {
    if (masses[i] <= 0) network->pinned.items[pinned++] = i;
    masses[i] = parameters->mass * (masses[i] > 0 ? tp_dmax(masses[i] / total, 1e-9) : 1.0 / count);
  }
  network->direction.pinned.elements = (tp_list){network->pinned.items, pinned, true};
}

static const tp_dvec3 *rest_points(const tp_spring_network *network) {
  const struct tp_rest *rest = &tp_spring_network_parameters_of(network)->rest;
  return rest->form == TP_REST_MESH ? rest->mesh.mesh->data.points : rest->points.items;
}

// Without `points`, as the clones were laid out.
static void measure_shape(tp_spring_network *network, const tp_dvec3 *points) {
  const tp_spring_network_model *model = tp_spring_network_model_of(network);
  tp_network_node *nodes = network->core.nodes.items;
  const uint32_t *firsts =
      tp_spring_network_parameters_of(network)->rest.form == TP_REST_MESH ? model->first_points : NULL;
  for (uint32_t i = 0; i < model->base.element_count; i++) {
    nodes[i].rest = model->offsets[i];
    if (points)
      nodes[i].rest.position = tp_dmul(points[firsts ? firsts[i] : i], network->body_group.object.parameters->scale);
  }
  if (points) tp_network_turn_to_rest(&network->core, model->offsets, network->alignments.items);
  for (uint32_t i = 0; i < model->base.element_count; i++)
    nodes[i].rest.position = tp_pose_point(nodes[i].rest, model->solid.center);
  tp_network_measure_rest(&network->core);
}

// Runs over a range, with the clones weighed by a mapped parameter's map.
#define EACH_WEIGHED(mapped, first, end) \
  tp_map_weigh(&(mapped).map, tp_spring_network_model_of(network)->mesh, network->weights.items); \
  for (uint32_t i = (first); i < (end); i++)

static double spring_weight(const tp_spring_network *network, uint32_t index) {
  const tp_spring *spring = &network->core.springs.layout->springs[index];
  double sum = 0;
  for (uint32_t i = 0; i < spring->kind + 2u; i++) sum += network->weights.items[spring->points[i]];
  return sum / (spring->kind + 2);
}

static bool is_broken(const tp_spring_network *network, uint32_t index) {
  return TP_SPRING(&network->core.springs, index, broken) != 0;
}

static bool holds(const tp_spring_network *network, uint32_t index) {
  const tp_spring_network_model *model = tp_spring_network_model_of(network);
  const tp_spring *spring = &model->layout.springs[index];
  for (uint32_t i = 0; i < spring->kind + 2u; i++)
    if (network->core.set.flags[spring->points[i]] & TP_POINT_ABSENT) return false;
  if (index < model->spring_count) return !is_broken(network, index);
  const uint32_t *bases = model->angles[index - model->spring_count].spring_ends;
  for (int i = 0; i < 5; i++)
    if (bases[i] != TP_NONE && is_broken(network, bases[i])) return false;
  return true;
}

static const tp_elasticity *part_of(const tp_spring_network *network, uint32_t index) {
  const tp_spring_network_parameters *parameters = tp_spring_network_parameters_of(network);
  const tp_spring_network_model *model = tp_spring_network_model_of(network);
  if (index >= model->spring_count) return &parameters->flexion;
  return model->spring_ends[index].diagonal ? &parameters->shear : &parameters->structural;
}

static double usual_stiffness(const tp_spring_network *network) {
  const tp_network *core = &network->core;
  double across = core->set.count * (double)core->spacing / core->size;
  if (tp_spring_network_model_of(network)->dimensions == 1 || across < 1) across = 1;
  return usual_stretching * tp_spring_network_parameters_of(network)->mass * TP_NETWORK_GRAVITY /
         (across * core->spacing);
}

static void tune_part(tp_spring_network *network, const tp_elasticity *part, double usual) {
  tp_springs *springs = &network->core.springs;
  uint32_t count = springs->layout->spring_count;
  EACH_WEIGHED(part->stiffness, 0, count) {
    if (part_of(network, i) != part) continue;
    TP_SPRING(springs, i, stiffness) = tp_mapped_value(&part->stiffness, spring_weight(network, i), usual);
  }
  EACH_WEIGHED(part->damping, 0, count) {
    if (part_of(network, i) != part) continue;
    TP_SPRING(springs, i, damping) = tp_mapped_value(&part->damping, spring_weight(network, i), 0);
  }
}

static void tune_limits(tp_spring_network *network) {
  const tp_spring_network_parameters *parameters = tp_spring_network_parameters_of(network);
  tp_springs *springs = &network->core.springs;
  uint32_t lengths = tp_spring_network_model_of(network)->spring_count;
  // Diagonals yield with the edges, or they would undo every dent.
  EACH_WEIGHED(parameters->structural.elastic_limit, 0, lengths) {
    TP_SPRING(springs, i, give) = tp_mapped_limit(&parameters->structural.elastic_limit, spring_weight(network, i), 0);
  }
  EACH_WEIGHED(parameters->tear_length, 0, lengths) {
    float factor = tp_mapped_limit(&parameters->tear_length, spring_weight(network, i), 1);
    TP_SPRING(springs, i, tear) = factor < FLT_MAX ? factor * TP_SPRING(springs, i, natural) : FLT_MAX;
  }
  EACH_WEIGHED(parameters->flexion.elastic_limit, lengths, springs->layout->spring_count) {
    TP_SPRING(springs, i, give) = tp_mapped_limit(&parameters->flexion.elastic_limit, spring_weight(network, i), 0);
    TP_SPRING(springs, i, tear) = FLT_MAX;
  }
}

// A row cannot fold, so it takes new rest values at once. The arms of angular springs shrink with the rest lengths.
static void tune_rests(tp_spring_network *network) {
  const tp_mapped *rest_length = &tp_spring_network_parameters_of(network)->rest_length;
  const tp_spring_network_model *model = tp_spring_network_model_of(network);
  tp_springs *springs = &network->core.springs;
  EACH_WEIGHED(*rest_length, 0, model->layout.spring_count) {
    float factor = tp_mapped_value(rest_length, spring_weight(network, i), 1);
    tp_springs_set_natural(springs, i, TP_SPRING(springs, i, measured) * (i < model->spring_count ? factor : 1),
                           network->rests_known && model->dimensions > 1);
    for (int j = 0; j < 4 && i >= model->spring_count; j++)
      TP_SPRING_IN(springs, shapes, i, slopes[j]) /= tp_clamp(factor, 0.05f, 1);
  }
  network->rests_known = true;
  tp_springs_refresh_rests(springs);
}

static void tune_rotations(tp_spring_network *network, double usual) {
  const tp_elasticity *part = &tp_spring_network_parameters_of(network)->fix_rotation;
  const uint32_t *structural = tp_spring_network_model_of(network)->structural;
  tp_rotation_springs *rotations = &network->core.rotations;
  EACH_WEIGHED(part->stiffness, 0, rotations->layout->spring_count) {
    float length = TP_SPRING(rotations, i, length), natural = TP_SPRING(&network->core.springs, structural[i], natural);
    float stiffness = tp_mapped_value(&part->stiffness, spring_weight(network, structural[i]), usual * length * length);
    bool has_line = length > 1e-4f * network->core.spacing;
    TP_SPRING(rotations, i, stiffness) = has_line ? stiffness : 0;
    TP_SPRING(rotations, i, length) = tp_clamp(natural, 0.05f * length, length);
  }
  EACH_WEIGHED(part->damping, 0, rotations->layout->spring_count) {
    TP_SPRING(rotations, i, damping) = tp_mapped_value(&part->damping, spring_weight(network, structural[i]), 0);
  }
}

void tp_spring_network_scale_inertia(tp_spring_network *network) {
  network->body_group.properties.inertia_scale =
      (float)tp_spring_network_parameters_of(network)->body.inertia_scale * network->inertia_factor;
}

// Only clones that are all held, and for good, take on inertia; and no more than lets them swing as fast as they shift.
static void tune_inertia(tp_spring_network *network) {
  const tp_spring_network_parameters *parameters = tp_spring_network_parameters_of(network);
  const tp_spring_network_model *model = tp_spring_network_model_of(network);
  tp_network *core = &network->core;
  bool stays = model->spring_count && parameters->tear_length.value == 0 && tp_spring_network_is_whole(network);
  float wanted = stays ? FLT_MAX : 0;
  for (uint32_t i = 0; i < core->rotations.layout->spring_count; i++) {
    float stretching = TP_SPRING(&core->springs, model->structural[i], stiffness);
    wanted = tp_min(wanted, 2 * TP_SPRING(&core->rotations, i, stiffness) / tp_max(stretching, 1e-20f));
  }
  float gyration = model->solid.gyration.z * (float)parameters->body.inertia_scale;
  network->inertia_factor = tp_network_inertia_factor(core, gyration, wanted);
  tp_spring_network_scale_inertia(network);
  core->rotations.gyration = model->solid.gyration.x * network->body_group.properties.inertia_scale;
}

static void drop_lost_springs(tp_spring_network *network) {
  const tp_spring_network_model *model = tp_spring_network_model_of(network);
  for (uint32_t i = 0; i < model->layout.spring_count; i++)
    if (!holds(network, i)) TP_SPRING(&network->core.springs, i, stiffness) = 0;
  for (uint32_t i = 0; i < model->rotation_layout.spring_count; i++)
    if (!holds(network, model->structural[i])) TP_SPRING(&network->core.rotations, i, stiffness) = 0;
}

static void tune_slow_motions(tp_spring_network *network) {
  const tp_spring_network_model *model = tp_spring_network_model_of(network);
  tp_network *core = &network->core;
  tp_spring_means lengths = tp_springs_means(&core->springs, 0, model->spring_count);
  tp_spring_means angles = tp_springs_means(&core->springs, model->spring_count, model->layout.spring_count);
  double seconds = sqrt(core->size / TP_NETWORK_GRAVITY);
  core->springs.creeps[0] = tp_creep_of(lengths.damping, model->spring_count, seconds);
  core->springs.creeps[1] = tp_creep_of(angles.damping, model->angle_count, seconds);
  bool folds = model->dimensions < 3 && model->spring_count > 1 && !(model->skin && model->skin->closed);
  core->settling = folds ? (float)(TP_FOLD_DAMPING * tp_dmin(lengths.damping, 1) / seconds) : 0;
  core->easing_seconds = tp_easing_seconds(tp_spring_network_parameters_of(network)->mass, lengths.stiffness);
}

// As for a soft mesh: a closed one stands by its conserved shape, unless that would hide something that is set.
static double usual_conservation(const tp_spring_network *network) {
  const tp_spring_network_parameters *set = tp_spring_network_parameters_of(network);
  const tp_soft_model *skin = tp_spring_network_model_of(network)->skin;
  bool stiffened = tp_given(set->structural.stiffness.value) || tp_given(set->shear.stiffness.value) ||
                   tp_given(set->fix_rotation.stiffness.value);
  bool conserves = skin && skin->stands && !stiffened && !tp_is_ever_pressed(&set->common, &set->pressure) &&
                   tp_is_plain(&set->common, "flexion.stiffness", &set->flexion.stiffness, 0) &&
                   tp_is_plain(&set->common, "rest_length", &set->rest_length, 1) &&
                   tp_is_plain(&set->common, "tear_length", &set->tear_length, 0) &&
                   tp_is_plain(&set->common, "structural.elastic_limit", &set->structural.elastic_limit, 0);
  return conserves ? usual_conserving * TP_NETWORK_GRAVITY / network->core.size : 0;
}

static void tune_matching(tp_spring_network *network) {
  const tp_elasticity *part = &tp_spring_network_parameters_of(network)->shape_conservation;
  tp_network *core = &network->core;
  tp_match *points = core->matching.points.items;
  const double *weights = network->weights.items;
  uint32_t count = core->set.count;
  double usual = usual_conservation(network);
  core->matches = false;
  core->matching.volume = (float)part->volume;
  EACH_WEIGHED(part->stiffness, 0, count) {
    points[i].natural = core->set.previous[i].at;
    points[i].stiffness = tp_mapped_value(&part->stiffness, weights[i], usual);
    core->matches |= points[i].stiffness > 0;
  }
  EACH_WEIGHED(part->damping, 0, count)
  points[i].damping = tp_mapped_value(&part->damping, weights[i], TP_USUAL_SHAPE_DAMPING);
  EACH_WEIGHED(part->elastic_limit, 0, count) points[i].give = tp_mapped_limit(&part->elastic_limit, weights[i], 0);
}

static void tune_pressure(tp_spring_network *network) {
  const struct tp_inflation *set = &tp_spring_network_parameters_of(network)->pressure;
  const tp_soft_model *skin = tp_spring_network_model_of(network)->skin;
  tp_network *core = &network->core;
  core->presses =
      skin && skin->closed && (set->value != 0 || set->volume_conservation > 0) && tp_spring_network_is_whole(network);
  for (uint32_t i = 0; i < core->set.count; i++) core->presses &= !(core->set.flags[i] & TP_POINT_ABSENT);
  if (!core->presses) return;
  core->pressure.value = set->value;
  core->pressure.conservation = set->volume_conservation;
  core->pressure.damping = set->damping;
  core->pressure.edge = core->spacing;
  core->pressure.rest_volume = tp_gas_rest_volume(&core->set.skin, core->set.previous, sqrt(3) * core->size);
}

void tp_spring_network_tune(tp_spring_network *network) {
  const tp_spring_network_parameters *parameters = tp_spring_network_parameters_of(network);
  tp_network *core = &network->core;
  tp_network_read_kinds(core, tp_body_group_world(&network->body_group));
  for (uint32_t i = 0; i < core->set.count; i++)
    core->set.masses[i] = tp_body_group_body(&network->body_group, i)->mass;
  core->accurate = parameters->accurate;
  measure_shape(network, rest_points(network));
  double usual = usual_stiffness(network);
  tune_rests(network);
  tune_part(network, &parameters->structural, usual);
  tune_part(network, &parameters->shear, usual_shearing * usual);
  tune_part(network, &parameters->flexion, 0);
  tune_limits(network);
  tune_rotations(network, usual_turning * usual);
  tune_inertia(network);
  drop_lost_springs(network);
  tune_slow_motions(network);
  tune_matching(network);
  tune_pressure(network);
  tp_network_find_rates(core);
}

// It takes its own shape for the rest shape that it had before.
void tp_spring_network_start_easing(tp_spring_network *network) {
  const tp_mapped *rest_length = &tp_spring_network_parameters_of(network)->rest_length;
  tp_springs *springs = &network->core.springs;
  if (!rest_points(network) && rest_length->value == 1 && rest_length->base == 1) return;
  measure_shape(network, NULL);
  for (uint32_t i = 0; i < springs->layout->batch_count; i++)
    springs->batches.items[i].natural = springs->batches.items[i].measured;
  tp_spring_network_tune(network);
}
