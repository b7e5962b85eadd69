// The part in a step of a soft body whose material is a solid.
#include "solver/core/tolerances/points.h"
#include "solver/linear/symmetric.h"
#include "solver/types/soft/defaults.h"

static tp_soft *owner_of(const tp_point_set *set) { return (tp_soft *)tp_point_set_owner(set); }

// Its slowest wobble has about ω = 2 √(μ / ρ) / size, and gets half of the set share of critical damping. That misses
// a bounce on the ground, and the swing of a load. The creep takes those, with a time between theirs.
void tp_soft_tune_solid(tp_soft *soft) {
  const tp_soft_model *model = tp_soft_model_of(soft);
  const tp_substance *solid = tp_soft_substance_of(soft);
  double damping = tp_soft_parameters_of(soft)->structural.damping.value;
  soft->cells = (tp_cells){&model->grid, soft->mass, solid->young_modulus, solid->poisson_ratio, .damping = damping};
  double shear_modulus = solid->young_modulus / (2 * (1 + solid->poisson_ratio));
  soft->settling =
      (float)tp_dmin(damping * 2 * sqrt(shear_modulus * model->grid.volume / soft->mass) / model->size, 1e20);
  soft->carrying.carrier.friction_lag =
      (float)tp_dmin(TP_FRICTION_LAG * model->size / sqrt(shear_modulus * model->grid.volume / soft->mass), 1e20);
  double bouncing = 2 * sqrt(solid->young_modulus * model->grid.volume / soft->mass) / model->size;
  soft->cells.creep_share = TP_CELL_CREEP_SHARE * tp_dmin(damping, 1);
  soft->cells.creep_seconds = sqrt(tp_soft_natural_seconds(soft) / (TP_LOADED_SWING * bouncing));
  tp_carrying_configure(&soft->carrying, &model->grid, soft->mass);
  tp_set_parts_of_cells(&soft->parts, &model->grid);
}

// From the centre of mass of the cells, at rest.
static tp_dvec3 arm_of(const tp_cell_grid *grid, uint32_t point, tp_dvec3 center) {
  tp_dvec3 arm = tp_dneg(center);
  for (int i = 0; i < 8; i++)
    arm = tp_dadd_scaled(arm, tp_widen(grid->nodes[grid->embeddings[point].nodes[i]]),
                         grid->embeddings[point].weights[i]);
  return arm;
}

// m ← m (1 − b·r), with (Σ m r rᵀ) b = Σ m r. So a spin or a push about the points' centre is one about the body's.
static void center_masses(const tp_cell_grid *grid, tp_component_points points, tp_dvec3 center, double *masses) {
  const double least = 0.05;
  tp_dvec3 moment = {0}, slope;
  tp_symmetric spread = {0};
  TP_EACH_COMPONENT_POINT(points, i) {
    tp_dvec3 arm = arm_of(grid, i, center);
    moment = tp_dadd_scaled(moment, arm, masses[i]);
    spread = tp_symmetric_add(spread, tp_symmetric_outer(arm, arm, masses[i]));
  }
  if (!tp_symmetric_solve(spread, moment, &slope)) return;
  TP_EACH_COMPONENT_POINT(points, i) masses[i] *= tp_dmax(1 - tp_ddot(slope, arm_of(grid, i, center)), least);
}

// The points of each component get the share that its cells have.
void tp_soft_center_masses(tp_soft *soft) {
  const tp_cell_grid *grid = &tp_soft_model_of(soft)->grid;
  double *masses = soft->masses.items;
  for (uint32_t part = 0, node = 0; part <= grid->components.further_count; part++) {
    tp_component_points points =
        tp_component_points_of(&grid->components, part, soft->point_object.object.element_count);
    tp_dvec3 moment = {0};
    double share = 0, total = DBL_MIN;
    for (; node < grid->node_ends[part]; node++) {
      moment = tp_dadd_scaled(moment, tp_widen(grid->nodes[node]), grid->shares[node]);
      share += grid->shares[node];
    }
    center_masses(grid, points, tp_dscale(moment, 1 / share), masses);
    TP_EACH_COMPONENT_POINT(points, i) total += masses[i];
    TP_EACH_COMPONENT_POINT(points, i) masses[i] *= share / total;
  }
}

static double kinetic_energy(const tp_point_set *set) {
  double sum = 0;
  for (uint32_t i = 0; i < set->count; i++)
    sum += set->masses[i] * tp_ddot(tp_widen(set->velocities[i]), tp_widen(set->velocities[i])) / 2;
  return sum;
}

// The nodes hold their velocities only while it runs freely.
double tp_soft_energy_share(const tp_soft *soft) {
  const tp_point_set *set = &soft->point_object.set;
  if (!set->carried || !set->free || !soft->carrying.placed) return 1;
  double own = kinetic_energy(set);
  return own > 0 ? tp_dmin(kinetic_energy(&soft->carrying.carrier.nodes) / own, 2) : 1;
}

