#include "solver/types/joint/rows.h"

#include "solver/model/animation.h"

enum { ALL_AXES = 7, OTHER_AXES = ALL_AXES & ~(1 << TP_JOINT_AXIS) };

static float or_endless(double bound, float sign) {
  return tp_given(bound) ? (float)tp_dmin(bound, TP_JOINT_ENDLESS) : sign * TP_JOINT_ENDLESS;
}

static tp_joint_row row_of(tp_joint_law law, tp_joint_measure measure, int axis, double min, double max) {
  return (tp_joint_row){.form = {(uint8_t)measure, (uint8_t)axis, (uint8_t)law},
                        .low = or_endless(min, -1),
                        .high = or_endless(max, 1),
                        .max_force = TP_JOINT_ENDLESS};
}

static void add(tp_joint_rows *rows, tp_joint_row row) {
  uint32_t at = rows->count++;
  if (at >= TP_JOINT_MAX_ROWS) return;
  for (; at && rows->items[at - 1].form.law > row.form.law; at--) rows->items[at] = rows->items[at - 1];
  rows->items[at] = row;
}

static void add_each(tp_joint_rows *rows, tp_joint_row row, uint32_t axes) {
  for (row.form.axis = 0; row.form.axis < 3; row.form.axis++)
    if (axes >> row.form.axis & 1) add(rows, row);
}

static void lock(tp_joint_rows *rows, tp_joint_measure measure, uint32_t axes) {
  add_each(rows, row_of(TP_LAW_LOCK, measure, 0, 0, 0), axes);
}

static void bound(tp_joint_rows *rows, tp_joint_measure measure, int axis, double min, double max) {
  if (tp_given(min) || tp_given(max))
    add(rows, row_of(min == max ? TP_LAW_LOCK : TP_LAW_LIMIT, measure, axis, min, max));
}

static bool has_motor(const tp_joint_parameters *parameters) {
  return parameters->motor.given || tp_find_track(&parameters->common, "motor.speed");
}

// The one freedom of a hinge or a slider.
static void add_freedom(tp_joint_rows *rows, const tp_joint_parameters *parameters, tp_joint_measure measure,
                        double most) {
  struct tp_joint_bounds bounds = parameters->limits.bounds;
  bound(rows, measure, TP_JOINT_AXIS, bounds.min, bounds.max);
  if (!has_motor(parameters) || bounds.min == bounds.max) return;
  tp_joint_row motor = row_of(TP_LAW_MOTOR, measure, TP_JOINT_AXIS, bounds.min, bounds.max);
  motor.speed = (float)parameters->motor.speed;
  motor.damping = TP_JOINT_ENDLESS;
  motor.max_force = or_endless(most, 1);
  add(rows, motor);
}

static void add_ball(tp_joint_rows *rows, const tp_joint_parameters *parameters) {
  lock(rows, TP_MEASURE_WORLD_OFFSET, ALL_AXES);
  if (parameters->cone == 0)
    lock(rows, TP_MEASURE_TILT, OTHER_AXES);
  else
    bound(rows, TP_MEASURE_CONE, TP_JOINT_AXIS, NAN, parameters->cone);
  bound(rows, TP_MEASURE_TWIST, TP_JOINT_AXIS, parameters->twist.bounds.min, parameters->twist.bounds.max);
}

// A distance has no direction at 0, so there the three offsets take its place.
static void add_distance(tp_joint_rows *rows, const tp_joint_parameters *parameters, double length) {
  const struct tp_joint_spring *spring = &parameters->spring;
  bool rod = tp_joint_is_rod(parameters);
  double min = rod ? length : parameters->min, max = rod ? length : parameters->max;
  if (max == 0) {
    lock(rows, TP_MEASURE_WORLD_OFFSET, ALL_AXES);
    return;
  }
  bound(rows, TP_MEASURE_DISTANCE, 0, min, max);
  if (!spring->given || min == max) return;
  tp_joint_row row =
      row_of(TP_LAW_SPRING, length > 0 ? TP_MEASURE_DISTANCE : TP_MEASURE_WORLD_OFFSET, 0, length, length);
  row.form.scaling = TP_SCALING_CRITICAL;
  row.stiffness = (float)spring->stiffness;
  row.damping = (float)spring->damping;
  add_each(rows, row, length > 0 ? 1 : ALL_AXES);
}

