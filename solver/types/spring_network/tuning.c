// From a spring network's parameters to the values that its springs work with.
#include "solver/linear/best_fit_rotation.h"
#include "solver/types/spring_network/spring_network.h"

// Stiffnesses that are left out: for each kilogram of a clone, times the root of their count; and, against turning, as
// a share of that times the square of the spring's length.
static const double usual_stretching = 1500, usual_shearing = 500, usual_turning = 0.01;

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

// Turns each clone with the structural springs that it has, from where they were laid out to where they rest. What
// those leave open, it takes from the body as a whole.
static void turn_to_rest(tp_spring_network *network, const tp_dvec3 *points, tp_dvec3 scale) {
  const tp_spring_network_model *model = tp_spring_network_model_of(network);
  uint32_t count = model->base.element_count;
  tp_alignment whole = {0}, *alignments = network->alignments.items;
  for (uint32_t i = 0; i < count; i++) alignments[i] = (tp_alignment){0};
  for (const tp_network_spring *spring = model->spring_ends;
       spring && spring < model->spring_ends + model->spring_count; spring++) {
    uint32_t a = spring->ends[0], b = spring->ends[1];
    tp_dvec3 from = tp_dnormalize(tp_dsub(model->offsets[b].position, model->offsets[a].position));
    tp_dvec3 to = tp_dnormalize(tp_dmul(tp_dsub(points[b], points[a]), scale));
    tp_alignment *shares[] = {&whole, &alignments[a], &alignments[b]};
    for (int i = 0; i < 3 && !spring->diagonal; i++) tp_alignment_add(shares[i], from, to, 1);
  }
  tp_alignment_lean(&whole, TP_DQUAT_IDENTITY, 1e-4);
  tp_dquat overall = tp_alignment_rotation(&whole, TP_DQUAT_IDENTITY);
  for (uint32_t i = 0; i < count; i++) {
    tp_alignment_lean(&alignments[i], overall, 1e-4);
    network->clones.items[i].rest =
        (tp_pose){tp_dmul(points[i], scale),
                  tp_dquat_mul(tp_alignment_rotation(&alignments[i], overall), model->offsets[i].rotation)};
  }
}

static void learn_rest_shape(tp_spring_network *network) {
  const tp_spring_network_parameters *parameters = tp_spring_network_parameters_of(network);
  const tp_spring_network_model *model = tp_spring_network_model_of(network);
  const struct tp_rest *rest = &parameters->rest;
  const tp_dvec3 *points = rest->form == TP_REST_MESH ? rest->mesh.mesh->data.points : rest->points.items;
  if (points) turn_to_rest(network, points, parameters->common.scale);
  TP_EACH_CLONE(network, clone) {
    if (!points) clone->rest = model->offsets[clone - network->clones.items];
    clone->at = clone->rest.position = tp_pose_point(clone->rest, model->solid.center);
  }
}

static double spring_weight(const tp_spring_network *network, uint32_t spring) {
  const uint32_t *ends = tp_spring_network_model_of(network)->spring_ends[spring].ends;
  return (network->weights.items[ends[0]] + network->weights.items[ends[1]]) / 2;
}

static double angle_weight(const tp_spring_network *network, uint32_t index) {
  const tp_angle *angle = &tp_spring_network_model_of(network)->angles[index];
  double sum = 0;
  for (int i = 0; i < 3 + angle->hinge; i++) sum += network->weights.items[angle->clones[i]];
  return sum / (3 + angle->hinge);
}

static double clone_weight(const tp_spring_network *network, uint32_t clone) { return network->weights.items[clone]; }

// Sets a field of each item that meets the condition, to a function of the parameter, its weight and one more number.
#define TUNE(array, weight, field, condition, function, parameter, last) \
  do { \
    const tp_mapped *mapped = &tp_spring_network_parameters_of(network)->parameter; \
    tp_map_weigh(&mapped->map, tp_spring_network_model_of(network)->mesh, network->weights.items); \
    for (uint32_t i = 0; i < network->array.count; i++) \
      if (condition) network->array.items[i].field = function(mapped, weight(network, i), last); \
  } while (0)

#define TUNE_LAW(array, weight, law, condition, part, usual) \
  TUNE(array, weight, law.stiffness, condition, tp_mapped_value, part.stiffness, usual); \
  TUNE(array, weight, law.damping, condition, tp_mapped_value, part.damping, 0)

static void tune_springs(tp_spring_network *network) {
  const tp_network_spring *spring_ends = tp_spring_network_model_of(network)->spring_ends;
  const tp_clone *clones = network->clones.items;
  tp_network_spring_state *springs = network->springs.items;
  double load = tp_spring_network_parameters_of(network)->mass / sqrt(network->clones.count);
  TUNE(springs, spring_weight, rest, true, tp_mapped_value, rest_length, 1);
  double sum = 0, count = 0;
  for (uint32_t i = 0; i < network->springs.count; i++) {
    springs[i].length =
        (float)tp_dlength(tp_dsub(clones[spring_ends[i].ends[1]].at, clones[spring_ends[i].ends[0]].at));
    springs[i].rest *= springs[i].length;
    springs[i].turn = (tp_springiness){0};
    sum += spring_ends[i].diagonal ? 0 : springs[i].rest;
    count += !spring_ends[i].diagonal;
  }
  network->reach = (float)tp_dmax(sum / tp_dmax(2 * count, 1), 1e-6);
  TUNE(springs, spring_weight, tear_length, true, tp_mapped_limit, tear_length, 1);
  // Diagonals yield with the edges, or they would undo every dent.
  TUNE(springs, spring_weight, elastic_limit, true, tp_mapped_limit, structural.elastic_limit, 0);
  TUNE_LAW(springs, spring_weight, stretch, spring_ends[i].diagonal, shear, usual_shearing * load);
  TUNE_LAW(springs, spring_weight, stretch, !spring_ends[i].diagonal, structural, usual_stretching * load);
  TUNE_LAW(springs, spring_weight, turn, !spring_ends[i].diagonal, fix_rotation,
           usual_turning * usual_stretching * load * springs[i].length * springs[i].length);
}

void tp_spring_network_tune(tp_spring_network *network) {
  learn_rest_shape(network);
  tune_springs(network);
  TUNE_LAW(flexions, angle_weight, law, true, flexion, 0);
  TUNE(flexions, angle_weight, elastic_limit, true, tp_mapped_limit, flexion.elastic_limit, 0);
  TUNE_LAW(clones, clone_weight, law, true, shape_conservation, 0);
  TUNE(clones, clone_weight, elastic_limit, true, tp_mapped_limit, shape_conservation.elastic_limit, 0);
  network->bends = network->conserves = false;
  for (uint32_t i = 0; i < network->flexions.count; i++) network->bends |= network->flexions.items[i].law.stiffness > 0;
  TP_EACH_CLONE(network, clone) network->conserves |= clone->law.stiffness > 0;
  if (network->bends) tp_spring_network_learn_angles(network);
  tp_spring_network_learn_volume(network);
}
