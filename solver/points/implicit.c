#include "solver/points/implicit.h"

enum { NEWTON_STEPS = 12, HALVINGS = 6, GRADIENT_STEPS = 600 };

typedef struct tp_implicit_point {
  tp_vec3 predicted, last;
  tp_dvec3 step, residual, direction, product;
  double mass, diagonal; // the latter is inverted once summed
} point;

// Adds stiffness * gradients * gradients to the matrix; and for a taut spring, `tension` against any relative motion.
typedef struct tp_implicit_term {
  uint32_t count, points[4];
  tp_vec3 gradients[4];
  double stiffness, tension;
} term;

bool tp_implicit_reserve(tp_implicit *implicit, tp_springs *springs, uint32_t point_count) {
  return TP_RESERVE(implicit->points, point_count) &&
         TP_RESERVE(implicit->terms, 2 * (size_t)springs->layout->spring_count) &&
         TP_RESERVE(springs->slopes, springs->layout->batch_count);
}

void tp_implicit_free(tp_implicit *implicit) {
  TP_RELEASE(implicit->points);
  TP_RELEASE(implicit->terms);
}

size_t tp_implicit_bytes(const tp_implicit *implicit) { return TP_BYTES(implicit->points) + TP_BYTES(implicit->terms); }

static void add_term(tp_implicit *implicit, term added, const tp_lanes3 *gradients, uint32_t lane, double error) {
  for (uint32_t i = 0; i < added.count; i++) {
    point *at = &implicit->points.items[added.points[i]];
    tp_vec3 gradient = added.gradients[i] = (tp_vec3){gradients[i].x[lane], gradients[i].y[lane], gradients[i].z[lane]};
    at->residual = tp_dadd_scaled(at->residual, tp_widen(gradient), -added.stiffness * error);
    at->diagonal += added.stiffness * tp_dot(gradient, gradient) / 3 + added.tension;
  }
  implicit->terms.items[implicit->terms.count++] = added;
}

// Sets up Newton's equations at the rows, and returns twice the energy that the substep makes least.
static double linearise(tp_implicit *implicit, tp_springs *springs, tp_point_set *set, const tp_pass *pass) {
  double energy = 0;
  tp_springs_run(springs, TP_SPRINGS_LINEARISE, set, pass, false);
  for (uint32_t i = 0; i < set->count; i++) {
    point *at = &implicit->points.items[i];
    tp_dvec3 back = tp_widen(tp_sub(at->predicted, set->rows[i].at));
    at->residual = tp_dscale(back, at->mass);
    at->diagonal = at->mass;
    energy += tp_ddot(back, at->residual);
  }
  implicit->terms.count = 0;
  for (uint32_t i = 0; i < springs->layout->spring_count; i++) {
    const tp_spring *spring = &springs->layout->springs[i];
    uint32_t batch = springs->layout->slots[i] / TP_LANES, lane = springs->layout->slots[i] % TP_LANES;
    const tp_spring_slope *slope = &springs->slopes.items[batch];
    double stiffness = 1.0 / springs->aims.items[batch].compliance[lane], error = slope->error[lane];
    if (stiffness < 0) continue;
    term added = {spring->kind + 2,
                  {spring->points[0], spring->points[1], spring->points[2], spring->points[3]},
                  .stiffness = stiffness};
    if (spring->kind == TP_SPRING_LENGTH && error > 0 && slope->value[lane] > 0)
      added.tension = stiffness * error / slope->value[lane];
    add_term(implicit, added, slope->along, lane, error);
    if (spring->kind == TP_SPRING_BEND) add_term(implicit, added, slope->across, lane, 0);
    energy += stiffness * error * error;
  }
  return energy;
}

