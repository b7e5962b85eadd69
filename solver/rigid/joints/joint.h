// A joint of any kind, as rows: each holds one measure of its mover's frame, as seen from its base's, within a range.
#pragma once

#include "solver/core/array.h"
#include "solver/core/dvector.h"

enum { TP_JOINT_MAX_ROWS = 12 };

// Stands for no limit. It leaves room to be multiplied by rates and masses.
#define TP_JOINT_ENDLESS 1e15f

// Axes are the base frame's, unless they are said to be the world's.
typedef enum tp_joint_measure {
  TP_MEASURE_WORLD_OFFSET, // along world axis `axis`; three of these hold a point
  TP_MEASURE_OFFSET,       // along `axis`
  TP_MEASURE_RADIUS,       // from the line of `axis`
  TP_MEASURE_DISTANCE,
  TP_MEASURE_TILT,  // about `axis`; it only serves to be held at 0, which it does for any turn about the others
  TP_MEASURE_TWIST, // about `axis`, counting whole turns
  TP_MEASURE_CONE,  // between the two frames' `axis`
  TP_MEASURE_ANGLE, // of the shortest turn between the frames
} tp_joint_measure;

// A joint's rows come in this order.
typedef enum tp_joint_law {
  TP_LAW_LOCK,   // holds the measure at `low`
  TP_LAW_SPRING, // pulls it into the range, and its rate toward `speed`
  TP_LAW_MOTOR,  // holds its rate at `speed`, within the range, and as firmly as `damping` says
  TP_LAW_LIMIT,  // keeps it in the range
} tp_joint_law;

// How a spring's stiffness and damping depend on the mass that its row moves.
typedef enum tp_joint_scaling {
  TP_SCALING_NONE,
  TP_SCALING_MASS,     // both are for each unit of it
  TP_SCALING_CRITICAL, // the damping is a share of the critical one
} tp_joint_scaling;

typedef struct tp_joint_form {
  uint8_t measure, axis, law, scaling;
} tp_joint_form;

typedef struct tp_joint_row {
  tp_joint_form form;
  float low, high;
  float stiffness, damping, speed, max_force;
} tp_joint_row;

typedef struct tp_joint_row_state {
  float impulse; // over one substep
  float value;   // of the measure
  float curving; // what the turning of the row adds to its mean rate over a substep
} tp_joint_row_state;

enum { TP_BASE, TP_MOVER };

typedef struct tp_joint_end {
  uint32_t body;    // TP_NONE for the world
  tp_dvec3 anchor;  // in the element's own frame
  tp_quat rotation; // likewise
} tp_joint_end;

typedef struct tp_joint_state {
  float force, torque; // the impulses over the last step, divided by the step
  float tension;       // the greatest force of late
  tp_quat relative;    // of the frames; it only tells which of a rotation's two signs the impulses belong to
  tp_joint_row_state rows[TP_JOINT_MAX_ROWS];
} tp_joint_state;

typedef struct tp_joint {
  tp_joint_end ends[2];
  uint32_t row_count;
  uint32_t place; // in the scene's joints
  uint64_t order; // no two joints of a scene have the same
  float break_force, break_torque;
  bool watched; // its owner hears of it after every step in which it was solved, and not only when it is overloaded.
  // So does the glue of its bodies.
  struct tp_object *owner;
  struct tp_joint_batch *batch; // while it is planned, its lane there has its state
  uint32_t lane;
  tp_joint_state state;
  tp_joint_row rows[TP_JOINT_MAX_ROWS];
} tp_joint;

// Its state, wherever that is kept.
tp_joint_state tp_joint_present_state(const tp_joint *joint);

static inline bool tp_joint_is_overloaded(const tp_joint *joint) {
  return joint->state.force > joint->break_force || joint->state.torque > joint->break_torque;
}
