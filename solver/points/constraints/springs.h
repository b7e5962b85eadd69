// Springs between points, and angular springs, in batches of eight. No two springs of one colour share a point.
#pragma once

#include "solver/core/arena.h"
#include "solver/core/lanes.h"
#include "solver/points/set.h"

// Each has two more points than its number. A bend holds the angle at its middle point. A hinge holds the angle between
// two triangles, which share its first two points.
typedef enum tp_spring_kind { TP_SPRING_LENGTH, TP_SPRING_BEND, TP_SPRING_HINGE, TP_SPRING_KINDS } tp_spring_kind;

typedef struct tp_spring {
  tp_spring_kind kind;
  uint32_t points[4];
} tp_spring;

typedef struct tp_spring_color {
  tp_spring_kind kind;
  uint32_t first, count; // of batches
} tp_spring_color;

typedef struct tp_batch_points {
  uint32_t of[4][TP_LANES]; // where their rows lie, in bytes; idle lanes have the spare row
} tp_batch_points;

// It depends only on which points the springs join.
typedef struct tp_spring_layout {
  const tp_spring *springs;
  const uint32_t *slots; // for each spring, its batch times TP_LANES, plus its lane
  const tp_batch_points *points;
  const tp_spring_color *colors;
  uint32_t spring_count, batch_count, color_count;
} tp_spring_layout;

// Borrows the springs. False when memory runs out.
bool tp_springs_lay_out(tp_spring_layout *layout, const tp_spring *springs, uint32_t count, uint32_t point_count,
                        tp_arena *arena);

// Lengths or angles. Idle lanes are all 0.
typedef struct tp_spring_batch {
  tp_lanes natural, plastic; // the rest value is their sum
  tp_lanes stiffness, damping;
  tp_lanes give, tear; // the change at which it yields, and the length at which it breaks
  tp_lanes broken;     // 1 or 0
} tp_spring_batch;

// Within a substep a spring and its impulse so far come down to a value to aim at.
typedef struct tp_spring_aim {
  tp_lanes target, compliance; // an idle spring has a negative compliance
} tp_spring_aim;

// A batch's errors, and their gradients. A bend has a second gradient, for bending out of its plane.
typedef struct tp_spring_slope {
  tp_lanes value, error, inverse_mass, noise; // the error is less the noise, which the rounding of the rows may cause
  tp_lanes3 along[4], across[3];
} tp_spring_slope;

// Start it zeroed.
typedef struct tp_springs {
  const tp_spring_layout *layout;
  TP_ARRAY(tp_spring_batch) batches;
  TP_ARRAY(tp_spring_aim) aims;
  TP_ARRAY(tp_lanes3) turns;        // of bends: the part of the target that has a direction, as an axis times an angle
  TP_ARRAY(tp_spring_slope) slopes; // only for the accurate solver
  float rounding;                   // a distance that is lost in the rows
  bool converge;                    // the substep will be solved exactly, so the dampers can be part of it
  atomic_bool tore;
} tp_springs;

// The value of one spring in a field of its batch.
#define TP_SPRING(springs, index, field) \
  ((springs)->batches.items[(springs)->layout->slots[index] / TP_LANES].field[(springs)->layout->slots[index] % \
                                                                              TP_LANES])

typedef enum tp_spring_task {
  TP_SPRINGS_LEARN,           // takes the rows as the natural shape
  TP_SPRINGS_AIM,             // at the start of a substep; springs yield, tear and damp here
  TP_SPRINGS_PROJECT,         // one pass
  TP_SPRINGS_LINEARISE,       // fills the slopes
  TP_SPRINGS_ACCEPT,          // takes the rows as solved, so that further passes only answer what moves them later
  TP_SPRINGS_PROJECT_LENGTHS, // one pass without the angular springs
  TP_SPRING_TASKS
} tp_spring_task;

typedef struct tp_spring_job {
  tp_springs *springs;
  tp_point_row *rows, *velocities;
  uint32_t first; // batch
  float seconds;
} tp_spring_job;

typedef struct tp_spring_kernels {
  tp_task *tasks[TP_SPRING_TASKS][TP_SPRING_KINDS];
} tp_spring_kernels;

TP_DECLARE_KERNEL(const tp_spring_kernels, tp_spring_kernels);

bool tp_springs_reserve(tp_springs *springs, const tp_spring_layout *layout); // false when memory runs out
void tp_springs_free(tp_springs *springs);
size_t tp_springs_bytes(const tp_springs *springs);

// Asserts that the colouring holds, and that each spring lies in its own lane.
void tp_springs_validate(const tp_springs *springs, uint32_t point_count);

void tp_springs_learn(tp_springs *springs, tp_point_row *rows);

// For the set's `damp` hook.
void tp_springs_aim(tp_springs *springs, tp_point_set *set, const tp_step_context *step);

// Any other task, on the set's rows.
void tp_springs_run(tp_springs *springs, tp_spring_task task, tp_point_set *set, const tp_step_context *step,
                    bool backward);
