// How kernels read eight points at once, and push them. A point is named by where its row lies, in bytes.
#pragma once

#include "solver/core/lanes.h"
#include "solver/points/set.h"

TP_INLINE_ALWAYS tp_lanes3 tp_gather_rows(const tp_point_row *all, const uint32_t offsets[TP_LANES],
                                          tp_lanes *inverse_masses) {
  const float *rows[TP_LANES];
#pragma GCC unroll 8
  for (int lane = 0; lane < TP_LANES; lane++) rows[lane] = (const float *)((const char *)all + offsets[lane]);
  return tp_gather3(rows, 0, inverse_masses);
}

// Of the rows `to`, less the rows `from`.
TP_INLINE_ALWAYS tp_lanes3 tp_gather_difference(const tp_point_row *all, const uint32_t from[TP_LANES],
                                                const uint32_t to[TP_LANES]) {
  const char *bytes = (const char *)all;
  tp_lanes columns[4];
#ifdef TP_LANES_AVX2
  tp_lanes pairs[4];
#pragma GCC unroll 4
  for (int i = 0; i < 4; i++)
    pairs[i] = _mm256_loadu2_m128((const float *)(bytes + to[i + 4]), (const float *)(bytes + to[i])) -
               _mm256_loadu2_m128((const float *)(bytes + from[i + 4]), (const float *)(bytes + from[i]));
  tp_transpose_halves(pairs, columns);
#else
  tp_four differences[TP_LANES];
  const float *rows[TP_LANES];
#pragma GCC unroll 8
  for (int i = 0; i < TP_LANES; i++) {
    differences[i] = *(const tp_four_in_row *)(bytes + to[i]) - *(const tp_four_in_row *)(bytes + from[i]);
    rows[i] = (const float *)&differences[i];
  }
  tp_gather4(rows, 0, columns);
#endif
  return (tp_lanes3){columns[0], columns[1], columns[2]};
}

// A vector for each lane.
typedef struct tp_lane_vectors {
  tp_four of[TP_LANES];
} tp_lane_vectors;

TP_INLINE_ALWAYS tp_lane_vectors tp_split_lanes(tp_lanes3 vectors) {
  tp_lane_vectors out;
  float *rows[TP_LANES];
#pragma GCC unroll 8
  for (int lane = 0; lane < TP_LANES; lane++) rows[lane] = (float *)&out.of[lane];
  tp_scatter3(rows, 0, vectors);
  return out;
}

// `sign` is 1 or −1.
TP_INLINE_ALWAYS void tp_add_to_rows(tp_point_row *all, const uint32_t offsets[TP_LANES],
                                     const tp_lane_vectors *vectors, int sign) {
  typedef float row_numbers __attribute__((vector_size(16), may_alias));
#pragma GCC unroll 8
  for (int lane = 0; lane < TP_LANES; lane++) {
    row_numbers *row = (row_numbers *)((char *)all + offsets[lane]);
    *row = sign > 0 ? *row + vectors->of[lane] : *row - vectors->of[lane];
  }
}

// For those kernels: lays the velocities out in the `previous` rows, which are free at the start of a division.
void tp_lay_out_velocities(tp_point_set *set, const tp_step_context *step);
