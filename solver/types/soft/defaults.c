#include "solver/types/soft/defaults.h"

#include "solver/core/tolerances/points.h"
#include "solver/model/animation.h"

// Stiffnesses are multiples of the body's weight on the earth, over its size. So it stretches by the same share at any
// size: by a percent where it hangs, and by four at the least stiffness that still counts as bearing it.
static const double gravity = 9.81, stretching = 100, least_stretching = 25;
// A closed body stands by its conserved shape; or, where that would hide what the user has set, by its bending.
static const double conserving = 600, closed_shearing = 0.5, conserved_bending = 0.002, standing_bending = 0.5;
// An open one drapes. It overhangs an edge by about these shares of its size.
static const double open_shearing = 0.05, sheet_overhang = 0.015, line_overhang = 0.03;

// The share of the solver's budget that stiffnesses which were left out may take, or those that a body stands by; and
// the k w h² at which springs of either kind use up a division.
static const double economy = 0.25, standing_economy = 0.75, length_load = 0.13, angular_load = 0.01;
// The k h² at which a conserved shape does, and the most by which it is hardened in a stout body, and in any.
static const double shape_load = 0.14, stout_hardening = 2, most_hardening = 64;
// The most that its damping rises to.
static const double most_shape_damping = 3;

double tp_soft_natural_seconds(const tp_soft *soft) { return sqrt(tp_soft_model_of(soft)->size / gravity); }

double tp_soft_mass(const tp_soft *soft) {
  const tp_substance *substance = tp_soft_substance_of(soft);
  if (tp_given(tp_soft_parameters_of(soft)->mass)) return tp_soft_parameters_of(soft)->mass;
  if (substance->type == TP_SUBSTANCE_FABRIC) return substance->area_density * tp_soft_model_of(soft)->area;
  return substance->type == TP_SUBSTANCE_SOLID ? substance->density * tp_soft_model_of(soft)->grid.volume : 10;
}

double tp_soft_thickness(const tp_soft *soft) {
  const tp_soft_model *model = tp_soft_model_of(soft);
  double thickness = tp_soft_parameters_of(soft)->thickness;
  double share = tp_soft_substance_of(soft)->type == TP_SUBSTANCE_FABRIC ? 0.004 : 0.02;
  return tp_given(thickness) ? thickness : tp_dclamp(share * model->size, 1e-5, tp_dmax(0.4 * model->edge, 1e-5));
}

bool tp_is_plain(const tp_common_parameters *common, const char *path, const tp_mapped *mapped, double value) {
  return mapped->value == value && mapped->map.form == TP_MAP_NONE && !tp_find_track(common, path);
}

static bool conserves_shape(const tp_soft_parameters *parameters, const tp_soft_model *model) {
  return model->stands && parameters->material.form < 0 && !tp_given(parameters->structural.stiffness.value) &&
         !tp_given(parameters->shear.stiffness.value) && !tp_given(parameters->flexion.stiffness.value) &&
         parameters->pressure.value == 0 && !tp_find_track(&parameters->common, "pressure.value") &&
         tp_is_plain(&parameters->common, "rest_length", &parameters->rest_length, 1) &&
         tp_is_plain(&parameters->common, "tear_length", &parameters->tear_length, 0) &&
         tp_is_plain(&parameters->common, "structural.elastic_limit", &parameters->structural.elastic_limit, 0) &&
         tp_is_plain(&parameters->common, "flexion.elastic_limit", &parameters->flexion.elastic_limit, 0);
}

// A ribbon has many springs in a row, and few beside each other. This is half as many as that ratio, or 1.
static double narrowness(const tp_soft *soft) {
  const tp_soft_model *model = tp_soft_model_of(soft);
  if (conserves_shape(tp_soft_parameters_of(soft), model) || !(model->area > 0)) return 1;
  return tp_dmax(tp_dmin(model->size * model->size / model->area, model->size / model->edge) / 2, 1);
}

float tp_soft_bearing_rate(const tp_soft *soft) {
  const tp_soft_model *model = tp_soft_model_of(soft);
  double across = model->mesh->triangle_count ? model->size / narrowness(soft) : 3 * model->edge;
  return (float)sqrt(2 * least_stretching * gravity * model->point_count / (across * length_load));
}

