#include "solver/types/spring_network/rows.h"

// A row is never firmer than this many times its bodies' mass, or rows that disagree would magnify the rounding
// of their terms.
static const double firmest = 1e6;

// The hardest spring takes away one part in this many of its error in a substep.
static const double hardest = 13;

// An implicit step of f = −k C − c Ċ gives the impulse −h (c + h k)(Ċ + C k / (c + h k)) (Catto, "Soft constraints",
// 2011). A spring that is too stiff for the substep gets more damping. Otherwise it would undo at once what contacts do
// after it, and the two would pump energy into each other.
tp_gain tp_gain_of(tp_springiness law, double inverse_mass, double seconds) {
  double hardness = tp_dmin(1 + 4 * law.stiffness * inverse_mass * seconds * seconds, hardest);
  double resistance = 2 * law.damping * sqrt(law.stiffness / inverse_mass) + hardness * seconds * law.stiffness;
  return (tp_gain){seconds * resistance, law.stiffness / tp_dmax(resistance, DBL_MIN)};
}

void tp_rows_free(tp_rows *rows) {
  TP_RELEASE(rows->rows);
  TP_RELEASE(rows->terms);
  TP_RELEASE(rows->curves);
  TP_RELEASE(rows->geometric_stiffnesses);
  TP_RELEASE(rows->searches);
  TP_RELEASE(rows->changes);
}

size_t tp_rows_bytes(const tp_rows *rows) {
  return TP_BYTES(rows->rows) + TP_BYTES(rows->terms) + TP_BYTES(rows->curves) + TP_BYTES(rows->geometric_stiffnesses) +
         TP_BYTES(rows->searches) + TP_BYTES(rows->changes);
}

static tp_vec3 spin_from(const tp_solver_body *solver_body, tp_vec3 impulse) {
  return tp_mat3_apply(tp_solver_body_inverse_inertia(solver_body), impulse);
}

static void weigh(const tp_rows *rows, tp_row *row) {
  row->inverse_mass = 0;
  for (const tp_row_term *term = rows->terms.items + row->first, *end = term + row->count; term < end; term++) {
    const tp_solver_body *solver_body = &rows->motion->solver_bodies.items[term->slot];
    row->inverse_mass += tp_dot(tp_mul(solver_body->inverse_mass, term->linear), term->linear);
    if (tp_dot(term->angular, term->angular) == 0) continue;
    row->inverse_mass += tp_dot(spin_from(solver_body, term->angular), term->angular);
    row->turns = true;
  }
}

tp_row *tp_rows_close(tp_rows *rows) {
  const tp_row *last = rows->rows.count ? &rows->rows.items[rows->rows.count - 1] : NULL;
  tp_row row = {.first = last ? last->first + last->count : 0};
  row.count = rows->terms.count - row.first;
  if (!rows->failed) weigh(rows, &row);
  if (row.inverse_mass > 1e-30) {
    row.compliance = firmest * row.inverse_mass;
    if (TP_PUSH(rows->rows, row)) return &rows->rows.items[rows->rows.count - 1];
    rows->failed = true;
  }
  rows->terms.count = row.first;
  return NULL;
}

void tp_row_set(tp_row *row, tp_gain gain, double error) {
  row->compliance = tp_dmax(1 / tp_dmax(gain.gain, 1e-100), row->inverse_mass / firmest);
  row->bias = gain.bias_rate * error;
}

tp_row *tp_rows_spring(tp_rows *rows, tp_springiness law, double error) {
  tp_row *row = tp_rows_close(rows);
  if (row) tp_row_set(row, tp_gain_of(law, row->inverse_mass, rows->seconds), error);
  return row;
}

double tp_row_rate(const tp_rows *rows, const tp_row *row) {
  double rate = 0;
  for (const tp_row_term *term = rows->terms.items + row->first, *end = term + row->count; term < end; term++) {
    const tp_twist *velocity = &rows->motion->velocities[term->slot];
    rate += tp_ddot(tp_widen(term->linear), tp_widen(velocity->linear));
    if (row->turns) rate += tp_dot(term->angular, velocity->angular);
  }
  return rate;
}

void tp_motion_nudge(tp_motion *motion, uint32_t slot, tp_vec3 linear, tp_vec3 angular) {
  tp_twist *twists[] = {&motion->velocities[slot], &motion->unconstrained[slot]};
  for (int i = 0; slot && i < 2; i++) {
    twists[i]->linear = tp_add(twists[i]->linear, linear);
    twists[i]->angular = tp_add(twists[i]->angular, angular);
  }
}

void tp_rows_sweep(tp_rows *rows) {
  for (uint32_t i = 0; i < rows->rows.count; i++) {
    tp_row *row = &rows->rows.items[i];
    double rate = tp_row_rate(rows, row);
    float more = (float)(-(rate + row->bias + row->compliance * row->impulse) / (row->compliance + row->inverse_mass));
    row->impulse += more;
    for (const tp_row_term *term = rows->terms.items + row->first, *end = term + row->count; term < end; term++) {
      const tp_solver_body *solver_body = &rows->motion->solver_bodies.items[term->slot];
      tp_motion_nudge(rows->motion, term->slot, tp_mul(solver_body->inverse_mass, tp_scale(term->linear, more)),
                      row->turns ? spin_from(solver_body, tp_scale(term->angular, more)) : (tp_vec3){0});
    }
  }
}
