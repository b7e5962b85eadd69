#include "solver/points/constraints/matching.h"

#include "solver/core/tolerances/points.h"
#include "solver/linear/best_fit_rotation.h"
#include "solver/linear/symmetric.h"

#define EACH_PULL(fit, each) for (tp_match_pull *each = (fit)->first; each < (fit)->end; each++)

bool tp_matching_reserve_pulls(tp_matching *matching, uint32_t count) {
  return TP_RESERVE(matching->pulls, (size_t)count + 1) &&
         TP_RESERVE(matching->fits, (size_t)matching->components.further_count + 1);
}

void tp_matching_free(tp_matching *matching) {
  TP_RELEASE(matching->points);
  TP_RELEASE(matching->further_rotations);
  TP_RELEASE(matching->pulls);
  TP_RELEASE(matching->fits);
}

// k h² and 2 c h each stay within half of its share of the bound.
float tp_matching_rate(const tp_matching *matching, uint32_t count) {
  float square = 0, half = TP_MATCHING_STABILITY / 2;
  for (const tp_match *point = matching->points.items; point < matching->points.items + count; point++) {
    float damping = 4 * (point->damping + matching->volume) / half;
    square = tp_max(square, point->stiffness * tp_max(1 / half, damping * damping));
  }
  return sqrtf(square);
}

static void center_goals(tp_match_fit *fit) {
  tp_dvec3 moment = {0};
  EACH_PULL(fit, each) moment = tp_dadd_scaled(moment, tp_widen(each->goal), each->weight);
  fit->goal_center = fit->weight > 0 ? tp_dscale(moment, 1 / fit->weight) : moment;
}

// Points weigh in the fit as hard as they are pulled, so that the pulls add up to no force and no torque. A pinned one
// weighs as much as all that are free.
static void weigh(tp_match_fit *fit, const tp_point_set *set) {
  double weight = 0, damper_weight = 0, copies = 1;
  EACH_PULL(fit, each) {
    weight += each->weight = (double)each->pull * set->masses[each->point];
    damper_weight += each->damper_weight = (double)each->damper * set->masses[each->point];
  }
  EACH_PULL(fit, each) {
    if (set->flags[each->point] != TP_POINT_PINNED) continue;
    each->weight = weight;
    each->damper_weight = damper_weight;
    copies++;
  }
  fit->weight = copies * weight;
  fit->damper_weight = copies * damper_weight;
  center_goals(fit);
}

void tp_matching_prepare(tp_matching *matching, const tp_point_set *set, float seconds, float rate) {
  float hardest = TP_MATCHING_STABILITY / 2 * rate * rate;
  matching->seconds = seconds;
  matching->most_damper = tp_min(TP_MATCHING_STABILITY / 4 * rate * seconds, 1);
  matching->yields = false;
  matching->fits.count = matching->components.further_count + 1;
  tp_match_pull *next = matching->pulls.items;
  for (uint32_t component = 0; component < matching->fits.count; component++) {
    tp_match_fit *fit = &matching->fits.items[component];
    tp_component_points points = tp_component_points_of(&matching->components, component, set->count);
    fit->first = next;
    TP_EACH_COMPONENT_POINT(points, i) {
      const tp_match *point = &matching->points.items[i];
      bool pinned = set->flags[i] == TP_POINT_PINNED;
      float stiffness = set->rows[i].inverse_mass > 0 && !pinned ? tp_min(point->stiffness, hardest) : 0;
      if (!(stiffness > 0) && !pinned) continue;
      *next++ =
          (tp_match_pull){tp_add(point->natural, point->plastic), i, seconds * seconds * stiffness,
                          .damper = tp_min(2 * point->damping * sqrtf(stiffness) * seconds, matching->most_damper)};
      matching->yields |= point->give < FLT_MAX;
    }
    fit->end = next;
    weigh(fit, set);
  }
}

static void fit_places(tp_match_fit *fit, const tp_point_row *rows, tp_dquat *rotation) {
  tp_dvec3 center = {0}, x = {0}, y = {0}, z = {0};
  EACH_PULL(fit, each) {
    tp_dvec3 at = tp_dscale(tp_widen(rows[each->point].at), each->weight);
    center = tp_dadd(center, at);
    x = tp_dadd_scaled(x, at, each->goal.x);
    y = tp_dadd_scaled(y, at, each->goal.y);
    z = tp_dadd_scaled(z, at, each->goal.z);
  }
  tp_alignment sums = {tp_dadd_scaled(x, center, -fit->goal_center.x), tp_dadd_scaled(y, center, -fit->goal_center.y),
                       tp_dadd_scaled(z, center, -fit->goal_center.z)};
  *rotation = tp_alignment_rotation(&sums, *rotation);
  fit->center = tp_dscale(center, 1 / fit->weight);
  for (int j = 0; j < 3; j++) fit->axes[j] = tp_drotate(*rotation, (tp_dvec3){j == 0, j == 1, j == 2});
}