// Softened, it is coarse once its own weight strains it visibly.
static bool begin(tp_point_set *set, const tp_step_context *step) {
  tp_soft *soft = owner_of(set);
  const tp_soft_model *model = tp_soft_model_of(soft);
  bool accurate = tp_soft_parameters_of(soft)->accurate;
  tp_soft_follow_meshes(soft, step);
  tp_carrying_begin(&soft->carrying, set);
  soft->cells.strains = soft->carrying.strains.items;
  float rate = tp_cells_rate(&soft->cells), work = tp_cells_work(&soft->cells) + 2 * (float)soft->carrying.pins.count;
  double strain = soft->mass / model->grid.volume * tp_length(step->gravity) * model->size / soft->cells.young_modulus;
  // One that is held out bends, by as much more as it is slender.
  bool held = soft->carrying.pins.count || set->attached;
  if (held) strain *= tp_dmax(model->size * model->size * model->size / model->grid.volume, 1);
  float needed = rate * (float)tp_dmin(sqrt(strain / TP_COARSE_STRAIN), 0.9);
  float budget =
      tp_clamp(accurate ? FLT_MAX : work * needed * (held ? 1.2f : 1), TP_POINT_BUDGET, TP_POINT_GREAT_BUDGET);
  soft->affordable_rate = tp_affordable_rate(work, budget, step);
  // Many contacts share each node, and a pass leaves them an overlap of up to g h² for each cell that lies on it.
  tp_vec3 cell = model->grid.cell;
  rate = tp_max(rate, sqrtf(tp_length(step->gravity) / (TP_CARRIED_OVERLAP * tp_max(cell.x, tp_max(cell.y, cell.z)))));
  set->demand = (tp_demand){tp_min(accurate ? 2 * rate : rate, soft->affordable_rate), work, .needed = needed};
  return true;
}

static bool divide(tp_point_set *set, const tp_point_division *division) {
  tp_soft *soft = owner_of(set);
  float seconds = division->step.substep_seconds;
  tp_cells_set_gains(&soft->cells, seconds, tp_min(soft->affordable_rate, 1.001f / seconds));
  return true;
}

static void accelerate(tp_point_set *set, const tp_point_division *division) {
  tp_soft *soft = owner_of(set);
  tp_point_set *nodes = &soft->carrying.carrier.nodes;
  if (division->phase == 0 && soft->settling > 0)
    tp_set_parts_settle(&soft->parts, nodes, soft->settling, tp_turn_seconds(division, 1));
  tp_cells_accelerate(&soft->cells, nodes, &division->step);
}

static void project(tp_point_set *set, const tp_point_division *division, uint32_t round) {
  (void)round;
  tp_carrying_hold_pins(&owner_of(set)->carrying, set, division);
}

static void end(tp_point_set *set, const tp_step_context *step) {
  tp_carrying_end(&owner_of(set)->carrying, set, step);
}

// Each node is taken to lie where the affine map that fits the points best would put it.
static void inertia(const tp_point_set *set, tp_dvec3 center, tp_dvec3 columns[3]) {
  const tp_soft *soft = owner_of(set);
  const tp_cell_grid *grid = &tp_soft_model_of(soft)->grid;
  tp_dvec3 middle = {0}, slopes[3] = {{0}};
  tp_symmetric spread = {0}, sum = {0};
  for (uint32_t i = 0; i < grid->node_count; i++)
    middle = tp_dadd_scaled(middle, tp_widen(grid->nodes[i]), grid->shares[i]);
  for (uint32_t i = 0; i < set->count; i++) {
    tp_dvec3 arm = arm_of(grid, i, middle), now = tp_dsub(set->positions[i], center);
    spread = tp_symmetric_add(spread, tp_symmetric_outer(arm, arm, soft->masses.items[i]));
    for (int axis = 0; axis < 3; axis++)
      slopes[axis] = tp_dadd_scaled(slopes[axis], arm, soft->masses.items[i] * tp_dcomponent(now, axis));
  }
  for (int axis = 0; axis < 3; axis++)
    if (!tp_symmetric_solve(spread, slopes[axis], &slopes[axis])) return;
  for (uint32_t i = 0; i < grid->node_count; i++) {
    tp_dvec3 arm = tp_dsub(tp_widen(grid->nodes[i]), middle);
    tp_symmetric_add_inertia(&sum,
                             (tp_dvec3){tp_ddot(slopes[0], arm), tp_ddot(slopes[1], arm), tp_ddot(slopes[2], arm)},
                             soft->mass * grid->shares[i]);
  }
  for (int axis = 0; axis < 3; axis++)
    columns[axis] = tp_symmetric_apply(&sum, (tp_dvec3){axis == 0, axis == 1, axis == 2});
}

static void stopped(tp_point_set *set, uint32_t point, tp_event_type reason) {
  owner_of(set)->carrying.placed = false;
  tp_point_object_stopped(set, point, reason);
}

const tp_point_hooks tp_soft_solid_hooks = {.begin = begin,
                                            .divide = divide,
                                            .accelerate = accelerate,
                                            .project = project,
                                            .end = end,
                                            .inertia = inertia,
                                            .on_impact = tp_point_object_on_impact,
                                            .stopped = stopped};
