// Over a substep h, a row's value goes from C to C + h (u + c), where u = J v is its rate and c its curving.
//
// Forces act in the push for the time t = s h of pass.c. A hard row is a stiff spring k, whose force is f, beside a
// damper that makes it stiffer still for a moment. Together they weigh ρ ≥ k t h, and afterwards f ← f − k h (u + c):
//   lock:    λ = t f − ρ (u + c)
//   motor:   λ = t f − ρ (u + c − speed),                                 within ± t max_force
//   limit:   λ = max(min(t f, ρ (low − C) / h) − ρ (u + c), 0),           and likewise at `high`
// So it holds C where it finds it, and joints that do not quite agree put no strain on each other. Errors are left to
// the projection, which gives no speed. A spring of stiffness k and damping d is implicit by the share θ:
//   spring:  λ = −t k (C − rest + θ h (u + c)) − t d (u + c − speed),     within ± t max_force
// Relaxing has the same laws for the rest of the time, with no curving.
#include "solver/rigid/joints/direct/laws.h"

#include "solver/core/assert.h"
#include "solver/core/tolerances/joints.h"
#include "solver/rigid/joints/direct/nodes.h"
#include "solver/rigid/joints/direct/servos.h"

static bool is_spring(const tp_direct_row *row) { return row->source->form.law == TP_LAW_SPRING; }

static double lever_square(const tp_direct_system *system) {
  tp_dvec3 center = tp_direct_center(system);
  double square = 0, reach = 0;
  TP_EACH_BODY(system, node) {
    tp_dvec3 arm = tp_dsub(node->pose.position, center);
    square += (node->mass * tp_ddot(arm, arm) + node->moments.z) / system->mass;
    reach = tp_dmax(reach, node->reach);
  }
  return square + reach * reach;
}

// k t h, over the system's mass. Rows that may repeat each other are as stiff as real parts, so that they share their
// load.
static double elastic_gain(const tp_direct_system *system) {
  if (!system->has_loop && !system->has_locks) return TP_JOINT_MOST_GAIN;
  if (system->seconds == 0) return TP_JOINT_IMPACT_GAIN;
  return tp_dmin(system->push_seconds * system->seconds * system->strain_rate / TP_JOINT_LOOP_GIVE, TP_JOINT_MOST_GAIN);
}

// M⁻¹ Jᵀ, with the two bodies' linear parts added up.
static tp_jacobian response_of(const tp_joint_link *link, const tp_jacobian *jacobian) {
  tp_jacobian response = {0};
  for (int side = 0; side < 2; side++) {
    const tp_joint_node *node = link->nodes[side];
    if (node->locked == TP_ALL_LOCKED) continue;
    response.linear = tp_dadd_scaled(response.linear, tp_dwithout_axes(jacobian->linear, node->locked), 1 / node->mass);
    tp_symmetric inertia = node->inertia;
    if (node->locked & (8 | 16)) inertia.xy = 0;
    if (node->locked & (8 | 32)) inertia.xz = 0;
    if (node->locked & (16 | 32)) inertia.yz = 0;
    tp_symmetric_solve(inertia, tp_dwithout_axes(jacobian->angular[side], node->locked >> 3), &response.angular[side]);
  }
  return response;
}

// Each row's J M⁻¹ Jᵀ between the two bodies, with its own joint's locks eliminated by Gram–Schmidt.
static void find_inverse_masses(tp_direct_system *system, const tp_joint_link *link) {
  tp_jacobian locks[TP_JOINT_MAX_ROWS], responses[TP_JOINT_MAX_ROWS];
  uint32_t count = 0;
  TP_EACH_ROW_OF(system, link, row) {
    tp_jacobian jacobian = system->jacobians[row - system->rows], response = response_of(link, &jacobian);
    double whole = tp_jacobian_dot(&jacobian, &response);
    for (uint32_t i = 0; i < count; i++)
      tp_jacobian_add(&jacobian, &locks[i], -tp_jacobian_dot(&jacobian, &responses[i]));
    response = response_of(link, &jacobian);
    row->inverse_mass = tp_jacobian_dot(&jacobian, &response);
    if (!(row->inverse_mass > TP_JOINT_ROUNDING * whole)) row->inverse_mass = 0;
    if (row->source->form.law != TP_LAW_LOCK || row->inverse_mass == 0) continue;
    locks[count] = jacobian;
    responses[count] = (tp_jacobian){0};
    tp_jacobian_add(&responses[count++], &response, 1 / row->inverse_mass);
  }
}

