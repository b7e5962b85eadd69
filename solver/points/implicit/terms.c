#include "solver/points/implicit/terms.h"

#include "solver/core/tolerances/points.h"

static void add_link(tp_equations *equations, uint32_t a, uint32_t b, double stiffness) {
  if (stiffness != 0) equations->links.items[equations->links.count++] = (tp_coupling){a, b, stiffness};
}

static void take_gradients(tp_term *term, const tp_lanes3 *gradients, uint32_t lane) {
  for (uint32_t i = 0; i < term->count; i++)
    term->gradients[i] = (tp_vec3){gradients[i].x[lane], gradients[i].y[lane], gradients[i].z[lane]};
}

// A loaded spring resists the turning of its own edges (geometric stiffness, Tournier and others 2015).
static void add_turning(tp_equations *equations, const tp_term *term, tp_spring_kind kind, double force, double value) {
  const uint32_t *nodes = term->nodes;
  if (kind == TP_SPRING_LENGTH && value > 0) add_link(equations, nodes[0], nodes[1], force / value);
  for (uint32_t side = 0; side < 2 && kind != TP_SPRING_LENGTH; side++) {
    uint32_t tip = kind == TP_SPRING_BEND ? 2 * side : 2 + side;
    add_link(equations, nodes[tip], nodes[1], force * tp_dot(term->gradients[tip], term->gradients[tip]));
  }
}

// From the nearest place on the line through the last two corners to the first, or from the second if those are one.
static tp_vec3 arm_of(const tp_vec3 corners[3], float *along) {
  tp_vec3 line = tp_sub(corners[2], corners[1]), span = tp_sub(corners[0], corners[1]);
  *along = tp_dot(line, line) > 0 ? tp_dot(span, line) / tp_dot(line, line) : 0;
  return tp_add_scaled(span, line, -*along);
}

// An angle jumps when one of its arms shrinks to nothing, and would fling the body. So a crushed arm pushes back.
static double add_prop(tp_equations *equations, const tp_implicit_body *body, const uint32_t nodes[3],
                       double stiffness) {
  const tp_point_row *rows = body->set->rows;
  const tp_match *rest = body->rest;
  float along;
  tp_vec3 natural = arm_of((tp_vec3[]){rest[nodes[0]].natural, rest[nodes[1]].natural, rest[nodes[2]].natural}, &along);
  tp_vec3 arm = arm_of((tp_vec3[]){rows[nodes[0]].at, rows[nodes[1]].at, rows[nodes[2]].at}, &along);
  float least = TP_IMPLICIT_SHORTEST_ARM * TP_IMPLICIT_SHORTEST_ARM * tp_dot(natural, natural);
  if (!(tp_dot(arm, arm) < least)) return 0;
  tp_vec3 out = tp_normalize(arm);
  tp_term term = {nodes[1] == nodes[2] ? 2 : 3,
                  {nodes[0], nodes[1], nodes[2]},
                  {out, tp_scale(out, along - 1), tp_scale(out, -along)},
                  stiffness / least};
  return tp_equations_add(equations, &term, tp_length(arm) - sqrtf(least));
}

static double add_props(tp_equations *equations, const tp_implicit_body *body, const tp_spring *spring,
                        double stiffness) {
  const uint32_t *at = spring->points;
  double energy = add_prop(equations, body, (uint32_t[]){at[0], at[1], at[1]}, stiffness);
  if (spring->kind == TP_SPRING_BEND)
    return energy + add_prop(equations, body, (uint32_t[]){at[2], at[1], at[1]}, stiffness);
  for (int i = 2; i < 4; i++) energy += add_prop(equations, body, (uint32_t[]){at[i], at[0], at[1]}, stiffness);
  return energy;
}

static double add_spring(tp_implicit *implicit, const tp_implicit_body *body, uint32_t index) {
  const tp_springs *springs = body->springs;
  const tp_spring *spring = &springs->layout->springs[index];
  uint32_t batch = springs->layout->slots[index] / TP_LANES, lane = springs->layout->slots[index] % TP_LANES;
  const tp_spring_slope *slope = &springs->slopes.items[batch];
  tp_spring_load *load = &implicit->loads.items[index];
  double compliance = springs->aims.items[batch].compliance[lane], value = slope->value[lane];
  load->term = TP_NONE;
  if (compliance < 0 || !(slope->inverse_mass[lane] > 0)) return 0;
  tp_term term = {spring->kind + 2,
                  {spring->points[0], spring->points[1], spring->points[2], spring->points[3]},
                  .stiffness = 1 / tp_dmax(compliance, slope->inverse_mass[lane] / TP_IMPLICIT_HARDEST)};
  take_gradients(&term, slope->along, lane);
  load->term = implicit->equations.terms.count;
  load->error = slope->error[lane];
  double energy = tp_equations_add(&implicit->equations, &term, load->error);
  double force = implicit->buckles ? tp_dmax(load->force, 0) : load->force;
  if (spring->kind != TP_SPRING_LENGTH) force = tp_dmax(fabs(load->force) - 4 * term.stiffness * slope->noise[lane], 0);
  add_turning(&implicit->equations, &term, spring->kind, force, value);
  if (spring->kind != TP_SPRING_LENGTH) energy += add_props(&implicit->equations, body, spring, term.stiffness);
  if (spring->kind != TP_SPRING_BEND) return energy;
  // A bend that would be straight is as stiff out of its plane as in it.
  if (springs->aims.items[batch].target[lane] > 0.01f && force < term.stiffness * value) term.stiffness = force / value;
  take_gradients(&term, slope->across, lane);
  tp_equations_add(&implicit->equations, &term, 0);
  return energy;
}

