#include "solver/points/implicit/equations.h"

#include "solver/points/implicit/skyline_cholesky.h"

enum { MOST_STEPS = 1000, MOST_GUIDED_STEPS = 30 };

#define EACH(type, item, array) for (type *item = (array).items; item < (array).items + (array).count; item++)

double tp_equations_add(tp_equations *equations, const tp_term *term, double error) {
  for (uint32_t i = 0; i < term->count; i++) {
    tp_node *node = &equations->nodes.items[term->nodes[i]];
    node->residual = tp_dadd_scaled(node->residual, tp_widen(term->gradients[i]), -term->stiffness * error);
  }
  equations->terms.items[equations->terms.count++] = *term;
  return term->stiffness * error * error / 2;
}

double tp_term_change(const tp_equations *equations, const tp_term *term) {
  double change = 0;
  for (uint32_t i = 0; i < term->count; i++)
    change += tp_ddot(tp_widen(term->gradients[i]), equations->nodes.items[term->nodes[i]].step);
  return change;
}

static void multiply(tp_equations *equations) {
  tp_node *nodes = equations->nodes.items;
  EACH(tp_node, node, equations->nodes) node->product = tp_dscale(node->direction, node->mass + node->hold);
  EACH(const tp_term, term, equations->terms) {
    double change = 0;
    for (uint32_t i = 0; i < term->count; i++)
      change += tp_ddot(tp_widen(term->gradients[i]), nodes[term->nodes[i]].direction);
    for (uint32_t i = 0; i < term->count; i++) {
      tp_node *node = &nodes[term->nodes[i]];
      node->product = tp_dadd_scaled(node->product, tp_widen(term->gradients[i]), change * term->stiffness);
    }
  }
  EACH(const tp_coupling, link, equations->links) {
    tp_dvec3 pull = tp_dscale(tp_dsub(nodes[link->a].direction, nodes[link->b].direction), link->stiffness);
    nodes[link->a].product = tp_dadd(nodes[link->a].product, pull);
    nodes[link->b].product = tp_dsub(nodes[link->b].product, pull);
  }
  for (uint32_t index = 0; index < equations->mode_count; index++) {
    const tp_dvec3 *mode = tp_dense_term(equations, index);
    double change = 0;
    for (uint32_t i = 0; i < equations->mode_length; i++) change += tp_ddot(mode[i], nodes[i].direction);
    for (uint32_t i = 0; i < equations->mode_length; i++)
      nodes[i].product = tp_dadd_scaled(nodes[i].product, mode[i], change * equations->mode_stiffnesses[index]);
  }
}

static void sum_diagonal(tp_equations *equations) {
  tp_node *nodes = equations->nodes.items;
  EACH(tp_node, node, equations->nodes) node->diagonal = node->mass + node->hold;
  EACH(const tp_term, term, equations->terms) {
    for (uint32_t i = 0; i < term->count; i++)
      nodes[term->nodes[i]].diagonal += term->stiffness * tp_dot(term->gradients[i], term->gradients[i]) / 3;
  }
  EACH(const tp_coupling, link, equations->links) {
    nodes[link->a].diagonal += tp_dmax(link->stiffness, 0);
    nodes[link->b].diagonal += tp_dmax(link->stiffness, 0);
  }
}

static bool is_solved(const tp_equations *equations, double tolerance) {
  EACH(const tp_node, node, equations->nodes) {
    double most = tolerance * node->mass;
    if (node->mass > 0 && tp_ddot(node->residual, node->residual) > most * most) return false;
  }
  return true;
}

// Leaves a rough solution for the residuals in the products.
static void precondition(tp_equations *equations, tp_skyline_cholesky *cholesky) {
  if (cholesky->factorised) {
    tp_skyline_cholesky_solve(cholesky, equations);
    return;
  }
  EACH(tp_node, node, equations->nodes) {
    node->product = tp_dscale(node->residual, node->mass > 0 ? 1 / node->diagonal : 0);
  }
}

typedef enum outcome { SOLVED, UNFINISHED, INDEFINITE } outcome;

// Goes on from the present steps.
static outcome iterate(tp_equations *equations, tp_skyline_cholesky *cholesky, double tolerance, uint32_t steps) {
  double last = 1;
  EACH(tp_node, node, equations->nodes) node->direction = (tp_dvec3){0};
  if (!cholesky->factorised) sum_diagonal(equations);
  for (; steps > 0 && !is_solved(equations, tolerance); steps--) {
    precondition(equations, cholesky);
    double size = 0, curvature = 0;
    EACH(const tp_node, node, equations->nodes) size += tp_ddot(node->residual, node->product);
    EACH(tp_node, node, equations->nodes) node->direction = tp_dadd_scaled(node->product, node->direction, size / last);
    multiply(equations);
    EACH(const tp_node, node, equations->nodes) curvature += tp_ddot(node->direction, node->product);
    if (!(size > 0 && curvature > 0)) return INDEFINITE;
    EACH(tp_node, node, equations->nodes) {
      node->step = tp_dadd_scaled(node->step, node->direction, size / curvature);
      node->residual = tp_dadd_scaled(node->residual, node->product, -size / curvature);
    }
    last = size;
  }
  return is_solved(equations, tolerance) ? SOLVED : UNFINISHED;
}

bool tp_equations_solve(tp_equations *equations, tp_skyline_cholesky *cholesky, double tolerance) {
  EACH(tp_node, node, equations->nodes) node->step = (tp_dvec3){0};
  // Both in products, as in the skyline's inner loop.
  double step =
      60.0 * (equations->terms.count + equations->nodes.count) + (cholesky->factorised ? 2.0 * cholesky->size : 0);
  uint32_t budget = cholesky->size ? (uint32_t)tp_dmin(cholesky->work / step, MOST_STEPS) : MOST_STEPS;
  outcome reached = iterate(equations, cholesky, tolerance, budget);
  if (reached != UNFINISHED || !cholesky->size) return reached != INDEFINITE;
  return tp_skyline_cholesky_factorise(cholesky, equations) &&
         iterate(equations, cholesky, tolerance, MOST_GUIDED_STEPS) != INDEFINITE;
}