static void add_axis_limit(tp_joint_rows *rows, const tp_axis_limit *limit) {
  static const uint8_t measures[2][3] = {{TP_MEASURE_TWIST, TP_MEASURE_CONE, TP_MEASURE_ANGLE},
                                         {TP_MEASURE_OFFSET, TP_MEASURE_RADIUS, TP_MEASURE_DISTANCE}};
  if (!tp_given(limit->min) && !tp_given(limit->max)) return;
  uint32_t axes = limit->linear | limit->angular;
  int count = __builtin_popcount(axes), axis = count == 3 ? 0 : __builtin_ctz(count == 1 ? axes : ~axes);
  tp_joint_law law = limit->min == limit->max ? TP_LAW_LOCK : TP_LAW_LIMIT;
  tp_joint_row row = row_of(law, measures[limit->linear != 0][count - 1], axis, limit->min, limit->max);
  bool closed = limit->max == 0 && (count > 1 || limit->min == 0);
  if (closed) {
    tp_joint_measure offset = count == 3 ? TP_MEASURE_WORLD_OFFSET : TP_MEASURE_OFFSET;
    row = row_of(TP_LAW_LOCK, limit->linear ? offset : TP_MEASURE_TILT, 0, 0, 0);
  }
  if (tp_given(limit->stiffness)) {
    row.form.law = TP_LAW_SPRING;
    row.stiffness = (float)limit->stiffness;
    row.damping = (float)limit->damping;
    if (count == 1 && limit->angular) row.form.measure = TP_MEASURE_TWIST;
  }
  add_each(rows, row, closed ? axes : 1u << axis);
}

static void add_drive(tp_joint_rows *rows, const tp_axis_drive *drive) {
  bool linear = drive->linear >= 0;
  tp_joint_row row = row_of(TP_LAW_SPRING, linear ? TP_MEASURE_OFFSET : TP_MEASURE_TWIST,
                            linear ? drive->linear : drive->angular, drive->position, drive->position);
  row.form.scaling = drive->mode == TP_DRIVE_ACCELERATION ? TP_SCALING_MASS : TP_SCALING_NONE;
  row.stiffness = (float)drive->stiffness;
  row.damping = (float)drive->damping;
  row.speed = (float)drive->velocity;
  row.max_force = or_endless(drive->max_force, 1);
  add(rows, row);
}

void tp_joint_find_rows(const tp_joint_parameters *parameters, double length, tp_joint_rows *rows) {
  rows->count = 0;
  switch ((tp_joint_kind)parameters->kind) {
  case TP_JOINT_FIXED:
    lock(rows, TP_MEASURE_WORLD_OFFSET, ALL_AXES);
    lock(rows, TP_MEASURE_TILT, ALL_AXES);
    break;
  case TP_JOINT_BALL: add_ball(rows, parameters); break;
  case TP_JOINT_HINGE:
    lock(rows, TP_MEASURE_WORLD_OFFSET, ALL_AXES);
    lock(rows, TP_MEASURE_TILT, OTHER_AXES);
    add_freedom(rows, parameters, TP_MEASURE_TWIST, parameters->motor.max_torque);
    break;
  case TP_JOINT_SLIDER:
    lock(rows, TP_MEASURE_TILT, ALL_AXES);
    lock(rows, TP_MEASURE_OFFSET, OTHER_AXES);
    add_freedom(rows, parameters, TP_MEASURE_OFFSET, parameters->motor.max_force);
    break;
  case TP_JOINT_DISTANCE: add_distance(rows, parameters, length); break;
  case TP_JOINT_GENERIC:
    for (uint32_t i = 0; i < parameters->axis_limits.count; i++)
      add_axis_limit(rows, (const tp_axis_limit *)parameters->axis_limits.items + i);
    for (uint32_t i = 0; i < parameters->drives.count; i++)
      add_drive(rows, (const tp_axis_drive *)parameters->drives.items + i);
    break;
  }
}

bool tp_joint_runs(const tp_joint_parameters *parameters) {
  const tp_axis_drive *drives = parameters->drives.items;
  for (uint32_t i = 0; i < parameters->drives.count; i++)
    if (drives[i].velocity != 0 && drives[i].damping > 0 && drives[i].max_force != 0) return true;
  const struct tp_joint_motor *motor = &parameters->motor;
  return motor->speed != 0 && motor->max_torque != 0 && motor->max_force != 0;
}