static void multiply(tp_implicit *implicit, uint32_t count) {
  point *points = implicit->points.items;
  for (uint32_t i = 0; i < count; i++) points[i].product = tp_dscale(points[i].direction, points[i].mass);
  for (const term *at = implicit->terms.items; at < implicit->terms.items + implicit->terms.count; at++) {
    double change = 0;
    for (uint32_t i = 0; i < at->count; i++)
      change += tp_ddot(tp_widen(at->gradients[i]), points[at->points[i]].direction);
    for (uint32_t i = 0; i < at->count; i++) {
      point *to = &points[at->points[i]];
      to->product = tp_dadd_scaled(to->product, tp_widen(at->gradients[i]), change * (at->stiffness - at->tension));
      if (at->tension > 0)
        to->product =
            tp_dadd_scaled(to->product, tp_dsub(to->direction, points[at->points[1 - i]].direction), at->tension);
    }
  }
}

// Finds the step, until no point's residual force could move it by more than the tolerance.
static void descend(tp_implicit *implicit, uint32_t count, double tolerance) {
  point *points = implicit->points.items, *end = points + count;
  double last = 1;
  for (point *at = points; at < end; at++) {
    at->diagonal = at->mass > 0 ? 1 / at->diagonal : 0;
    at->step = at->direction = (tp_dvec3){0};
  }
  for (int i = 0; i < GRADIENT_STEPS; i++) {
    double size = 0, curvature = 0;
    bool done = true;
    for (const point *at = points; at < end; at++) {
      double square = tp_ddot(at->residual, at->residual);
      size += square * at->diagonal;
      done &= at->mass == 0 || square <= tolerance * tolerance * at->mass * at->mass;
    }
    if (done || !(size > 0)) return;
    for (point *at = points; at < end; at++)
      at->direction = tp_dadd_scaled(tp_dscale(at->residual, at->diagonal), at->direction, size / last);
    multiply(implicit, count);
    for (const point *at = points; at < end; at++) curvature += tp_ddot(at->direction, at->product);
    if (!(curvature > 0)) return;
    for (point *at = points; at < end; at++) {
      at->step = tp_dadd_scaled(at->step, at->direction, size / curvature);
      at->residual = tp_dadd_scaled(at->residual, at->product, -size / curvature);
    }
    last = size;
  }
}

// Returns how far the farthest point went.
static double take_step(const tp_implicit *implicit, tp_point_set *set, double share) {
  double farthest = 0;
  for (uint32_t i = 0; i < set->count; i++) {
    const point *at = &implicit->points.items[i];
    set->rows[i].at = tp_add(at->last, tp_narrow(tp_dscale(at->step, share)));
    farthest = tp_dmax(farthest, tp_ddot(at->step, at->step));
  }
  return share * sqrt(farthest);
}

void tp_implicit_solve(tp_implicit *implicit, tp_springs *springs, tp_point_set *set, const tp_pass *pass) {
  // A few roundings of a row.
  double tolerance = 2e-7 * tp_length(tp_sub(set->bounds.max, set->bounds.min));
  for (uint32_t i = 0; i < set->count; i++)
    implicit->points.items[i] =
        (point){.predicted = set->rows[i].at, .mass = set->rows[i].inverse_mass > 0 ? set->masses[i] : 0};
  double energy = linearise(implicit, springs, set, pass);
  for (int i = 0; i < NEWTON_STEPS; i++) {
    descend(implicit, set->count, tolerance);
    for (uint32_t j = 0; j < set->count; j++) implicit->points.items[j].last = set->rows[j].at;
    double before = energy;
    int halvings = 0;
    for (; halvings < HALVINGS; halvings++) {
      if (take_step(implicit, set, 1.0 / (1 << halvings)) <= 10 * tolerance) i = NEWTON_STEPS;
      if (i == NEWTON_STEPS || (energy = linearise(implicit, springs, set, pass)) < before) break;
    }
    if (halvings < HALVINGS) continue;
    take_step(implicit, set, 0);
    break;
  }
  tp_springs_run(springs, TP_SPRINGS_ACCEPT, set, pass, false);
}