static double add_pressure(tp_equations *equations, const tp_implicit_body *body) {
  tp_gas_slope slope =
      tp_pressure_linearise(body->pressure, body->set, &body->set->island->division.step, TP_IMPLICIT_HARDEST);
  tp_dvec3 *mode = tp_dense_term(equations, equations->mode_count);
  equations->mode_stiffnesses[equations->mode_count++] = slope.stiffness;
  for (uint32_t i = 0; i < body->set->count; i++) {
    mode[i] = tp_widen(body->pressure->gradients.items[i]);
    equations->residuals.items[i] = tp_dadd_scaled(equations->residuals.items[i], mode[i], slope.push);
  }
  return slope.energy;
}

#define EACH_WEIGHTY(fit, each) \
  for (const tp_match_pull *each = (fit)->first; each < (fit)->end; each++) \
    if (each->weight > 0)

// Adds a rigid motion of the goals, less its share in those before it, with a stiffness that cancels the points' holds.
// It also takes out of the pulls what their rounding has left of that motion.
static void free_motion(tp_equations *equations, const tp_implicit_body *body, uint32_t first, int which) {
  const tp_match_fit *fit = body->matching->fits.items;
  const tp_point_row *rows = body->set->rows;
  tp_dvec3 *mode = tp_dense_term(equations, equations->mode_count),
           axis = {which % 3 == 0, which % 3 == 1, which % 3 == 2};
  double whole = 0, left = 0, pull = 0;
  for (uint32_t i = 0; i < body->set->count; i++) mode[i] = (tp_dvec3){0};
  EACH_WEIGHTY(fit, each) {
    tp_dvec3 motion =
        which < 3 ? axis : tp_dcross(axis, tp_dadd(tp_widen(rows[each->point].at), tp_match_way(fit, each, rows)));
    mode[each->point] = tp_dscale(motion, each->weight);
    whole += tp_ddot(motion, mode[each->point]);
  }
  for (uint32_t before = first; before < equations->mode_count; before++) {
    const tp_dvec3 *other = tp_dense_term(equations, before);
    double share = 0;
    EACH_WEIGHTY(fit, each) share += tp_ddot(mode[each->point], other[each->point]) / each->weight;
    for (uint32_t i = 0; i < body->set->count; i++)
      mode[i] = tp_dadd_scaled(mode[i], other[i], share * equations->mode_stiffnesses[before]);
  }
  EACH_WEIGHTY(fit, each) {
    left += tp_ddot(mode[each->point], mode[each->point]) / each->weight;
    pull += tp_ddot(mode[each->point], tp_match_way(fit, each, rows));
  }
  if (!(left > 1e-12 * whole)) return;
  equations->mode_stiffnesses[equations->mode_count++] = -1 / left;
  for (uint32_t i = 0; i < body->set->count; i++)
    equations->residuals.items[i] = tp_dadd_scaled(equations->residuals.items[i], mode[i], -pull / left);
}

static double add_matching(tp_equations *equations, const tp_implicit_body *body) {
  tp_matching_linearise(body->matching, body->set, &body->set->island->division.step, TP_IMPLICIT_HARDEST / 100);
  const tp_match_fit *fit = body->matching->fits.items;
  double energy = 0;
  for (uint32_t i = 0; i < body->set->count; i++) equations->nodes.items[i].hold = 0;
  EACH_WEIGHTY(fit, each) {
    tp_dvec3 way = tp_match_way(fit, each, body->set->rows), *residual = &equations->residuals.items[each->point];
    equations->nodes.items[each->point].hold = each->weight;
    *residual = tp_dadd_scaled(*residual, way, each->weight);
    energy += each->weight * tp_ddot(way, way) / 2;
  }
  for (int which = 0, first = (int)equations->mode_count; which < 6; which++)
    free_motion(equations, body, first, which);
  return energy;
}

double tp_implicit_linearise(tp_implicit *implicit, const tp_implicit_body *body) {
  tp_equations *equations = &implicit->equations;
  double energy = 0;
  equations->terms.count = equations->links.count = equations->mode_count = 0;
  for (uint32_t i = 0; i < equations->nodes.count; i++) {
    tp_node *node = &equations->nodes.items[i];
    equations->residuals.items[i] = tp_dscale(implicit->offsets.items[i], -node->mass);
    energy -= tp_ddot(equations->residuals.items[i], implicit->offsets.items[i]) / 2;
  }
  const tp_step_context *step = &body->set->island->division.step;
  tp_springs_run(body->springs, TP_PICK_KERNEL(step->simd, tp_springs_linearise), body->set, step);
  for (uint32_t i = 0; i < body->springs->layout->spring_count; i++) energy += add_spring(implicit, body, i);
  energy += tp_supports_linearise(&implicit->supports, equations, implicit->offsets.items);
  if (body->pressure) energy += add_pressure(equations, body);
  if (body->matching && body->matching->fits.items->weight > 0) energy += add_matching(equations, body);
  return energy;
}
