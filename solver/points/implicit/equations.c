#include "solver/points/implicit/equations.h"

#include "solver/core/assert.h"
#include "solver/linear/conjugate_gradients.h"
#include "solver/points/implicit/factors.h"

enum { MOST_STEPS = 1000, MOST_GUIDED_STEPS = 30 };

#define EACH(type, item, array) for (type *item = (array).items; item < (array).items + (array).count; item++)

double tp_equations_add(tp_equations *equations, const tp_term *term, double error) {
  for (uint32_t i = 0; i < term->count; i++) {
    TP_ASSERT(term->nodes[i] < equations->nodes.count);
    tp_dvec3 *residual = &equations->residuals.items[term->nodes[i]];
    *residual = tp_dadd_scaled(*residual, tp_widen(term->gradients[i]), -term->stiffness * error);
  }
  TP_ASSERT(equations->terms.count < equations->terms.capacity);
  equations->terms.items[equations->terms.count++] = *term;
  return term->stiffness * error * error / 2;
}

double tp_term_change(const tp_equations *equations, const tp_term *term) {
  double change = 0;
  for (uint32_t i = 0; i < term->count; i++)
    change += tp_ddot(tp_widen(term->gradients[i]), equations->steps.items[term->nodes[i]]);
  return change;
}

typedef struct solving {
  const tp_equations *equations;
  const tp_factors *factors;
  double tolerance;
} solving;

static void multiply(void *context, const double *vector, double *result) {
  const tp_equations *equations = ((const solving *)context)->equations;
  const tp_dvec3 *x = (const tp_dvec3 *)vector;
  tp_dvec3 *product = (tp_dvec3 *)result;
  for (uint32_t i = 0; i < equations->nodes.count; i++)
    product[i] = tp_dscale(x[i], equations->nodes.items[i].mass + equations->nodes.items[i].hold);
  EACH(const tp_term, term, equations->terms) {
    double change = 0;
    for (uint32_t i = 0; i < term->count; i++) change += tp_ddot(tp_widen(term->gradients[i]), x[term->nodes[i]]);
    for (uint32_t i = 0; i < term->count; i++)
      product[term->nodes[i]] =
          tp_dadd_scaled(product[term->nodes[i]], tp_widen(term->gradients[i]), change * term->stiffness);
  }
  EACH(const tp_coupling, link, equations->links) {
    tp_dvec3 pull = tp_dscale(tp_dsub(x[link->a], x[link->b]), link->stiffness);
    product[link->a] = tp_dadd(product[link->a], pull);
    product[link->b] = tp_dsub(product[link->b], pull);
  }
  for (uint32_t index = 0; index < equations->mode_count; index++) {
    const tp_dvec3 *mode = tp_dense_term(equations, index);
    double change = 0;
    for (uint32_t i = 0; i < equations->mode_length; i++) change += tp_ddot(mode[i], x[i]);
    for (uint32_t i = 0; i < equations->mode_length; i++)
      product[i] = tp_dadd_scaled(product[i], mode[i], change * equations->mode_stiffnesses[index]);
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

static bool is_solved(void *context, const double *vector) {
  const solving *at = context;
  const tp_dvec3 *residuals = (const tp_dvec3 *)vector;
  for (uint32_t i = 0; i < at->equations->nodes.count; i++) {
    double most = at->tolerance * at->equations->nodes.items[i].mass;
    if (most > 0 && !(tp_ddot(residuals[i], residuals[i]) <= most * most)) return false;
  }
  return true;
}

static void precondition(void *context, const double *vector, double *result) {
  const solving *at = context;
  bool factorised = at->factors->factorised;
  for (uint32_t i = 0; i < at->equations->nodes.count; i++) {
    const tp_node *node = &at->equations->nodes.items[i];
    double factor = factorised ? 1 : 1 / node->diagonal;
    ((tp_dvec3 *)result)[i] = node->mass > 0 ? tp_dscale(((const tp_dvec3 *)vector)[i], factor) : (tp_dvec3){0};
  }
  if (factorised) tp_sparse_ldlt_solve(&at->factors->ldlt, result);
}

// Goes on from the present steps.
static tp_convergence iterate(tp_equations *equations, const tp_factors *factors, double tolerance, uint32_t steps) {
  if (!factors->factorised) sum_diagonal(equations);
  tp_linear_system system = {.size = 3 * equations->nodes.count,
                             .context = &(solving){equations, factors, tolerance},
                             .multiply = multiply,
                             .precondition = precondition,
                             .is_solved = is_solved,
                             .max_iterations = steps};
  return tp_conjugate_gradients(&system, (double *)equations->steps.items, (double *)equations->residuals.items,
                                (double *)equations->scratch.items);
}

bool tp_equations_solve(tp_equations *equations, tp_factors *factors, double tolerance) {
  for (uint32_t i = 0; i < equations->nodes.count; i++) equations->steps.items[i] = (tp_dvec3){0};
  // Both in multiplications.
  double step =
      60.0 * (equations->terms.count + equations->nodes.count) + (factors->factorised ? 2 * factors->size : 0);
  uint32_t budget = factors->work > 0 ? (uint32_t)tp_dmin(factors->work / step, MOST_STEPS) : MOST_STEPS;
  tp_convergence reached = iterate(equations, factors, tolerance, budget);
  if (reached != TP_UNFINISHED || factors->work == 0) return reached != TP_INDEFINITE;
  return tp_factors_factorise(factors, equations) &&
         iterate(equations, factors, tolerance, MOST_GUIDED_STEPS) != TP_INDEFINITE;
}