static double cube(double x) { return x * x * x; }

// A ball or a cube finds a wide sole by itself, and would only bounce too high. They have the most volume for their
// area and size. The rest shape lies in the set's `previous` rows.
static double useful_hardening(const tp_soft *soft) {
  const tp_point_set *set = &soft->point_object.set;
  const tp_soft_model *model = tp_soft_model_of(soft);
  double stoutest = model->area * model->size / 6, volume = fabs(tp_skin_volume(&set->skin, set->previous, NULL));
  double slenderness = stoutest / tp_dmax(volume, 0.01 * stoutest + DBL_MIN), square = slenderness * slenderness;
  return tp_dclamp(stout_hardening * square * square, 1, most_hardening);
}

// A conserved shape holds each point by its own mass, so it is the springs that must spread the load on a narrow sole.
// On a fine mesh they cannot afford that: they give, or the skin buckles. The shape then makes up for them.
static void bear_on_soles(const tp_soft *soft, double work, tp_soft_defaults *defaults) {
  const tp_soft_model *model = tp_soft_model_of(soft);
  double wanted = sqrt(stretching / least_stretching) * tp_soft_bearing_rate(soft);
  defaults->rate = tp_dclamp(wanted, defaults->angular_rate, standing_economy * TP_POINT_BUDGET / work);
  if (tp_given(tp_soft_parameters_of(soft)->shape_conservation.stiffness.value)) return;
  double inertia = soft->mass / model->point_count * model->edge * model->edge / 6;
  double bend = angular_load * defaults->angular_rate * defaults->angular_rate * inertia;
  double lack =
      tp_dmax(wanted * wanted / (defaults->rate * defaults->rate), sqrt(defaults->bend / tp_dmax(bend, DBL_MIN)));
  double useful = useful_hardening(soft);
  defaults->shape *= tp_dclamp(lack, 1, useful);
  defaults->rate = tp_dmax(defaults->rate, tp_dmin(sqrt(defaults->shape / shape_load), wanted));
  // Only the few points that a narrow sole presses in are damped. It would spring back, and throw the body over.
  double affordable = TP_MATCHING_STABILITY / 8 * defaults->rate / sqrt(defaults->shape);
  defaults->shape_damping = tp_dclamp(tp_dmin(TP_USUAL_SHAPE_DAMPING * useful / stout_hardening, affordable),
                                      TP_USUAL_SHAPE_DAMPING, most_shape_damping);
}

tp_soft_defaults tp_soft_find_defaults(const tp_soft *soft) {
  const tp_soft_parameters *parameters = tp_soft_parameters_of(soft);
  const tp_soft_model *model = tp_soft_model_of(soft);
  double weight = soft->mass * gravity, size = model->size;
  double work = 0.25 * model->point_count + model->layout.length_work + 1;
  tp_soft_defaults defaults = {.stretch = stretching * weight / size * narrowness(soft),
                               .line_stretch = stretching * weight,
                               .line_bend = weight / size * cube(line_overhang * size),
                               .shape_damping = TP_USUAL_SHAPE_DAMPING,
                               .rate = economy * TP_POINT_BUDGET / work,
                               .angular_rate = economy * TP_POINT_BUDGET / (work + 4.0 * model->layout.angular_work)};
  bool conserves = conserves_shape(parameters, model);
  defaults.shape = conserves ? conserving * gravity / size : 0;
  defaults.shear = defaults.stretch * (model->stands ? closed_shearing : open_shearing);
  bool held = conserves || parameters->shape_conservation.stiffness.value > 0;
  defaults.bend = weight * size * (held ? conserved_bending : standing_bending);
  if (!model->stands) defaults.bend = weight / tp_dmax(model->area, 1e-6 * size * size) * cube(sheet_overhang * size);
  // A balloon's size shows its stiffness, so that is not lowered to what merely bears its weight.
  double bearing =
      tp_soft_bearing_rate(soft) * (parameters->pressure.value > 0 ? sqrt(stretching / least_stretching) : 1);
  if (conserves)
    bear_on_soles(soft, work, &defaults);
  else
    defaults.rate = tp_dclamp(bearing, defaults.rate, TP_POINT_GREAT_BUDGET / work);
  if (!model->stands) defaults.angular_rate = defaults.rate;
  return defaults;
}