// Pulls the velocities toward the rigid motion that fits them best (Müller and others 2006). The sums are taken about
// the centre of the places, and then moved to their own.
static void damp(const tp_match_fit *fit, tp_point_set *set) {
  const tp_point_row *rows = set->rows;
  tp_vec3 *velocities = set->velocities;
  tp_dvec3 origin = fit->center, center = {0}, drift = {0}, momentum = {0}, squares = {0}, products = {0}, spin;
  EACH_PULL(fit, each) {
    tp_dvec3 arm = tp_dsub(tp_widen(rows[each->point].at), origin), heavy = tp_dscale(arm, each->damper_weight);
    tp_dvec3 velocity = tp_widen(velocities[each->point]);
    center = tp_dadd(center, heavy);
    drift = tp_dadd_scaled(drift, velocity, each->damper_weight);
    momentum = tp_dadd(momentum, tp_dcross(heavy, velocity));
    squares = tp_dadd(squares, tp_dmul(heavy, arm));
    products = tp_dadd(products, (tp_dvec3){heavy.x * arm.y, heavy.x * arm.z, heavy.y * arm.z});
  }
  center = tp_dscale(center, 1 / fit->damper_weight);
  momentum = tp_dsub(momentum, tp_dcross(center, drift));
  double slight = TP_LINE_INERTIA * (squares.x + squares.y + squares.z);
  tp_symmetric inertia = {squares.y + squares.z + slight,
                          squares.x + squares.z + slight,
                          squares.x + squares.y + slight,
                          -products.x,
                          -products.y,
                          -products.z};
  tp_symmetric_add_inertia(&inertia, center, -fit->damper_weight);
  if (!tp_symmetric_solve(inertia, momentum, &spin)) return;
  tp_dvec3 at_zero = tp_dsub(tp_dscale(drift, 1 / fit->damper_weight), tp_dcross(spin, tp_dadd(origin, center)));
  EACH_PULL(fit, each) {
    tp_vec3 rigid = tp_narrow(tp_dadd(at_zero, tp_dcross(spin, tp_widen(rows[each->point].at))));
    if (each->damper > 0) velocities[each->point] = tp_lerp(velocities[each->point], rigid, each->damper);
  }
}

// Damps the swelling and shrinking about the centre; critically, at a `volume` of 1.
static void still_pulse(const tp_matching *matching, const tp_match_fit *fit, tp_point_set *set) {
  double rate = 0, spread = 1e-300, inverse_mass = 1e-300;
  EACH_PULL(fit, each) {
    tp_dvec3 arm = tp_dsub(tp_widen(set->rows[each->point].at), fit->center);
    rate += each->weight * tp_ddot(arm, tp_widen(set->velocities[each->point]));
    spread += each->weight * tp_ddot(arm, arm);
    inverse_mass += each->weight * each->pull * tp_ddot(arm, arm);
  }
  double share =
      tp_dmin(2 * matching->volume * sqrt(inverse_mass / spread), matching->most_damper) * rate / inverse_mass;
  EACH_PULL(fit, each) {
    tp_dvec3 arm = tp_dsub(tp_widen(set->rows[each->point].at), fit->center);
    set->velocities[each->point] = tp_sub(set->velocities[each->point], tp_narrow(tp_dscale(arm, share * each->pull)));
  }
}

static void yield(tp_matching *matching, tp_match_fit *fit, const tp_point_row *rows, tp_dquat *rotation) {
  bool any = false;
  EACH_PULL(fit, each) {
    tp_match *point = &matching->points.items[each->point];
    tp_vec3 stray = tp_neg(tp_narrow(tp_dunrotate(*rotation, tp_match_way(fit, each, rows))));
    float distance = tp_length(stray);
    if (each->pull == 0 || distance <= point->give || !isfinite(distance)) continue;
    point->plastic = tp_add_scaled(point->plastic, stray, 1 - point->give / distance);
    each->goal = tp_add(point->natural, point->plastic);
    any = true;
  }
  if (!any) return;
  center_goals(fit);
  fit_places(fit, rows, rotation);
}

void tp_matching_aim(tp_matching *matching, tp_point_set *set) {
  for (uint32_t i = 0; i < matching->fits.count; i++) {
    tp_match_fit *fit = &matching->fits.items[i];
    tp_dquat *rotation = i ? &matching->further_rotations.items[i - 1] : &matching->rotation;
    if (!(fit->weight > 0)) continue;
    fit_places(fit, set->rows, rotation);
    if (fit->damper_weight > 0) damp(fit, set);
    if (matching->yields) yield(matching, fit, set->rows, rotation);
    if (matching->volume > 0) still_pulse(matching, fit, set);
  }
}

static bool is_strained(const tp_match_fit *fit, const tp_point_row *rows, double rounding) {
  EACH_PULL(fit, each) if (each->pull > 0 && tp_dlength(tp_match_way(fit, each, rows)) > rounding) return true;
  return false;
}

// v += h k (g − x). It is taken in doubles, so that the pulls add up to nothing; and within the rounding of the rows
// there is none, which would set a body at rest adrift.
void tp_matching_accelerate(const tp_matching *matching, tp_point_set *set) {
  const tp_point_row *rows = set->rows;
  tp_vec3 *velocities = set->velocities;
  float rate = 1 / matching->seconds;
  for (uint32_t i = 0; i < matching->fits.count; i++) {
    const tp_match_fit fit = matching->fits.items[i];
    if (!(fit.weight > 0) || !is_strained(&fit, rows, matching->rounding)) continue;
    EACH_PULL(&fit, each) {
      velocities[each->point] =
          tp_add_scaled(velocities[each->point], tp_narrow(tp_match_way(&fit, each, rows)), each->pull * rate);
    }
  }
}

void tp_matching_linearise(tp_matching *matching, const tp_point_set *set, const tp_step_context *step,
                           double hardest) {
  tp_match_fit *fit = matching->fits.items;
  float square = step->substep_seconds * step->substep_seconds;
  EACH_PULL(fit, each) {
    if (each->pull > 0) each->pull = tp_min(square * matching->points.items[each->point].stiffness, (float)hardest);
  }
  weigh(fit, set);
  fit_places(fit, set->rows, &matching->rotation);
}
