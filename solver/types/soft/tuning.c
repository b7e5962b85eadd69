#include "solver/core/tolerances/points.h"
#include "solver/points/constraints/spring_gains.h"
#include "solver/points/constraints/spring_state.h"
#include "solver/types/soft/defaults.h"

static const double *weigh(tp_soft *soft, const tp_map *map) {
  tp_map_weigh(map, tp_soft_model_of(soft)->source, soft->weights.items);
  return soft->weights.items;
}

// A material's mass is shared by area.
void tp_soft_share_mass(tp_soft *soft) {
  const tp_soft_parameters *parameters = tp_soft_parameters_of(soft);
  const tp_soft_model *model = tp_soft_model_of(soft);
  bool by_area = tp_soft_substance_of(soft)->type != TP_SUBSTANCE_NONE;
  const double *weights = weigh(soft, &parameters->mass_map);
  uint32_t count = soft->point_object.object.element_count;
  double total = 0, least = 0.05 * model->area / model->point_count;
  for (uint32_t i = 0; i < count; i++) {
    soft->masses.items[i] =
        model->mesh->welded[i] == i ? weights[i] * (by_area ? tp_dmax(model->areas[i], least) : 1) : 0;
  }
  if (model->grid.node_count) tp_soft_center_masses(soft);
  for (uint32_t i = 0; i < count; i++) total += soft->masses.items[i];
  soft->mass = tp_soft_mass(soft);
  for (uint32_t i = 0; i < count; i++)
    soft->masses.items[i] = total > 0 ? soft->mass * soft->masses.items[i] / total : 0;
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

// Faces would else cut through each other between their edges.
static void list_creases(tp_soft *soft) {
  const tp_soft_model *model = tp_soft_model_of(soft);
  for (const tp_crease *crease = model->creases; crease < model->creases + model->crease_count; crease++)
    for (int end = 0; end < 2 && !is_dropped(soft, crease->face); end++)
      soft->edges.items[soft->edges.count++] = crease->points[end];
}

// Returns whether none is dropped.
static bool drop_faces(tp_soft *soft) {
  const tp_soft_model *model = tp_soft_model_of(soft);
  const tp_mesh *mesh = model->mesh;
  bool whole = true;
  for (uint32_t face = 0; face < mesh->data.face_count; face++) {
    soft->dropped.items[face] = false;
    for (uint32_t corner = mesh->data.face_starts[face]; corner < mesh->data.face_starts[face + 1]; corner++)
      soft->dropped.items[face] |= is_broken(soft, model->corner_edges[corner]);
    whole &= !soft->dropped.items[face];
  }
  return whole;
}

static void make_skin(tp_soft *soft) {
  const tp_soft_model *model = tp_soft_model_of(soft);
  const tp_mesh *mesh = model->mesh;
  bool whole = drop_faces(soft);
  soft->triangles.count = soft->edges.count = 0;
  for (uint32_t i = 0; i < 3 * model->enclosure_count; i++)
    soft->triangles.items[soft->triangles.count++] = model->enclosure[i];
  for (uint32_t i = 0; !model->enclosure && i < 3 * mesh->triangle_count; i++)
    if (!is_dropped(soft, mesh->triangle_faces[i / 3]))
      soft->triangles.items[soft->triangles.count++] = mesh->welded[mesh->triangles[i]];
  list_edges(soft, false);
  uint8_t self_collision = tp_soft_parameters_of(soft)->self_collision;
  bool fabric = tp_soft_substance_of(soft)->type == TP_SUBSTANCE_FABRIC;
  bool parted = self_collision == TP_UNSWITCHED && !fabric && model->components.further_count;
  uint32_t line_count = soft->edges.count / 2;
  list_edges(soft, true);
  uint32_t sprung_count = soft->edges.count / 2;
  list_creases(soft);
  soft->point_object.set.skin =
      (tp_point_skin){.triangles = soft->triangles.items,
                      .edges = soft->edges.items,
                      .triangle_count = soft->triangles.count / 3,
                      .edge_count = soft->edges.count / 2,
                      .line_count = line_count,
                      .crease_count = soft->edges.count / 2 - sprung_count,
                      .closed = (model->closed || model->enclosure) && whole,
                      .self_collision = self_collision == TP_UNSWITCHED ? fabric || parted : self_collision,
                      .components = parted ? model->components.of_points : NULL,
                      .joined_runs = model->joined_runs,
                      .displaces = true,
                      .feels_air = fabric && tp_soft_substance_of(soft)->air};
  soft->point_object.set.shape = mesh->data.points;
}

static tp_vec3 face_normal(const tp_mesh *mesh, const tp_point_row *rows, uint32_t face) {
  const uint32_t *corners = mesh->data.corners + mesh->data.face_starts[face];
  uint32_t count = mesh->data.face_starts[face + 1] - mesh->data.face_starts[face];
  tp_vec3 sum = {0}, first = rows[corners[0]].at;
  for (uint32_t i = 2; i < count; i++)
    sum = tp_add(sum, tp_cross(tp_sub(rows[corners[i - 1]].at, first), tp_sub(rows[corners[i]].at, first)));
  return tp_normalize(sum);
}

// A kink that lies in a fabric's plane is the mesh's, and no bend of the cloth. A spring that kept it would answer a
// true bend only by its square. So it rests straight, and pulls a very little on the weave.
static void straighten_kinks(tp_soft *soft) {
  const tp_soft_model *model = tp_soft_model_of(soft);
  const tp_point_row *rows = soft->point_object.set.previous;
  for (uint32_t i = model->length_count; i < model->layout.spring_count; i++) {
    const uint32_t *at = model->layout.springs[i].points;
    if (model->layout.springs[i].kind != TP_SPRING_BEND || tp_soft_is_line(model, i)) continue;
    tp_vec3 normal = {0};
    for (int j = 0; j < 4; j++) {
      uint32_t face = model->bases[model->bases[i][j / 2]][j % 2];
      tp_vec3 own = face == TP_NONE ? (tp_vec3){0} : face_normal(model->mesh, rows, face);
      normal = tp_add_scaled(normal, own, tp_dot(normal, own) < 0 ? -1 : 1);
    }
    tp_vec3 axis =
        tp_normalize(tp_cross(tp_sub(rows[at[1]].at, rows[at[0]].at), tp_sub(rows[at[2]].at, rows[at[1]].at)));
    if (fabsf(tp_dot(axis, tp_normalize(normal))) > TP_FLAT_KINK_COSINE) TP_SPRING(&soft->springs, i, measured) = 0;
  }
}

// Measures the springs in that shape, which it lays out in the set's `previous` rows. Those are free outside the
// substeps. Returns the diagonal of its bounds.
static double measure_shape(tp_soft *soft, const tp_dvec3 *points) {
  tp_dvec3 scale = tp_soft_parameters_of(soft)->common.scale, low = points[0], high = points[0];
  tp_point_set *set = &soft->point_object.set;
  for (uint32_t i = 0; i < set->count; i++) {
    low = tp_dlowest(low, points[i]);
    high = tp_dhighest(high, points[i]);
  }
  for (uint32_t i = 0; i < set->count; i++)
    set->previous[i] = (tp_point_row){tp_narrow(tp_dmul(tp_dsub(points[i], tp_dlerp(low, high, 0.5)), scale)), 0};
  set->previous[set->count] = (tp_point_row){0};
  tp_springs_measure(&soft->springs, set->previous);
  if (tp_soft_substance_of(soft)->type == TP_SUBSTANCE_FABRIC) straighten_kinks(soft);
  return tp_dlength(tp_dmul(tp_dsub(high, low), scale));
}

static const tp_dvec3 *rest_points(const tp_soft *soft) {
  const struct tp_rest *rest = &tp_soft_parameters_of(soft)->rest;
  if (rest->form == TP_REST_MESH) return rest->mesh.mesh->data.points;
  return rest->points.given ? rest->points.items : tp_soft_model_of(soft)->source->data.points;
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

void tp_soft_let_go(tp_soft *soft) {
  tp_springs *springs = &soft->springs;
  soft->presses &= drop_faces(soft);
  for (uint32_t i = tp_soft_model_of(soft)->edge_count; i < springs->layout->spring_count; i++) {
    if (!has_lost_base(soft, i)) continue;
    TP_SPRING(springs, i, stiffness) = 0;
    TP_SPRING_IN(springs, gains, i, stiffness) = TP_SPRING_IN(springs, gains, i, damper) = 0;
  }
}

static void tune_springs(tp_soft *soft, const tp_elasticity *part, uint32_t first, uint32_t end,
                         const tp_soft_defaults *defaults) {
  tp_springs *springs = &soft->springs;
  EACH_WEIGHED(part->stiffness, first, end) {
    bool gone = is_broken(soft, i) || has_lost_base(soft, i);
    double usual = tp_given(part->stiffness.value) ? 0 : tp_soft_default_stiffness(soft, defaults, i);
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

// Only faces can fold, so only a body that has them eases into new rest values.
static void take_natural(tp_soft *soft, uint32_t index, float natural) {
  tp_springs_set_natural(&soft->springs, index, natural,
                         soft->rests_known && tp_soft_model_of(soft)->mesh->triangle_count);
}

// The arms of angular springs shrink with the rest lengths.
static void tune_rests(tp_soft *soft) {
  const tp_mapped *rest_length = &tp_soft_parameters_of(soft)->rest_length;
  const tp_soft_model *model = tp_soft_model_of(soft);
  tp_springs *springs = &soft->springs;
  EACH_WEIGHED(*rest_length, 0, model->layout.spring_count) {
    float factor = tp_mapped_value(rest_length, spring_weight(soft, i), 1);
    take_natural(soft, i, TP_SPRING(springs, i, measured) * (i < model->length_count ? factor : 1));
    for (int j = 0; j < 4 && i >= model->length_count; j++)
      TP_SPRING_IN(springs, shapes, i, slopes[j]) /= tp_clamp(factor, 0.05f, 1);
  }
  soft->rests_known = true;
  tp_springs_refresh_rests(springs);
}

static void tune_tearing(tp_soft *soft) {
  const tp_mapped *tear_length = &tp_soft_parameters_of(soft)->tear_length;
  EACH_WEIGHED(*tear_length, 0, tp_soft_model_of(soft)->length_count) {
    float factor = tp_mapped_limit(tear_length, spring_weight(soft, i), 1);
    if (factor < FLT_MAX) TP_SPRING(&soft->springs, i, tear) = factor * TP_SPRING(&soft->springs, i, natural);
  }
}

static void tune_slow_motions(tp_soft *soft) {
  const tp_soft_model *model = tp_soft_model_of(soft);
  tp_springs *springs = &soft->springs;
  uint32_t count = model->layout.spring_count;
  tp_spring_means edges = tp_springs_means(springs, 0, model->edge_count);
  double seconds = tp_soft_natural_seconds(soft);
  springs->creeps[0] = tp_creep_of(edges.damping, model->length_count, seconds);
  springs->creeps[1] =
      tp_creep_of(tp_springs_means(springs, model->length_count, count).damping, count - model->length_count, seconds);
  // Folds swing without straining any spring.
  bool folds =
      model->mesh->triangle_count && (!model->closed || tp_soft_substance_of(soft)->type == TP_SUBSTANCE_FABRIC);
  soft->settling = folds ? (float)(TP_FOLD_DAMPING * tp_dmin(edges.damping, 1) / seconds) : 0;
  if (soft->settling > 0) tp_set_parts_find(&soft->parts, springs, soft->point_object.set.count);
  soft->easing_seconds = tp_easing_seconds(soft->mass, edges.stiffness);
}

void tp_soft_count_components(tp_soft *soft) {
  tp_matching *matching = &soft->matching;
  uint32_t count = tp_soft_model_of(soft)->components.further_count;
  for (uint32_t i = matching->further_rotations.count; i < count; i++)
    matching->further_rotations.items[i] = matching->rotation;
  matching->further_rotations.count = count;
}

// A stiffness that is set holds the whole shape, with the gaps in it.
static void tune_matching(tp_soft *soft, const tp_soft_defaults *defaults) {
  const tp_elasticity *part = &tp_soft_parameters_of(soft)->shape_conservation;
  tp_match *points = soft->matching.points.items;
  const double *weights = soft->weights.items;
  uint32_t count = soft->point_object.set.count;
  soft->matches = false;
  soft->standing_rate = defaults->shape > 0 ? (float)defaults->angular_rate : FLT_MAX;
  soft->matching.components = tp_given(part->stiffness.value) ? (tp_components){0} : tp_soft_model_of(soft)->components;
  tp_soft_count_components(soft);
  soft->matching.volume = (float)part->volume;
  EACH_WEIGHED(part->stiffness, 0, count) {
    points[i].natural = soft->point_object.set.previous[i].at;
    points[i].stiffness = tp_mapped_value(&part->stiffness, weights[i], defaults->shape);
    soft->matches |= points[i].stiffness > 0;
  }
  EACH_WEIGHED(part->damping, 0, count) {
    points[i].damping = tp_mapped_value(&part->damping, weights[i], defaults->shape_damping);
  }
  EACH_WEIGHED(part->elastic_limit, 0, count) points[i].give = tp_mapped_limit(&part->elastic_limit, weights[i], 0);
  soft->matching_rate = tp_matching_rate(&soft->matching, count);
}

static void tune_pressure(tp_soft *soft, double size) {
  const tp_soft_parameters *parameters = tp_soft_parameters_of(soft);
  tp_gas *pressure = &soft->pressure;
  pressure->value = parameters->pressure.value;
  pressure->conservation = parameters->pressure.volume_conservation;
  pressure->damping = parameters->pressure.damping;
  pressure->rest_volume = tp_gas_rest_volume(&soft->point_object.set.skin, soft->point_object.set.previous, size);
  pressure->edge = tp_soft_model_of(soft)->edge;
  double stiffness = tp_springs_means(&soft->springs, 0, tp_soft_model_of(soft)->edge_count).stiffness;
  soft->inflation =
      (float)tp_dmin(fabs(pressure->value) * tp_soft_model_of(soft)->size / 4 / (stiffness + DBL_MIN), 1e6);
  soft->presses = soft->point_object.set.skin.closed && pressure->rest_volume != 0 &&
                  (pressure->value != 0 || pressure->conservation > 0);
}

void tp_soft_tune(tp_soft *soft) {
  const tp_soft_parameters *parameters = tp_soft_parameters_of(soft);
  const tp_soft_model *model = tp_soft_model_of(soft);
  make_skin(soft);
  tp_springs *springs = &soft->springs;
  double size = measure_shape(soft, rest_points(soft));
  tp_soft_defaults defaults = tp_soft_find_defaults(soft);
  tune_rests(soft);
  tune_springs(soft, &parameters->structural, 0, model->edge_count, &defaults);
  tune_springs(soft, &parameters->shear, model->edge_count, model->length_count, &defaults);
  tune_springs(soft, &parameters->flexion, model->length_count, model->layout.spring_count, &defaults);
  tune_tearing(soft);
  tune_slow_motions(soft);
  tune_pressure(soft, size);
  tune_matching(soft, &defaults);
  springs->rounding = soft->matching.rounding = (float)size * FLT_EPSILON;
  springs->short_length = 0.1f * (float)model->edge;
  // The errors of a fabric's bends add up along it.
  bool fabric = tp_soft_substance_of(soft)->type == TP_SUBSTANCE_FABRIC;
  springs->coarse_angle = TP_COARSE_ANGLE * (fabric ? (float)tp_dmin(2 * model->edge / model->size, 1) : 1);
  springs->stability =
      TP_STABILITY - (soft->presses ? TP_PRESSURE_STABILITY : 0) - (soft->matches ? TP_MATCHING_STABILITY : 0);
  tp_springs_find_rates(springs, &soft->point_object.set);
  soft->long_range.seconds = 0;
  if (soft->point_object.set.carried) tp_soft_tune_solid(soft);
}

// It takes its own shape for the rest shape that it had before.
void tp_soft_start_easing(tp_soft *soft) {
  const tp_soft_parameters *parameters = tp_soft_parameters_of(soft);
  const tp_dvec3 *own = tp_soft_model_of(soft)->source->data.points;
  if (rest_points(soft) == own && parameters->rest_length.value == 1 && parameters->rest_length.base == 1) return;
  measure_shape(soft, own);
  for (uint32_t i = 0; i < soft->springs.layout->batch_count; i++)
    soft->springs.batches.items[i].natural = soft->springs.batches.items[i].measured;
  tp_soft_tune(soft);
}
