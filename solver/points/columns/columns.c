#include "solver/points/columns/columns.h"

#include <string.h>

enum { BLOCKS_PER_TASK = TP_POINTS_PER_TASK / TP_BLOCK_POINTS, MOST_COLUMNS = 33 };

void tp_columns_free(tp_columns *columns) {
  TP_RELEASE(columns->numbers);
  TP_RELEASE(columns->touched);
}

static tp_vec3 read_column(float *const column[3], uint32_t point) {
  return (tp_vec3){column[0][point], column[1][point], column[2][point]};
}

static void write_column(float *const column[3], uint32_t point, tp_vec3 value) {
  column[0][point] = value.x, column[1][point] = value.y, column[2][point] = value.z;
}

// A run's last batch may read a block beyond the points. An odd count of cache lines spreads the columns over the
// cache.
static uint32_t stride_of(const tp_columns *columns) { return ((columns->block_count + 1) | 1) * TP_BLOCK_POINTS; }

// They are 0 beyond the first `filled` points.
static void add_columns(tp_columns *columns, float **added, int count, uint32_t filled) {
  for (int i = 0; i < count; i++, columns->numbers.count += stride_of(columns)) {
    added[i] = columns->numbers.items + columns->numbers.count;
    memset(added[i] + filled, 0, (stride_of(columns) - filled) * sizeof(float));
  }
}

static void lay_out_points(tp_columns *columns, const tp_point_set *set) {
  tp_point_columns *points = &columns->points;
  add_columns(columns, &points->inverse_masses, 1, set->count);
  add_columns(columns, points->at, 3, set->count);
  add_columns(columns, points->velocities, 3, set->count);
  add_columns(columns, points->impulses, 3, 0);
  add_columns(columns, columns->starts, 3, set->count);
  add_columns(columns, columns->travels, 3, set->count);
  for (uint32_t i = 0; i < set->count; i++) {
    points->inverse_masses[i] = set->rows[i].inverse_mass;
    write_column(columns->starts, i, set->starts[i]);
    write_column(columns->travels, i, set->travels[i]);
    write_column(points->at, i, set->rows[i].at);
    write_column(points->velocities, i, set->velocities[i]);
  }
}

static void lay_out_forces(tp_columns *columns, const tp_point_set *set, float seconds) {
  columns->even = set->count >= TP_BLOCK_POINTS &&
                  memcmp(set->drags, set->drags + 1, (set->count - 1) * sizeof *set->drags) == 0 &&
                  memcmp(set->accelerations, set->accelerations + 1, (set->count - 1) * sizeof(tp_vec3)) == 0;
  add_columns(columns, columns->gains, 3, set->count);
  add_columns(columns, &columns->kept, 1, set->count);
  for (uint32_t i = 0; i < (columns->even ? TP_BLOCK_POINTS : set->count); i++) {
    write_column(columns->gains, i, tp_scale(set->accelerations[i], seconds));
    columns->kept[i] = 1 / (1 + seconds * set->drags[i]);
  }
  columns->air_drags[0] = NULL;
  if (!set->air_drags) return;
  add_columns(columns, columns->air_drags, 6, set->count);
  for (uint32_t i = 0; i < set->count; i++) {
    tp_air_drag drag = set->air_drags[i];
    write_column(columns->air_drags, i, (tp_vec3){drag.xx, drag.yy, drag.zz});
    write_column(columns->air_drags + 3, i, (tp_vec3){drag.xy, drag.xz, drag.yz});
  }
}

// A pin keeps its velocity for the step.
static void lay_out_pins(tp_columns *columns, const tp_point_set *set, const tp_long_range_attachment *long_range,
                         float seconds) {
  columns->reaches = columns->pin_moves[0] = NULL;
  if (!long_range) return;
  add_columns(columns, &columns->reaches, 1, set->count);
  add_columns(columns, columns->pin_at, 3, set->count);
  if (set->driven) add_columns(columns, columns->pin_moves, 3, set->count);
  for (uint32_t i = 0; i < set->count; i++) {
    tp_long_range_attachment attachment = long_range[i];
    uint32_t pin = attachment.pin == TP_NONE ? i : attachment.pin;
    columns->reaches[i] = attachment.length;
    write_column(columns->pin_at, i, set->rows[pin].at);
    if (set->driven) write_column(columns->pin_moves, i, tp_scale(set->velocities[pin], seconds));
  }
}

bool tp_columns_open(tp_columns *columns, tp_point_set *set, const tp_long_range_attachment *long_range,
                     float seconds) {
  columns->block_count = (set->count + TP_BLOCK_POINTS - 1) / TP_BLOCK_POINTS;
  if (!TP_RESERVE(columns->numbers, (size_t)MOST_COLUMNS * stride_of(columns)) ||
      !TP_RESERVE(columns->touched, columns->block_count))
    return false;
  memset(columns->touched.items, 0, columns->block_count * sizeof *columns->touched.items);
  columns->numbers.count = 0;
  lay_out_points(columns, set);
  lay_out_forces(columns, set, seconds);
  lay_out_pins(columns, set, long_range, seconds);
  set->columns = columns;
  return true;
}

static void run(tp_task *task, tp_point_set *set, const tp_point_division *division) {
  tp_columns_job job = {set, division->step.substep_seconds, (float)(division->index + 1)};
  tp_parallel_for(division->step.tasks, task, &job, set->columns->block_count, BLOCKS_PER_TASK);
}

void tp_columns_predict(tp_point_set *set, const tp_point_division *division) {
  run(TP_PICK_WIDE_KERNEL(division->step.simd, tp_columns_advance)->predict, set, division);
}

void tp_columns_follow(tp_point_set *set, const tp_point_division *division) {
  run(TP_PICK_WIDE_KERNEL(division->step.simd, tp_columns_advance)->follow, set, division);
}

void tp_columns_lend(tp_point_set *set) {
  for (uint32_t i = 0; i < set->count; i++) {
    set->rows[i].at = read_column(set->columns->points.at, i);
    set->velocities[i] = read_column(set->columns->points.velocities, i);
  }
}

void tp_columns_take_back(tp_point_set *set) {
  for (uint32_t i = 0; i < set->count; i++) write_column(set->columns->points.velocities, i, set->velocities[i]);
}

void tp_columns_close(tp_point_set *set) {
  tp_columns_lend(set);
  for (uint32_t i = 0; i < set->count; i++) set->travels[i] = read_column(set->columns->travels, i);
  set->columns = NULL;
}
