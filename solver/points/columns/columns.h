// A set whose springs lie in runs takes its divisions in columns: an array for each number of its points, which kernels
// read without gathering. A block of points that nothing may touch takes a division in one pass. Only the others keep
// their rows and moves up to date, and the set's velocities and travels are stale until the columns are closed.
#pragma once

#include "solver/points/set.h"

// As many as the widest kernel takes at once.
enum { TP_BLOCK_POINTS = 16 };

// A point is kept within that length of the pin.
typedef struct tp_long_range_attachment {
  uint32_t pin; // or TP_NONE
  float length;
} tp_long_range_attachment;

// Room that is kept between steps, and holds no state. Start it zeroed.
typedef struct tp_columns {
  tp_point_columns points;
  float *starts[3], *travels[3];
  float *gains[3], *kept;     // of the velocity in a division: what it gains, and the share that the drag leaves
  bool even;                  // those are the same for all points, and only the first block has them
  float *air_drags[6];        // or NULL
  float *reaches, *pin_at[3]; // or NULL, of the long-range attachments; the latter at the start of the step
  float *pin_moves[3];        // or NULL, if no pin moves: in each division
  uint32_t block_count;
  TP_ARRAY(float) numbers;
  TP_ARRAY(bool) touched; // for each block
} tp_columns;

typedef struct tp_columns_job {
  tp_point_set *set;
  float seconds;
  float divisions; // of the step, by the end of this one
} tp_columns_job;

typedef struct tp_columns_kernel {
  tp_task *predict, *follow;
} tp_columns_kernel;

TP_DECLARE_KERNEL(const tp_columns_kernel, tp_columns_advance);

// For the owner's `divide`, once the set has its `moves`. It sets the set's `columns`. `long_range` is for each point,
// or NULL. False when memory runs out.
bool tp_columns_open(tp_columns *columns, tp_point_set *set, const tp_long_range_attachment *long_range, float seconds);
void tp_columns_free(tp_columns *columns);

// Before the first division, for each point that a contact or an attachment may read or shove.
static inline void tp_point_expose(const tp_point_set *set, uint32_t point) {
  if (set->columns) set->columns->touched.items[point / TP_BLOCK_POINTS] = true;
}

// The two halves of a division. The first also keeps the points within reach of their pins.
void tp_columns_predict(tp_point_set *set, const tp_point_division *division);
void tp_columns_follow(tp_point_set *set, const tp_point_division *division);

// Between divisions: brings the set's rows and velocities up to date, and takes back the velocities.
void tp_columns_lend(tp_point_set *set);
void tp_columns_take_back(tp_point_set *set);

// After the last division.
void tp_columns_close(tp_point_set *set);