static void scale_spring(tp_direct_row *row) {
  double mass = row->inverse_mass > 0 ? 1 / row->inverse_mass : 0;
  row->stiffness = row->source->stiffness;
  row->damping = row->source->damping;
  if (row->source->form.scaling == TP_SCALING_CRITICAL) row->damping *= 2 * sqrt(row->stiffness * mass);
  if (row->source->form.scaling != TP_SCALING_MASS) return;
  row->stiffness *= mass;
  row->damping *= mass;
}

// θ costs energy, so it is 0 for a spring that the substep resolves.
static double implicit_share(double frequency_square, double seconds) {
  double first = TP_JOINT_EXPLICIT_ANGLE * TP_JOINT_EXPLICIT_ANGLE;
  return tp_dclamp((frequency_square * seconds * seconds - first) / (1 - first), 0, 1);
}

static bool is_driven(const tp_direct_system *system, const tp_joint_link *link) {
  TP_EACH_ROW_OF(system, link, row) {
    if (is_spring(row) || row->source->speed != 0) return true;
  }
  return false;
}

void tp_laws_find_masses(tp_direct_system *system) {
  system->lever_square = lever_square(system);
  TP_EACH_LINK(system, link) {
    if (!is_driven(system, link)) continue;
    find_inverse_masses(system, link);
    TP_EACH_ROW_OF(system, link, row) {
      if (is_spring(row)) scale_spring(row);
    }
  }
}

// The squares of the frequencies of a body's springs add up, for which its `stiffness` has room; only a quarter of each
// counts, as an explicit spring is stable far beyond its angle. Returns whether any is implicit.
static bool weigh_springs(tp_direct_system *system) {
  TP_EACH_LINK(system, link) {
    TP_EACH_ROW_OF(system, link, row) {
      double square = row->stiffness * row->inverse_mass;
      row->implicit_share = implicit_share(square, system->seconds);
      for (int side = 0; side < 2; side++)
        link->nodes[side]->stiffness.linear += square * (1 - row->implicit_share) / 4;
    }
  }
  bool any = false;
  TP_EACH_LINK(system, link) {
    double square = tp_dmax(link->nodes[0]->stiffness.linear, link->nodes[1]->stiffness.linear);
    TP_EACH_ROW_OF(system, link, row) {
      if (row->stiffness == 0) continue;
      row->implicit_share = tp_dmax(row->implicit_share, implicit_share(square, system->seconds));
      any |= row->implicit_share > 0;
    }
  }
  return any;
}

void tp_laws_weigh(tp_direct_system *system, double push_share) {
  bool implicit = system->has_springs && weigh_springs(system);
  system->push_seconds = implicit ? system->seconds : push_share * system->seconds;
  double elastic = elastic_gain(system), viscous = TP_JOINT_LOOP_DAMPING * system->seconds * sqrt(system->strain_rate);
  double gain = tp_dclamp(tp_dmax(elastic, viscous), TP_JOINT_LEAST_GAIN, TP_JOINT_MOST_GAIN);
  system->elastic_share = elastic / gain;
  double linear = gain * system->mass, angular = linear * system->lever_square;
  TP_EACH_ROW(system, row) {
    row->hard_weight = tp_joint_form_is_linear(row->source->form) ? linear : angular;
    row->compliance = system->push_seconds * system->seconds / (row->hard_weight * system->elastic_share);
  }
}

void tp_row_fix(tp_direct_row *row, double impulse) {
  row->law = (tp_row_law){.least = impulse, .most = impulse};
  row->activity = TP_ROW_AT_MOST;
}

static tp_row_law two_sided(double weight, double bias, double least, double most) {
  return (tp_row_law){weight, bias, bias, least, most};
}

// The activity that goes with the row's last force.
static tp_row_activity last_activity(const tp_direct_row *row) {
  const tp_joint_row *source = row->source;
  if (fabs(row->force) >= row->max_force * (1 - 4 * FLT_EPSILON))
    return row->force > 0 ? TP_ROW_AT_MOST : TP_ROW_AT_LEAST;
  if (row->force < 0) return TP_ROW_AT_HIGH;
  bool has_range = source->form.law != TP_LAW_MOTOR && source->low < source->high;
  return row->force == 0 && has_range ? TP_ROW_SLACK : TP_ROW_AT_LOW;
}

// How far its force stretches a hard row. Past a limit it flows, so that a jammed motor does not wind up without end.
static double stretch_of(const tp_direct_row *row) {
  double most = TP_JOINT_MOST_STRETCH * row->scale;
  return tp_dclamp(row->elastic * row->compliance, -most, most);
}

