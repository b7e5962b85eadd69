// From a lattice's parameters to the values that its springs work with.
#include "solver/linear/best_fit_rotation.h"
#include "solver/types/spring_network/spring_network.h"

// Stiffnesses that are left out: for each kilogram of a clone, times the root of their count; and, against turning, as
// a share of that times the square of the spring's length.
static const double usual_stretching = 1500, usual_shearing = 500, usual_turning = 0.01;

void tp_lattice_share_mass(tp_lattice *lattice) {
  const tp_lattice_parameters *parameters = tp_lattice_parameters_of(lattice);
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

// Turns each clone with the structural springs that it has, from where they were laid out to where they rest. What
// those leave open, it takes from the body as a whole.
static void turn_to_rest(tp_lattice *lattice, const tp_dvec3 *points, tp_dvec3 scale) {
  const tp_lattice_model *model = tp_lattice_model_of(lattice);
  uint32_t count = model->base.element_count;
  tp_alignment whole = {0}, *alignments = lattice->alignments.items;
  for (uint32_t i = 0; i < count; i++) alignments[i] = (tp_alignment){0};
  for (const tp_strut *strut = model->struts; strut && strut < model->struts + model->strut_count; strut++) {
    uint32_t a = strut->ends[0], b = strut->ends[1];
    tp_dvec3 from = tp_dnormalize(tp_dsub(model->offsets[b].position, model->offsets[a].position));
    tp_dvec3 to = tp_dnormalize(tp_dmul(tp_dsub(points[b], points[a]), scale));
    tp_alignment *shares[] = {&whole, &alignments[a], &alignments[b]};
    for (int i = 0; i < 3 && !strut->diagonal; i++) tp_alignment_add(shares[i], from, to, 1);
  }
  tp_alignment_lean(&whole, TP_DQUAT_IDENTITY, 1e-4);
  tp_dquat overall = tp_alignment_rotation(&whole);
  for (uint32_t i = 0; i < count; i++) {
    tp_alignment_lean(&alignments[i], overall, 1e-4);
    lattice->clones.items[i].rest = (tp_pose){
        tp_dmul(points[i], scale), tp_dquat_mul(tp_alignment_rotation(&alignments[i]), model->offsets[i].rotation)};
  }
}

static void learn_rest_shape(tp_lattice *lattice) {
  const tp_lattice_parameters *parameters = tp_lattice_parameters_of(lattice);
  const tp_lattice_model *model = tp_lattice_model_of(lattice);
  const struct tp_rest *rest = &parameters->rest;
  const tp_dvec3 *points = rest->form == TP_REST_MESH ? rest->mesh.mesh->data.points : rest->points.items;
  if (points) turn_to_rest(lattice, points, parameters->common.scale);
  TP_EACH_CLONE(lattice, clone) {
    if (!points) clone->rest = model->offsets[clone - lattice->clones.items];
    clone->at = clone->rest.position = tp_pose_point(clone->rest, model->solid.center);
  }
}

static double strut_weight(const tp_lattice *lattice, uint32_t strut) {
  const uint32_t *ends = tp_lattice_model_of(lattice)->struts[strut].ends;
  return (lattice->weights.items[ends[0]] + lattice->weights.items[ends[1]]) / 2;
}

static double angle_weight(const tp_lattice *lattice, uint32_t index) {
  const tp_angle *angle = &tp_lattice_model_of(lattice)->angles[index];
  double sum = 0;
  for (int i = 0; i < 3 + angle->hinge; i++) sum += lattice->weights.items[angle->clones[i]];
  return sum / (3 + angle->hinge);
}

static double clone_weight(const tp_lattice *lattice, uint32_t clone) { return lattice->weights.items[clone]; }

// Sets a field of each item that meets the condition, to a function of the parameter, its weight and one more number.
#define TUNE(array, weight, field, condition, function, parameter, last) \
  do { \
    const tp_mapped *mapped = &tp_lattice_parameters_of(lattice)->parameter; \
    tp_map_weigh(&mapped->map, tp_lattice_model_of(lattice)->mesh, lattice->weights.items); \
    for (uint32_t i = 0; i < lattice->array.count; i++) \
      if (condition) lattice->array.items[i].field = function(mapped, weight(lattice, i), last); \
  } while (0)

#define TUNE_LAW(array, weight, law, condition, part, usual) \
  TUNE(array, weight, law.stiffness, condition, tp_mapped_value, part.stiffness, usual); \
  TUNE(array, weight, law.damping, condition, tp_mapped_value, part.damping, 0)

static void tune_struts(tp_lattice *lattice) {
  const tp_strut *struts = tp_lattice_model_of(lattice)->struts;
  const tp_clone *clones = lattice->clones.items;
  tp_strut_spring *springs = lattice->springs.items;
  double load = tp_lattice_parameters_of(lattice)->mass / sqrt(lattice->clones.count);
  TUNE(springs, strut_weight, rest, true, tp_mapped_value, rest_length, 1);
  double sum = 0, count = 0;
  for (uint32_t i = 0; i < lattice->springs.count; i++) {
    springs[i].length = (float)tp_dlength(tp_dsub(clones[struts[i].ends[1]].at, clones[struts[i].ends[0]].at));
    springs[i].rest *= springs[i].length;
    springs[i].turn = (tp_springiness){0};
    sum += struts[i].diagonal ? 0 : springs[i].rest;
    count += !struts[i].diagonal;
  }
  lattice->reach = (float)tp_dmax(sum / tp_dmax(2 * count, 1), 1e-6);
  TUNE(springs, strut_weight, tear_length, true, tp_mapped_limit, tear_length, 1);
  // Diagonals yield with the edges, or they would undo every dent.
  TUNE(springs, strut_weight, elastic_limit, true, tp_mapped_limit, structural.elastic_limit, 0);
  TUNE_LAW(springs, strut_weight, stretch, struts[i].diagonal, shear, usual_shearing * load);
  TUNE_LAW(springs, strut_weight, stretch, !struts[i].diagonal, structural, usual_stretching * load);
  TUNE_LAW(springs, strut_weight, turn, !struts[i].diagonal, fix_rotation,
           usual_turning * usual_stretching * load * springs[i].length * springs[i].length);
}

void tp_lattice_tune(tp_lattice *lattice) {
  learn_rest_shape(lattice);
  tune_struts(lattice);
  TUNE_LAW(flexions, angle_weight, law, true, flexion, 0);
  TUNE(flexions, angle_weight, elastic_limit, true, tp_mapped_limit, flexion.elastic_limit, 0);
  TUNE_LAW(clones, clone_weight, law, true, shape_conservation, 0);
  TUNE(clones, clone_weight, elastic_limit, true, tp_mapped_limit, shape_conservation.elastic_limit, 0);
  lattice->bends = lattice->conserves = false;
  for (uint32_t i = 0; i < lattice->flexions.count; i++) lattice->bends |= lattice->flexions.items[i].law.stiffness > 0;
  TP_EACH_CLONE(lattice, clone) lattice->conserves |= clone->law.stiffness > 0;
  if (lattice->bends) tp_lattice_learn_angles(lattice);
  tp_lattice_learn_volume(lattice);
}
