// Springs between points, and angular springs, in batches of eight. No two springs of one colour share a point,
// unless it is too small to be split among threads; or, where they lie in runs, no two of its bands do.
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

// A colour of no more batches is always one task.
enum { TP_SERIAL_BATCHES = 32 };

typedef struct tp_spring_color {
  tp_spring_kind kind;
  uint32_t first, count; // of batches
  uint32_t first_band, band_count;
} tp_spring_color;

// A run has an even count of batches, for the wide kernel.
enum { TP_BATCH_SPRINGS = 8, TP_LONGEST_RUN = 32 };

// See spring_runs.h.
typedef struct tp_spring_run {
  uint32_t first, count; // of batches
  uint32_t points[4];    // of the first lane of the first
} tp_spring_run;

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
  uint32_t angular_batch_count;
  float length_work, angular_work; // in batches, not counting the idle lanes of runs
  const tp_spring_run *runs;       // or NULL
  const uint32_t *bands;           // the first run of each, and one past the last
} tp_spring_layout;

// Borrows the springs. False when memory runs out.
bool tp_springs_lay_out(tp_spring_layout *layout, const tp_spring *springs, uint32_t count, uint32_t point_count,
                        tp_arena *arena);

// Fills a layout's `points`, given its slots. False when memory runs out.
bool tp_springs_list_points(tp_spring_layout *layout, uint32_t point_count, tp_arena *arena);

// A number for each spring of a batch. It is `tp_lanes`, but in a wide kernel, which takes two batches at once.
typedef float tp_batch_numbers
    __attribute__((vector_size(4 * TP_BATCH_SPRINGS), aligned(4 * TP_BATCH_SPRINGS), may_alias));

// Lengths or angles. Idle lanes are all 0.
typedef struct tp_spring_batch {
  tp_batch_numbers natural, plastic, lag; // the rest value is their sum; the last is what it has yet to change by
  tp_batch_numbers stiffness, damping;
  tp_batch_numbers give, tear; // the change at which it yields, and the length at which it breaks
  tp_batch_numbers broken;     // 1 or 0
  tp_batch_numbers spare;      // the c h w of a damper that may be added to it, and to all of its kind around
  tp_batch_numbers measured;   // by tp_springs_measure
} tp_spring_batch;

// All that each division reads of a spring.
typedef struct tp_spring_gain {
  tp_batch_numbers rest;
  tp_batch_numbers stiffness, damper; // times the division, or the angular springs' turn
  tp_batch_numbers strain;            // its error of late, to which the creep has relaxed
} tp_spring_gain;

// And of an angular one.
typedef struct tp_spring_shape {
  tp_batch_numbers slopes[4];  // |∇C| at each point, at rest
  tp_batch_numbers most_load;  // on (k h² + 2 c h) w
  tp_batch_numbers prop_share; // of a crushed arm's error that a division's push makes up
} tp_spring_shape;

// A damper between neighbours hardly reaches the slow motions of a fine mesh. So a spring also answers a change with
// this share more of its stiffness, which relaxes over that time.
typedef struct tp_creep {
  float share, seconds;
} tp_creep;

// Room for spring_gains.c. The pairs are for lengths and for angles.
typedef struct tp_point_load {
  double stiffness[2], damping[2];
  uint32_t counts[2];
  float level, left;
  uint32_t heavy_count;
} tp_point_load;

// What the gains were found for.
typedef struct tp_spring_tuning {
  float seconds, angular_seconds, longest;
} tp_spring_tuning;

// For the implicit solver, a spring and its damper come down to a value to aim at.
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
  // The owner fills these.
  const tp_spring_layout *layout;
  TP_ARRAY(tp_spring_batch) batches;
  tp_creep creeps[2]; // of lengths, and of angles
  float rounding;     // a distance that is lost in the rows
  float short_length; // a spring that is shorter eases as fast as one of this length
  float coarse_angle; // the error that softening may cause in an angular spring
  float stability;    // how much of the bound on a division they may use
  bool strained;      // `strain` holds; else each spring takes it as it next finds it
  bool lags;          // some spring's rest value is still on its way

  TP_ARRAY(tp_spring_gain) gains;
  TP_ARRAY(tp_spring_shape) shapes; // angular batches come first, and only they have one
  TP_ARRAY(tp_point_load) loads;
  float rate, angular_rate; // the divisions a second that all need, and the angular ones alone
  bool acts[TP_SPRING_KINDS], yields;
  tp_spring_tuning tuned;
  uint32_t angular_turns; // in a substep
  bool softened;          // some act softer than they are set
  atomic_bool tore, coarse;

  // Only for the implicit solver.
  TP_ARRAY(tp_spring_aim) aims;
  TP_ARRAY(tp_lanes3) turns; // of bends: the part of the target that has a direction, as an axis times an angle
  TP_ARRAY(tp_spring_slope) slopes;
} tp_springs;

// The value of one spring in a field of its batch.
#define TP_SPRING_IN(springs, array, index, field) \
  ((springs)->array.items[(springs)->layout->slots[index] / TP_LANES].field[(springs)->layout->slots[index] % TP_LANES])
#define TP_SPRING(springs, index, field) TP_SPRING_IN(springs, batches, index, field)

typedef struct tp_spring_job {
  tp_springs *springs;
  tp_point_row *rows, *velocities, *impulses;
  uint32_t first; // batch
  float seconds, rounding;
  float share, retention; // of the creep; the latter over those seconds
  bool yields;
  const tp_spring_run *run; // that `first` starts, if any
  tp_point_columns columns;
} tp_spring_job;

typedef struct tp_spring_kernel {
  tp_task *tasks[TP_SPRING_KINDS];
} tp_spring_kernel;

TP_DECLARE_KERNEL(const tp_spring_kernel, tp_springs_learn);
TP_DECLARE_KERNEL(const tp_spring_kernel, tp_springs_pull);
TP_DECLARE_KERNEL(const tp_spring_kernel, tp_springs_pull_run); // on the set's columns
TP_DECLARE_KERNEL(const tp_spring_kernel, tp_springs_check);
// For the implicit solver: the first at the start of a division, and the second to fill the slopes.
TP_DECLARE_KERNEL(const tp_spring_kernel, tp_springs_aim);
TP_DECLARE_KERNEL(const tp_spring_kernel, tp_springs_linearise);

// False when memory runs out.
bool tp_springs_reserve(tp_springs *springs, const tp_spring_layout *layout, uint32_t point_count);
void tp_springs_free(tp_springs *springs);

// Asserts that the colouring holds, and that each spring lies in its own lane.
void tp_springs_validate(const tp_springs *springs, uint32_t point_count);

// Fills `measured`, and the angular springs' slopes, from those rows.
void tp_springs_measure(tp_springs *springs, tp_point_row *rows);

// At the start of a division, with the gains set: adds to the set's impulses. Springs yield and tear here.
void tp_springs_accelerate(tp_springs *springs, tp_point_set *set, const tp_point_division *division);

// Whether any gives way more than it should, as the rows stand, because it was softened.
bool tp_springs_are_coarse(tp_springs *springs, tp_point_set *set, const tp_step_context *step);

// One of the implicit solver's kernels, on the set's rows.
void tp_springs_run(tp_springs *springs, const tp_spring_kernel *kernel, tp_point_set *set,
                    const tp_step_context *step);