// Within its range a spring has no damper. None is stiffer than the matrix has digits for.
static tp_row_law spring_law(const tp_direct_row *row, double time, double seconds) {
  const tp_joint_row *source = row->source;
  bool inside = source->low < row->value && row->value < source->high;
  double damping = inside ? 0 : row->damping;
  double weight = time * (row->implicit_share * seconds * row->stiffness + damping);
  double hardest = row->hard_weight * TP_JOINT_MOST_GAIN, most = row->max_force * time;
  if (weight > hardest) {
    time *= hardest / weight;
    weight = hardest;
  }
  double drive = damping * tp_row_speed(row, 0) + source->effort;
  return (tp_row_law){weight, time * (row->stiffness * (source->low - row->value) + drive),
                      time * (row->stiffness * (source->high - row->value) + drive), -most, most};
}

static tp_row_law push_law(const tp_direct_row *row, double time, double seconds) {
  const tp_joint_row *source = row->source;
  if (is_spring(row)) return spring_law(row, time, seconds);
  double weight = row->hard_weight, held = time * stretch_of(row) / row->compliance;
  if (source->form.law == TP_LAW_LOCK) return two_sided(weight, held, -TP_ROW_ENDLESS, TP_ROW_ENDLESS);
  if (source->form.law == TP_LAW_MOTOR) {
    double most = row->max_force * time;
    return two_sided(weight, held + weight * tp_motor_speed(row, seconds), -most, most);
  }
  return (tp_row_law){weight, tp_dmin(weight * (source->low - row->value) / seconds, tp_dmax(held, 0)),
                      tp_dmax(weight * (source->high - row->value) / seconds, tp_dmin(held, 0)), -TP_ROW_ENDLESS,
                      TP_ROW_ENDLESS};
}

// The rest of what the push began: the two impulses together keep within the row's bounds.
static tp_row_law relax_law(const tp_direct_row *row, double pushed, double seconds) {
  const tp_joint_row *source = row->source;
  double time = seconds - pushed, weight = row->hard_weight;
  if (is_spring(row) && time > 0) return spring_law(row, time, seconds);
  double given = row->force * pushed, most = row->max_force * seconds;
  double bias = time * stretch_of(row) / row->compliance;
  if (source->form.law == TP_LAW_LOCK) return two_sided(weight, bias, -TP_ROW_ENDLESS, TP_ROW_ENDLESS);
  if (source->form.law == TP_LAW_MOTOR)
    return two_sided(weight, bias + weight * tp_motor_arrival_speed(row, seconds), -most - given, most - given);
  if (is_spring(row)) {
    // It keeps its weight, and so the factors, for the next push.
    weight = spring_law(row, pushed, seconds).weight;
    bias = weight * row->rate;
  }
  tp_row_law law = two_sided(weight, bias, -most - given, most - given);
  if (!(source->low < source->high)) return law;
  if (given >= 0) law.least = -given;
  if (given <= 0) law.most = -given;
  return law;
}

static void begin_row(tp_direct_row *row, const tp_joint_link *link, tp_row_law law) {
  TP_ASSERT(!(law.low > law.high) && !(law.least > law.most) && !(law.weight < 0));
  row->law = law;
  row->impulse = 0;
  row->activity = (uint8_t)last_activity(row);
  if (link->failed || law.least == law.most) tp_row_fix(row, 0);
}

void tp_row_set_curving(tp_direct_row *row, double curving) {
  double change = row->law.weight * (curving - row->curving);
  row->law.low -= change;
  row->law.high -= change;
  row->curving = curving;
}

double tp_link_rough_inverse_mass(const tp_joint_link *link, bool is_linear) {
  double sum = 0;
  for (int side = 0; side < 2; side++) {
    const tp_joint_node *node = link->nodes[side];
    if (node->locked == TP_ALL_LOCKED) continue;
    tp_dvec3 arm = link->own[side].position;
    sum += 1 / (is_linear ? node->mass : node->moments.y + node->mass * tp_ddot(arm, arm));
  }
  return sum;
}