static double inverse_mass_of(const tp_soft *soft, uint32_t index) {
  const tp_spring *spring = &soft->springs.layout->springs[index];
  double sum = 0;
  for (uint32_t i = 0; i < spring->kind + 2u; i++) {
    double slope = spring->kind == TP_SPRING_LENGTH ? 1 : TP_SPRING_IN(&soft->springs, shapes, index, slopes[i]);
    double mass = soft->masses.items[spring->points[i]];
    sum += mass > 0 ? slope * slope / mass : 0;
  }
  return tp_dmax(sum, 1e-30);
}

// Of the quad that a spring lies on: the ratio of its side along the spring to the other, or either for a diagonal. It
// is 0 on a triangle that is no half of one.
static double aspect_of(const tp_soft_model *model, uint32_t spring) {
  const tp_mesh_data *data = &model->mesh->data;
  uint32_t face = model->bases[spring][0];
  const uint32_t *ends = model->layout.springs[spring].points;
  uint32_t corners = data->face_starts[face + 1] - data->face_starts[face];
  if (corners != 4 && model->cuts[face] == TP_NONE) return corners > 4;
  tp_dvec3 along = tp_dsub(data->points[ends[1]], data->points[ends[0]]);
  double ratio = tp_dclamp(tp_ddot(along, along) / (tp_soft_quad_area(model, face) + DBL_MIN), 1e-6, 1e6);
  return spring < model->edge_count && spring != model->cuts[face]
             ? ratio
             : tp_dmax(ratio / 2 + sqrt(tp_dmax(ratio * ratio / 4 - 1, 0)), 1);
}

// Diagonals that give the shear G to a quad of the aspect r add G r² to its stiffness C along one side, G / r² along
// the other, and couple the two by G. The edges make up the rest of C − G² / C = S. Where the diagonals of a long quad
// would leave them none, those give way, as stretch shows more.
static double fabric_stiffness(const tp_substance *fabric, tp_spring_share share, double aspect) {
  const double most_by_diagonals = 0.5;
  double stretch = fabric->stretch, shear = fabric->shear, square = aspect * aspect;
  if (aspect > 0) {
    shear = tp_dmin(shear, tp_dmax(shear, most_by_diagonals * stretch) / tp_dmax(square, 1 / square));
    stretch = tp_dmax(stretch / 2 + sqrt(stretch * stretch / 4 + shear * shear) - shear * square, stretch / 10);
  }
  if (aspect > 0) shear *= (aspect + 1 / aspect) / 2;
  return share.stretch * stretch + share.shear * shear + share.bend * fabric->bend;
}

double tp_soft_default_stiffness(const tp_soft *soft, const tp_soft_defaults *defaults, uint32_t spring) {
  const tp_soft_model *model = tp_soft_model_of(soft);
  bool line = tp_soft_is_line(model, spring);
  const tp_substance *substance = tp_soft_substance_of(soft);
  if (substance->type == TP_SUBSTANCE_SOLID) return 0;
  if (substance->type == TP_SUBSTANCE_FABRIC && !line)
    return fabric_stiffness(substance, model->shares[spring],
                            spring < model->length_count ? aspect_of(model, spring) : 0);
  double inverse_mass = inverse_mass_of(soft, spring);
  if (spring >= model->length_count) {
    double most = angular_load * defaults->angular_rate * defaults->angular_rate / inverse_mass;
    return tp_dmin(model->shares[spring].bend * (line ? defaults->line_bend : defaults->bend), most);
  }
  // The short side of a long face stands for as many springs as a square one would have there.
  double sides = defaults->shape > 0 || spring >= model->edge_count ? 1 : tp_dmax(model->shares[spring].stretch, 1);
  double stiffness = tp_dmin(line ? defaults->line_stretch / model->edge : defaults->stretch * sides,
                             length_load * defaults->rate * defaults->rate / inverse_mass);
  return spring < model->edge_count ? stiffness : stiffness * defaults->shear / defaults->stretch;
}
