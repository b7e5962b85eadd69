// With the deceleration a, a servo that is e from its position can still stop there from the speed √(2 a e). That a is
// a share of its greatest force times w, the row's J M⁻¹ Jᵀ with all else that the group's joints tie to it.
#include "solver/rigid/joints/direct/servos.h"

#include "solver/core/tolerances/joints.h"
#include "solver/rigid/joints/direct/solve.h"

#include <string.h>

static double stoppable(const tp_direct_row *row, double braking) {
  return sqrt(2 * braking * fabs(row->target - row->value));
}

static double unbounded_speed(const tp_direct_row *row, double seconds) {
  double speed = tp_row_speed(row, seconds);
  if (!(row->braking > 0)) return speed;
  double closing = stoppable(row, row->braking);
  speed = row->target > row->value ? tp_dmin(speed, row->pursuit + closing) : tp_dmax(speed, row->pursuit - closing);
  return tp_dclamp(speed, -row->source->speed, row->source->speed);
}

double tp_motor_speed(const tp_direct_row *row, double seconds) {
  return tp_dclamp(unbounded_speed(row, seconds), tp_dmin((row->source->low - row->value) / seconds, 0),
                   tp_dmax((row->source->high - row->value) / seconds, 0));
}

double tp_motor_arrival_speed(const tp_direct_row *row, double seconds) {
  double speed = unbounded_speed(row, seconds);
  double room = speed > 0 ? row->source->high - row->value : row->value - row->source->low;
  return room > TP_JOINT_TOUCH_SHARE * row->scale ? speed : tp_motor_speed(row, seconds);
}

// The factors hold the row itself with the weight ρ, and so give x = w / (1 + ρ w).
static double inverse_mass_in_group(tp_direct_system *system, const tp_joint_link *link, const tp_direct_row *row) {
  const tp_jacobian *jacobian = &system->jacobians[row - system->rows];
  memset(system->changes, 0, system->node_count * sizeof *system->changes);
  tp_direct_add_wrench(system, link, jacobian);
  tp_direct_respond(system);
  tp_jacobian twist = tp_relative_twist(&system->changes[link->nodes[TP_BASE] - system->nodes],
                                        &system->changes[link->nodes[TP_MOVER] - system->nodes]);
  double response = tp_jacobian_dot(jacobian, &twist);
  return response / tp_dmax(1 - row->factored_weight * response, TP_JOINT_ROUNDING);
}

// Nothing that the row moves is heavier than the whole group at twice its lever.
static bool may_overshoot(const tp_direct_system *system, const tp_direct_row *row) {
  const tp_joint_row *source = row->source;
  if (source->servo_rate == 0 || source->max_force >= TP_JOINT_ENDLESS || row->law.weight == 0) return false;
  double most = system->mass * (tp_joint_form_is_linear(source->form) ? 1 : 4 * system->lever_square);
  return fabs(tp_motor_speed(row, system->seconds) - row->pursuit) >
         stoppable(row, TP_JOINT_LEAST_BRAKING * row->max_force / most);
}

// A load that it lowers takes some of its force. That load is what the push has given beyond changing its rate.
static double braking_of(const tp_direct_system *system, const tp_direct_row *row, double inverse_mass) {
  double most = row->max_force * inverse_mass;
  double load = (row->impulse * inverse_mass - (row->rate - row->first_rate)) / system->push_seconds;
  double left = most - (row->target < row->value ? load : -load);
  return tp_dclamp(TP_JOINT_BRAKING_SHARE * left, TP_JOINT_LEAST_BRAKING * most, TP_JOINT_BRAKING_SHARE * most);
}

bool tp_servos_find_braking(tp_direct_system *system) {
  bool changed = false;
  TP_EACH_LINK(system, link) {
    TP_EACH_ROW_OF(system, link, row) {
      if (row->braking > 0 || !system->factored || !may_overshoot(system, row)) continue;
      double before = tp_motor_speed(row, system->seconds);
      row->braking = braking_of(system, row, inverse_mass_in_group(system, link, row));
      double change = row->law.weight * (tp_motor_speed(row, system->seconds) - before);
      row->law.low += change;
      row->law.high += change;
      changed |= change != 0;
    }
  }
  return changed;
}
