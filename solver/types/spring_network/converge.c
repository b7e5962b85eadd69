// Solves all rows together, by conjugate gradients on their impulses. So momentum is kept at every iteration.
#include "solver/types/spring_network/rows.h"

enum { MOST_ITERATIONS = 400 };

static const double tolerance = 1e-12; // on the square of the residual, as a share of the first

#define EACH_TERM(rows, row, term) \
  for (const tp_row_term *term = (rows)->terms.items + (row)->first, *end_ = term + (row)->count; term < end_; term++)

// Fills `changes` with what the searches' directions, as impulses, do to the velocities.
static void respond(tp_rows *rows) {
  tp_double_twist *changes = rows->changes.items;
  for (uint32_t i = 0; i < rows->terms.count; i++) changes[rows->terms.items[i].slot] = (tp_double_twist){0};
  for (uint32_t i = 0; i < rows->rows.count; i++) {
    const tp_row *row = &rows->rows.items[i];
    double impulse = rows->searches.items[i].direction;
    EACH_TERM(rows, row, term) {
      const tp_solver_body *solver_body = &rows->motion->solver_bodies.items[term->slot];
      tp_double_twist *change = &changes[term->slot];
      change->linear =
          tp_dadd_scaled(change->linear, tp_dmul(tp_widen(solver_body->inverse_mass), tp_widen(term->linear)), impulse);
      if (!row->turns) continue;
      tp_mat3 inverse = tp_solver_body_inverse_inertia(solver_body);
      tp_dvec3 torque = tp_dscale(tp_widen(term->angular), impulse);
      change->angular = tp_dadd(change->angular,
                                (tp_dvec3){tp_ddot(tp_widen(inverse.x), torque), tp_ddot(tp_widen(inverse.y), torque),
                                           tp_ddot(tp_widen(inverse.z), torque)});
    }
  }
}

// Returns the directions' product with what they make.
static double multiply(tp_rows *rows) {
  double curvature = 0;
  respond(rows);
  for (uint32_t i = 0; i < rows->rows.count; i++) {
    const tp_row *row = &rows->rows.items[i];
    tp_row_search *search = &rows->searches.items[i];
    search->product = row->compliance * search->direction;
    EACH_TERM(rows, row, term) {
      const tp_double_twist *change = &rows->changes.items[term->slot];
      search->product += tp_ddot(tp_widen(term->linear), change->linear);
      if (row->turns) search->product += tp_ddot(tp_widen(term->angular), change->angular);
    }
    curvature += search->direction * search->product;
  }
  return curvature;
}

static double eased(const tp_rows *rows, uint32_t i) {
  return rows->searches.items[i].residual / (rows->rows.items[i].inverse_mass + rows->rows.items[i].compliance);
}

static void apply(tp_rows *rows) {
  for (uint32_t i = 0; i < rows->rows.count; i++)
    rows->rows.items[i].impulse += rows->searches.items[i].direction = rows->searches.items[i].change;
  respond(rows);
  for (uint32_t i = 0; i < rows->terms.count; i++) {
    tp_double_twist *change = &rows->changes.items[rows->terms.items[i].slot];
    tp_motion_nudge(rows->motion, rows->terms.items[i].slot, tp_narrow(change->linear), tp_narrow(change->angular));
    *change = (tp_double_twist){0};
  }
}

void tp_rows_converge(tp_rows *rows) {
  uint32_t count = rows->rows.count;
  rows->failed |= !TP_RESERVE(rows->searches, count) || !TP_RESERVE(rows->changes, rows->motion->count);
  if (rows->failed) return;
  tp_row_search *searches = rows->searches.items;
  double left = 0;
  for (uint32_t i = 0; i < count; i++) {
    const tp_row *row = &rows->rows.items[i];
    searches[i] = (tp_row_search){.residual = -(tp_row_rate(rows, row) + row->bias + row->compliance * row->impulse)};
    searches[i].direction = eased(rows, i);
    left += searches[i].residual * searches[i].direction;
  }
  double enough = tolerance * left;
  for (uint32_t iteration = 0; iteration < MOST_ITERATIONS && left > enough; iteration++) {
    double curvature = multiply(rows), before = left;
    if (!(curvature > 0)) break;
    left = 0;
    for (uint32_t i = 0; i < count; i++) {
      searches[i].change += before / curvature * searches[i].direction;
      searches[i].residual -= before / curvature * searches[i].product;
      left += searches[i].residual * eased(rows, i);
    }
    for (uint32_t i = 0; i < count; i++) searches[i].direction = eased(rows, i) + left / before * searches[i].direction;
  }
  apply(rows);
}
