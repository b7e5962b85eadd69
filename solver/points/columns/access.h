// How kernels read and write consecutive points that lie in columns.
#pragma once

#include "solver/core/lanes.h"

#include <stddef.h>

typedef float tp_lanes_in_column __attribute__((vector_size(4 * TP_LANES), aligned(4), may_alias));

TP_INLINE_ALWAYS tp_lanes tp_load_column(const float *column, size_t first) {
  return *(const tp_lanes_in_column *)(column + first);
}

TP_INLINE_ALWAYS tp_lanes3 tp_load_columns(float *const columns[3], size_t first) {
  return (tp_lanes3){tp_load_column(columns[0], first), tp_load_column(columns[1], first),
                     tp_load_column(columns[2], first)};
}

TP_INLINE_ALWAYS void tp_store_columns(float *const columns[3], size_t first, tp_lanes3 vectors) {
  *(tp_lanes_in_column *)(columns[0] + first) = vectors.x;
  *(tp_lanes_in_column *)(columns[1] + first) = vectors.y;
  *(tp_lanes_in_column *)(columns[2] + first) = vectors.z;
}
