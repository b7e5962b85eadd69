// The parameters of a joint.
#pragma once

#include "solver/model/object.h"

typedef enum tp_joint_kind {
  TP_JOINT_FIXED,
  TP_JOINT_BALL,
  TP_JOINT_HINGE,
  TP_JOINT_SLIDER,
  TP_JOINT_DISTANCE,
  TP_JOINT_GENERIC
} tp_joint_kind;

enum {
  TP_EFFECT_PLACE = TP_EFFECT_OWN, // like TP_EFFECT_POSE: the joint takes hold anew
  TP_EFFECT_HOLD = TP_EFFECT_OWN << 1,
  TP_EFFECT_REST = TP_EFFECT_OWN << 2,
};

// Either bound is NaN if there is none.
typedef struct tp_joint_range {
  int form; // -1 if left out
  struct tp_joint_bounds {
    double min, max;
  } bounds;
} tp_joint_range;

typedef struct tp_joint_frame {
  bool given;
  tp_dvec3 position;
  tp_rotation rotation;
} tp_joint_frame;

typedef struct tp_joint_hold {
  bool given;
  tp_joint_frame a, b;
  double length;
} tp_joint_hold;

typedef struct tp_axis_limit {
  uint32_t linear, angular; // a bit for each axis
  double min, max, stiffness, damping;
} tp_axis_limit;

typedef enum tp_drive_mode { TP_DRIVE_FORCE, TP_DRIVE_ACCELERATION } tp_drive_mode;

typedef struct tp_axis_drive {
  int linear, angular, mode;
  double position, velocity, stiffness, damping, max_force;
} tp_axis_drive;

typedef struct tp_joint_parameters {
  tp_common_parameters common;
  int kind;
  bool collide;
  tp_reference a, b;
  double break_force, break_torque;
  tp_dvec3 axis;
  tp_joint_range limits, twist;
  double cone;
  struct tp_joint_motor {
    bool given;
    double speed, position, effort, stiffness, damping, max_torque, max_force;
  } motor;
  double friction;
  tp_dvec3 anchor_a, anchor_b;
  double min, max;
  struct tp_joint_spring {
    bool given;
    double stiffness, damping, rest_length, elastic_limit;
  } spring;
  tp_joint_frame frame_b;
  tp_list axis_limits; // of tp_axis_limit
  tp_list drives;      // of tp_axis_drive
  tp_joint_hold hold;
  tp_state initial_state;
} tp_joint_parameters;

extern const tp_table tp_joint_table, tp_joint_hold_table;

// Whether a distance joint, or one that holds a point, just keeps its length.
static inline bool tp_joint_is_rod(const tp_joint_parameters *parameters) {
  return !parameters->spring.given && !tp_given(parameters->min) && !tp_given(parameters->max);
}

static inline uint32_t tp_joint_element(const tp_reference *reference) {
  return reference->element < 0 ? 0 : (uint32_t)reference->element;
}
