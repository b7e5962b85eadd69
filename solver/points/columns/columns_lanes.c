// A division as in system/substep.c, which has the equations. It is a wide kernel.
#include "solver/points/columns/access.h"
#include "solver/points/columns/columns.h"

// The lanes beyond the last point have the spare row.
TP_INLINE_ALWAYS void find_rows(tp_point_row *all, size_t first, size_t count, float *rows[TP_LANES]) {
#pragma GCC unroll 16
  for (size_t i = 0; i < TP_LANES; i++)
    rows[i] = (float *)(all + (count == SIZE_MAX || first + i < count ? first + i : count));
}

TP_INLINE_ALWAYS void write_rows(tp_point_row *all, size_t first, size_t count, tp_lanes3 at, tp_lanes fourth) {
  float *rows[TP_LANES];
  find_rows(all, first, count, rows);
  tp_scatter4(rows, 0, (tp_lanes[4]){at.x, at.y, at.z, fourth});
}

TP_INLINE_ALWAYS tp_lanes3 accelerated(const tp_columns *columns, size_t first, tp_lanes inverse_mass) {
  const tp_lanes3 tiny = {tp_splat(1e-9f), tp_splat(1e-9f), tp_splat(1e-9f)};
  size_t forces = columns->even ? 0 : first;
  tp_lanes3 before = tp_load_columns(columns->points.velocities, first);
  tp_lanes3 velocity = tp_add_scaled3(tp_add3(before, tp_load_columns(columns->gains, forces)),
                                      tp_load_columns(columns->points.impulses, first), inverse_mass);
  velocity = tp_scale3(tp_sub3(tp_add3(velocity, tiny), tiny), tp_load_column(columns->kept, forces));
  if (columns->air_drags[0]) {
    tp_lanes3 own = tp_load_columns(columns->air_drags, first), mixed = tp_load_columns(columns->air_drags + 3, first);
    velocity = tp_apply33(&(tp_lanes33){own.x, own.y, own.z, mixed.x, mixed.y, mixed.z}, velocity);
  }
  tp_store_columns(columns->points.impulses, first, (tp_lanes3){0});
  return tp_select3(tp_positive(inverse_mass), velocity, before);
}

// The way back to within reach of the pins.
TP_INLINE_ALWAYS tp_lanes3 way_back(const tp_columns *columns, size_t first, tp_lanes3 at, tp_lanes inverse_mass,
                                    float divisions) {
  if (!columns->reaches) return (tp_lanes3){0};
  tp_lanes3 span = tp_sub3(at, tp_load_columns(columns->pin_at, first));
  if (columns->pin_moves[0])
    span = tp_sub_scaled3(span, tp_load_columns(columns->pin_moves, first), tp_splat(divisions));
  tp_lanes square = tp_dot3(span, span), reach = tp_load_column(columns->reaches, first);
  tp_mask beyond = tp_less(reach * reach, square) & tp_positive(inverse_mass);
  return tp_select3(beyond, tp_scale3(span, reach / tp_lanes_sqrt(square) - 1.0f), (tp_lanes3){0});
}

TP_INLINE_ALWAYS void travel(const tp_columns *columns, size_t first, tp_lanes3 velocity, tp_lanes seconds) {
  tp_lanes3 way = tp_add_scaled3(tp_load_columns(columns->travels, first), velocity, seconds);
  tp_store_columns(columns->travels, first, way);
  tp_store_columns(columns->points.velocities, first, velocity);
  tp_store_columns(columns->points.at, first, tp_add3(tp_load_columns(columns->starts, first), way));
}

TP_INLINE_ALWAYS void predict_lanes(const tp_columns *columns, const tp_columns_job *job, size_t first, size_t count) {
  const tp_point_set *set = job->set;
  tp_lanes seconds = tp_splat(job->seconds), inverse_mass = tp_load_column(columns->points.inverse_masses, first);
  tp_lanes3 velocity = accelerated(columns, first, inverse_mass), move = tp_scale3(velocity, seconds);
  tp_lanes3 at =
      tp_add3(tp_load_columns(columns->starts, first), tp_add3(tp_load_columns(columns->travels, first), move));
  tp_lanes3 back = way_back(columns, first, at, inverse_mass, job->divisions);
  if (!columns->touched.items[first / TP_BLOCK_POINTS]) {
    travel(columns, first, tp_add_scaled3(velocity, back, tp_splat(1 / job->seconds)), seconds);
    return;
  }
  tp_store_columns(columns->points.velocities, first, velocity);
  write_rows(set->previous, first, count, tp_load_columns(columns->points.at, first), inverse_mass);
  write_rows(set->rows, first, count, tp_add3(at, back), inverse_mass);
  write_rows(set->moves, first, count, tp_add3(move, back), tp_splat(0));
}

TP_INLINE_ALWAYS void follow_lanes(const tp_columns *columns, const tp_columns_job *job, size_t first, size_t count) {
  if (!columns->touched.items[first / TP_BLOCK_POINTS]) return;
  float *moves[TP_LANES];
  find_rows(job->set->moves, first, count, moves);
  tp_lanes seconds = tp_splat(job->seconds);
  tp_lanes3 velocity = tp_load_columns(columns->points.velocities, first);
  tp_lanes3 shoved = tp_sub_scaled3(tp_gather3((const float *const *)moves, 0, NULL), velocity, seconds);
  travel(columns, first, tp_add_scaled3(velocity, shoved, tp_splat(1 / job->seconds)), seconds);
}

// Only the last lanes need to mind the count of the points.
#define TASK(task) \
  static void task(void *context, uint32_t begin, uint32_t end, uint32_t worker) { \
    (void)worker; \
    const tp_columns_job job = *(const tp_columns_job *)context; \
    const tp_columns columns = *job.set->columns; \
    size_t count = job.set->count, first = (size_t)begin * TP_BLOCK_POINTS, last = (size_t)end * TP_BLOCK_POINTS; \
    for (; first < last && first + TP_LANES <= count; first += TP_LANES) \
      task##_lanes(&columns, &job, first, SIZE_MAX); \
    if (first < last && first < count) task##_lanes(&columns, &job, first, count); \
  }

TASK(predict)
TASK(follow)

const tp_columns_kernel TP_KERNEL(tp_columns_advance) = {predict, follow};
