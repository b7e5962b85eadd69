// What each kind of joint is, in the solver's rows.
#pragma once

#include "solver/rigid/joints/rows/joint.h"
#include "solver/types/joint/parameters.h"

// The axis of the joint's frames that `axis` becomes.
enum { TP_JOINT_AXIS = 1 };

typedef struct tp_joint_rows {
  tp_joint_row items[TP_JOINT_MAX_ROWS];
  uint32_t count; // more than there is room for, if the parameters ask too much
} tp_joint_rows;

// In the order of their laws. `length` is that of a rod, or a spring's rest length.
void tp_joint_find_rows(const tp_joint_parameters *parameters, double length, tp_joint_rows *rows);

// Whether a motor or drive would keep its elements moving.
bool tp_joint_runs(const tp_joint_parameters *parameters);
