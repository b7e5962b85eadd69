// Up to eight joints with the same forms of rows, as the kernels hold them during a pass. Between passes their impulses
// and curvings are divided by the substep, as in a joint's state.
#pragma once

#include "solver/rigid/joints/rows/turns.h"
#include "solver/rigid/motion_gather.h"
#include "solver/rigid/softness.h"

// An impulse that acts on the mover, and against the base; or the row that turns velocities into a measure's rate.
typedef struct tp_wrenches {
  tp_lanes3 linear, angular[2];
} tp_wrenches;

typedef enum tp_joint_stage { TP_JOINT_PUSH, TP_JOINT_RELAX } tp_joint_stage;

// For each stage, the row gives no impulse while its rate plus `compliance` times its impulse is between two targets.
typedef struct tp_row_lanes {
  tp_wrenches jacobian;
  tp_lanes impulse, value, curving, low, pivot;
  tp_lanes lowest[2], highest[2], compliance;
  tp_lanes high, stiffness, damping, speed, max_force, max_impulse, first_force;
  tp_lanes effort, position, servo_rate;
  tp_lanes winding, wound; // how fast keys move its bounds or its target, and how far they have in this step
} tp_row_lanes;

// All that joints which only hold a point need in place of rows.
typedef struct tp_point_joint_lanes {
  tp_lanes3 arms[2], impulse, curving, target;
  tp_lanes3 first_force;
  tp_lanes3 pending[2]; // as a batch's, which here has only angular parts
  tp_lanes33 factors;   // of the matrix: pivots on the diagonal, and multipliers beside it
} tp_point_joint_lanes;

// What points use comes first, so that they touch few cache lines.
typedef struct tp_joint_batch {
  uint32_t slots[2][TP_LANES];
  tp_point_joint_lanes *point; // NULL if it has rows
  tp_row_lanes *rows;
  tp_lanes *matrix; // the lower triangle, by rows, with the locks eliminated
  uint8_t count, row_count, lock_count;
  uint8_t movable[2], watched, failed; // a bit for each lane
  bool needs_frames, is_rope;
  bool winds; // one of its joints has had a winding
  uint8_t tilt_locks;
  tp_solver_body_lanes solver_bodies[2];
  tp_lanes3 arms[2], gap; // at the start of the pass
  tp_lanes3 force;        // the impulses so far
  uint32_t bodies[2][TP_LANES];
  tp_lanes reaches[2], tension;
  tp_lanes size, fastest;           // the speed at which an error closes
  tp_lanes3 anchors[2];             // from each body's centre, in its own axes
  tp_lanes substep_rate;            // at which its gaps of late would have been small enough
  tp_lanes blow_rate, elastic_rate; // see tp_net_memory
  tp_lanes last_force;              // the mean of the last pass

  tp_lanes last_torque;
  tp_wrenches pending; // what the warm start lacks because the rows have turned since their impulses were applied
  tp_lanes3 torque;    // so far, about the mover's anchor
  tp_lanes3 mover_arm; // now
  tp_quats own_frames[2], frames[2], relative;
  tp_joint *joints[TP_LANES];
  tp_joint_form forms[TP_JOINT_MAX_ROWS];
} tp_joint_batch;

static inline void tp_put_lane(tp_lanes3 *lanes, uint32_t lane, tp_vec3 value) {
  lanes->x[lane] = value.x;
  lanes->y[lane] = value.y;
  lanes->z[lane] = value.z;
}

static inline void tp_put_quat(tp_quats *lanes, uint32_t lane, tp_quat value) {
  tp_put_lane(&lanes->axis, lane, (tp_vec3){value.x, value.y, value.z});
  lanes->w[lane] = value.w;
}

static inline uint32_t tp_triangle_index(uint32_t row, uint32_t column) { return row * (row + 1) / 2 + column; }

// What the kernels share during a pass.
typedef struct tp_joint_job {
  tp_motion *motion;
  const tp_step_context *step;
  float seconds;     // of a substep
  float force_share; // see tp_step_force_share
  tp_softness softness;
  tp_net_memory memory; // at the end of the pass
  float gap_rate;       // the substeps a second by which gaps are judged
  float limit_creep;    // the share of its impulse that a limit loses in a push
} tp_joint_job;

typedef enum tp_joint_phase {
  TP_JOINTS_PREPARE,
  TP_JOINTS_WARM_START,
  TP_JOINTS_PUSH,
  TP_JOINTS_RELAX,
  TP_JOINTS_CONCLUDE,
} tp_joint_phase;

enum { TP_JOINT_RUN = 8 }; // the most batches that a kernel takes at once

typedef void tp_joint_kernel(const tp_joint_job *job, tp_joint_batch *batches, uint32_t count, tp_joint_phase phase);

TP_DECLARE_KERNEL(tp_joint_kernel, tp_joint_rows_kernel);
TP_DECLARE_KERNEL(tp_joint_kernel, tp_joint_points_kernel);
