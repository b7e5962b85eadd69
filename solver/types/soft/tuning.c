#include "solver/types/soft/body.h"

// The stiffnesses that are left out. Edges stretch by a percent or so under the body's weight. A closed body bends so
// little that it stands, and anything else drapes.
static const double usual_stretching = 100, usual_shearing = 50; // for each kilogram, times the root of the point count
static const double usual_closed_bending = 5, usual_open_bending = 0.005; // for each kilogram and metre

static const double *weigh(tp_soft *soft, const tp_map *map) {
  tp_map_weigh(map, tp_soft_model_of(soft)->source, soft->weights.items);
  return soft->weights.items;
}

void tp_soft_share_mass(tp_soft *soft) {
  const tp_soft_parameters *parameters = tp_soft_parameters_of(soft);
  const uint32_t *welded = tp_soft_model_of(soft)->mesh->welded;
  const double *weights = weigh(soft, &parameters->mass_map);
  uint32_t count = soft->point_object.object.element_count;
  double total = 0;
  for (uint32_t i = 0; i < count; i++) total += welded[i] == i ? weights[i] : 0;
  for (uint32_t i = 0; i < count; i++)
    soft->masses.items[i] = welded[i] == i && total > 0 ? parameters->mass * weights[i] / total : 0;
}

static bool is_broken(const tp_soft *soft, uint32_t spring) {
  return spring != TP_NONE && TP_SPRING(&soft->springs, spring, broken) != 0;
}

static bool is_dropped(const tp_soft *soft, uint32_t face) { return face != TP_NONE && soft->dropped.items[face]; }

static void list_edges(tp_soft *soft, bool of_faces) {
  const tp_soft_model *model = tp_soft_model_of(soft);
  for (uint32_t i = 0; i < model->edge_count; i++) {
    const uint32_t *faces = model->bases[i];
    bool has_face =
        (faces[0] != TP_NONE && !is_dropped(soft, faces[0])) || (faces[1] != TP_NONE && !is_dropped(soft, faces[1]));
    for (int end = 0; end < 2 && has_face == of_faces && !is_broken(soft, i); end++)
      soft->edges.items[soft->edges.count++] = model->layout.springs[i].points[end];
  }
}

static void make_skin(tp_soft *soft) {
  const tp_soft_model *model = tp_soft_model_of(soft);
  const tp_mesh *mesh = model->mesh;
  bool whole = true;
  for (uint32_t face = 0; face < mesh->data.face_count; face++) {
    soft->dropped.items[face] = false;
    for (uint32_t corner = mesh->data.face_starts[face]; corner < mesh->data.face_starts[face + 1]; corner++)
      soft->dropped.items[face] |= is_broken(soft, model->corner_edges[corner]);
    whole &= !soft->dropped.items[face];
  }
  soft->triangles.count = soft->edges.count = 0;
  for (uint32_t i = 0; i < 3 * mesh->triangle_count; i++)
    if (!is_dropped(soft, mesh->triangle_faces[i / 3]))
      soft->triangles.items[soft->triangles.count++] = mesh->welded[mesh->triangles[i]];
  list_edges(soft, false);
  uint32_t line_count = soft->edges.count / 2;
  list_edges(soft, true);
  soft->point_object.set.skin = (tp_point_skin){.triangles = soft->triangles.items,
                                                .edges = soft->edges.items,
                                                .triangle_count = soft->triangles.count / 3,
                                                .edge_count = soft->edges.count / 2,
                                                .line_count = line_count,
                                                .closed = model->closed && whole,
                                                .self_collision = tp_soft_parameters_of(soft)->self_collision};
  soft->point_object.set.shape = mesh->data.points;
}

// Lays the rest shape out in the set's rows for the start of a substep, which are free outside the substeps. Returns
// its size.
static double learn_rest_shape(tp_soft *soft) {
  const tp_soft_parameters *parameters = tp_soft_parameters_of(soft);
  tp_point_set *set = &soft->point_object.set;
  const tp_dvec3 *points = tp_soft_model_of(soft)->source->data.points;
  if (parameters->rest.points.given) points = parameters->rest.points.items;
  if (parameters->rest.form == TP_REST_MESH) points = parameters->rest.mesh.mesh->data.points;
  tp_dvec3 low = points[0], high = points[0];
  for (uint32_t i = 0; i < set->count; i++) {
    low = tp_dlowest(low, points[i]);
    high = tp_dhighest(high, points[i]);
  }
  for (uint32_t i = 0; i < set->count; i++) {
    tp_vec3 at = tp_narrow(tp_dmul(tp_dsub(points[i], tp_dlerp(low, high, 0.5)), parameters->common.scale));
    set->previous[i] = (tp_point_row){at, 0};
    soft->matching.points.items[i].natural = at;
  }
  set->previous[set->count] = (tp_point_row){0};
  tp_springs_learn(&soft->springs, set->previous);
  return tp_dlength(tp_dmul(tp_dsub(high, low), parameters->common.scale));
}

static double spring_weight(const tp_soft *soft, uint32_t index) {
  const tp_spring *spring = &soft->springs.layout->springs[index];
  double sum = 0;
  for (uint32_t i = 0; i < spring->kind + 2u; i++) sum += soft->weights.items[spring->points[i]];
  return sum / (spring->kind + 2);
}