// Friction on several axes obeys |f| ≤ F. With the foreseen force p, which is f − u / (w h) brought within that ball,
// each row gets the bound √(F² − Σ p² of the others). Sliding, that is |p|; and sticking, all that the others leave.
static void share_friction(const tp_direct_system *system, const tp_joint_link *link, tp_direct_row *rows,
                           uint32_t count) {
  double most = rows->source->max_force, foreseen[3], square = 0;
  double inverse_mass = tp_link_rough_inverse_mass(link, tp_joint_form_is_linear(rows->source->form));
  TP_ASSERT(count <= 3);
  for (uint32_t i = 0; i < count; i++) {
    foreseen[i] = rows[i].force - (inverse_mass > 0 ? rows[i].first_rate / (inverse_mass * system->seconds) : 0);
    square += foreseen[i] * foreseen[i];
  }
  double share = square > most * most ? most * most / square : 1;
  for (uint32_t i = 0; i < count; i++) {
    rows[i].max_force = sqrt(tp_dmax(most * most - share * (square - foreseen[i] * foreseen[i]), 0));
    if (share < 1) rows[i].force = copysign(rows[i].max_force, foreseen[i]);
  }
}

void tp_laws_push(tp_direct_system *system) {
  TP_EACH_LINK(system, link) {
    for (uint32_t r = 0; r < link->joint->row_count; r++) {
      uint32_t count = tp_joint_shared_rows(link->joint, r);
      if (!count) continue;
      share_friction(system, link, &system->rows[link->first_row + r], count);
      r += count - 1;
    }
    TP_EACH_ROW_OF(system, link, row) {
      row->first_curving = row->curving;
      begin_row(row, link, push_law(row, system->push_seconds, system->seconds));
      row->curving = 0;
      tp_row_set_curving(row, row->first_curving);
    }
  }
}

void tp_laws_take_forces(tp_direct_system *system) {
  TP_EACH_ROW(system, row) {
    row->force = row->impulse / system->push_seconds;
    double held = stretch_of(row) / row->compliance;
    row->elastic = tp_row_acts(row) ? held + system->elastic_share * (row->force - held) : 0;
    if (row->activity >= TP_ROW_AT_LEAST) row->elastic = row->force;
  }
}

void tp_laws_relax(tp_direct_system *system) {
  TP_EACH_LINK(system, link) {
    TP_EACH_ROW_OF(system, link, row) begin_row(row, link, relax_law(row, system->push_seconds, system->seconds));
  }
}

double tp_row_error(const tp_direct_row *row, double value) {
  const tp_joint_row *source = row->source;
  if (source->form.law != TP_LAW_LOCK && source->form.law != TP_LAW_LIMIT) return 0;
  double unstretched = value + stretch_of(row);
  return unstretched - tp_dclamp(unstretched, source->low, source->high);
}

void tp_laws_project(tp_direct_system *system, double share) {
  TP_EACH_LINK(system, link) {
    TP_EACH_ROW_OF(system, link, row) {
      const tp_joint_row *source = row->source;
      double weight = row->hard_weight, error = tp_row_error(row, row->value);
      double from = row->value + stretch_of(row) - (1 - share) * error;
      tp_row_law law = {weight, weight * (source->low - from), weight * (source->high - from), -TP_ROW_ENDLESS,
                        TP_ROW_ENDLESS};
      if (source->form.law != TP_LAW_LOCK && source->form.law != TP_LAW_LIMIT) law = (tp_row_law){0};
      begin_row(row, link, law);
      if (error != 0 && !link->failed) row->activity = error < 0 ? TP_ROW_AT_LOW : TP_ROW_AT_HIGH;
    }
  }
}

// Only locks, limits that are reached, and the motors of surges.h take part.
static tp_row_law impact_law(const tp_direct_row *row) {
  const tp_joint_row *source = row->source;
  double weight = row->hard_weight, touch = TP_JOINT_TOUCH_SHARE * row->scale;
  if (source->form.law == TP_LAW_LOCK) return two_sided(weight, 0, -TP_ROW_ENDLESS, TP_ROW_ENDLESS);
  if (source->form.law == TP_LAW_MOTOR) {
    double rate = row->jolts ? tp_row_speed(row, 0) : row->first_rate;
    return two_sided(weight, source->speed == 0 && row->blow < TP_ROW_ENDLESS ? 0 : weight * rate, -row->blow,
                     row->blow);
  }
  if (source->form.law != TP_LAW_LIMIT) return (tp_row_law){0};
  return two_sided(weight, 0, row->value > source->high - touch ? -TP_ROW_ENDLESS : 0,
                   row->value < source->low + touch ? TP_ROW_ENDLESS : 0);
}

void tp_laws_impact(tp_direct_system *system, const tp_joint_link *link) {
  TP_EACH_ROW_OF(system, link, row) {
    row->law = impact_law(row);
    row->activity = TP_ROW_AT_LOW;
    if (link->failed || row->law.least == row->law.most) tp_row_fix(row, 0);
  }
}