// Runs over a range of springs, with the weight that a mapped parameter has at each.
#define EACH_WEIGHED(mapped, first, end) \
  weigh(soft, &(mapped).map); \
  for (uint32_t i = (first); i < (end); i++)

static bool has_lost_base(const tp_soft *soft, uint32_t index) {
  const tp_soft_model *model = tp_soft_model_of(soft);
  const uint32_t *bases = model->bases[index];
  if (model->layout.springs[index].kind == TP_SPRING_BEND)
    return is_broken(soft, bases[0]) || is_broken(soft, bases[1]);
  return index >= model->edge_count && (is_dropped(soft, bases[0]) || is_dropped(soft, bases[1]));
}

static void tune_springs(tp_soft *soft, const tp_elasticity *part, uint32_t first, uint32_t end, double usual) {
  tp_springs *springs = &soft->springs;
  EACH_WEIGHED(part->stiffness, first, end) {
    bool gone = is_broken(soft, i) || has_lost_base(soft, i);
    TP_SPRING(springs, i, stiffness) = gone ? 0 : tp_mapped_value(&part->stiffness, spring_weight(soft, i), usual);
  }
  EACH_WEIGHED(part->damping, first, end) {
    TP_SPRING(springs, i, damping) = tp_mapped_value(&part->damping, spring_weight(soft, i), 0);
  }
  // Diagonals yield with the edges, or they would undo every dent.
  const tp_soft_parameters *parameters = tp_soft_parameters_of(soft);
  const tp_mapped *limit = &(part == &parameters->shear ? &parameters->structural : part)->elastic_limit;
  EACH_WEIGHED(*limit, first, end) {
    TP_SPRING(springs, i, give) = tp_mapped_limit(limit, spring_weight(soft, i), 0);
    TP_SPRING(springs, i, tear) = FLT_MAX;
  }
}

// Returns the mean length of the edges.
static double tune_lengths(tp_soft *soft) {
  const tp_soft_parameters *parameters = tp_soft_parameters_of(soft);
  const tp_soft_model *model = tp_soft_model_of(soft);
  double mean = 0;
  EACH_WEIGHED(parameters->rest_length, 0, model->length_count) {
    if (i < model->edge_count) mean += (double)TP_SPRING(&soft->springs, i, natural) / model->edge_count;
    TP_SPRING(&soft->springs, i, natural) *= tp_mapped_value(&parameters->rest_length, spring_weight(soft, i), 1);
  }
  EACH_WEIGHED(parameters->tear_length, 0, model->length_count) {
    float factor = tp_mapped_limit(&parameters->tear_length, spring_weight(soft, i), 1);
    if (factor < FLT_MAX) TP_SPRING(&soft->springs, i, tear) = factor * TP_SPRING(&soft->springs, i, natural);
  }
  return mean;
}

static void tune_matching(tp_soft *soft) {
  const tp_elasticity *part = &tp_soft_parameters_of(soft)->shape_conservation;
  tp_match *points = soft->matching.points.items;
  const double *weights = soft->weights.items;
  uint32_t count = soft->point_object.set.count;
  soft->matches = false;
  soft->matching.volume = (float)part->volume;
  EACH_WEIGHED(part->stiffness, 0, count) {
    points[i].stiffness = tp_mapped_value(&part->stiffness, weights[i], 0);
    soft->matches |= points[i].stiffness > 0;
  }
  EACH_WEIGHED(part->damping, 0, count) points[i].damping = tp_mapped_value(&part->damping, weights[i], 0);
  EACH_WEIGHED(part->elastic_limit, 0, count) points[i].give = tp_mapped_limit(&part->elastic_limit, weights[i], 0);
}

static void tune_pressure(tp_soft *soft, double edge, double size) {
  const tp_soft_parameters *parameters = tp_soft_parameters_of(soft);
  tp_gas *pressure = &soft->pressure;
  pressure->value = parameters->pressure.value;
  pressure->conservation = parameters->pressure.volume_conservation;
  pressure->damping = parameters->pressure.damping;
  pressure->rest_volume = tp_skin_volume(&soft->point_object.set.skin, soft->point_object.set.previous, NULL);
  // A flat rest shape, such as an empty cushion's, still inflates.
  if (fabs(pressure->rest_volume) < 1e-6 * size * size * size) pressure->rest_volume = 1e-2 * size * size * size;
  pressure->longest_shove = edge * (parameters->accurate ? 10 : 0.2);
  soft->presses = soft->point_object.set.skin.closed && pressure->rest_volume != 0 &&
                  (pressure->value != 0 || pressure->conservation > 0);
}

void tp_soft_tune(tp_soft *soft) {
  const tp_soft_parameters *parameters = tp_soft_parameters_of(soft);
  const tp_soft_model *model = tp_soft_model_of(soft);
  make_skin(soft);
  double size = learn_rest_shape(soft), load = parameters->mass * sqrt(model->point_count);
  tune_springs(soft, &parameters->structural, 0, model->edge_count, usual_stretching * load);
  tune_springs(soft, &parameters->shear, model->edge_count, model->length_count, usual_shearing * load);
  tune_springs(soft, &parameters->flexion, model->length_count, model->layout.spring_count,
               parameters->mass * size * (model->closed ? usual_closed_bending : usual_open_bending));
  tune_pressure(soft, tune_lengths(soft), size);
  tune_matching(soft);
  soft->springs.rounding = (float)size * FLT_EPSILON;
  soft->long_range.seconds = 0;
}
