// Tests a point against eight entries of a neighbour grid at once.
#include "solver/points/contacts/neighbours.h"

TP_INLINE_ALWAYS tp_lanes load(const float *from) {
  tp_lanes lanes;
  memcpy(&lanes, from, sizeof lanes);
  return lanes;
}

TP_INLINE_ALWAYS tp_lanes3 load3(const float *from, size_t stride) {
  return (tp_lanes3){load(from), load(from + stride), load(from + 2 * stride)};
}

TP_INLINE_ALWAYS tp_lanes3 splat3(tp_vec3 a) { return (tp_lanes3){tp_splat(a.x), tp_splat(a.y), tp_splat(a.z)}; }

// Either of two may be stopped while the other goes on, so each one's motion counts only if it closes the gap.
uint32_t TP_KERNEL(tp_find_near)(const tp_neighbour_grid *neighbour_grid, const tp_grid_runs *runs,
                                 const tp_seeker *seeker, uint32_t found[TP_MOST_NEIGHBOURS + TP_LANES]) {
  const size_t stride = tp_neighbour_grid_stride(neighbour_grid);
  const tp_lanes3 place = splat3(seeker->place), motion = splat3(seeker->motion);
  const tp_lanes zero = tp_splat(0), own_reach = tp_splat(seeker->reach);
  const tp_lanes distance = tp_splat(seeker->radius + neighbour_grid->set->radius + fabsf(seeker->reach));
  uint32_t count = 0;
  for (const struct tp_grid_run *run = runs->items; run < runs->items + runs->count; run++)
    for (uint32_t first = run->begin; first < run->end; first += TP_LANES) {
      const float *columns = neighbour_grid->columns.items + first;
      tp_lanes3 between = tp_sub3(load3(columns, stride), place);
      tp_lanes reach = load(columns + 6 * stride), limit = distance + tp_lanes_abs(reach);
      tp_lanes squared = tp_dot3(between, between);
      // The distance, less that closing, against the limit; all times the distance, and squared.
      tp_lanes left = squared - tp_lanes_max(tp_dot3(motion, between), zero) +
                      tp_lanes_min(tp_dot3(load3(columns + 3 * stride, stride), between), zero);
      tp_mask near = ~tp_less(limit * limit * squared, left * tp_lanes_abs(left));
      uint32_t bits = tp_bits(near & tp_positive(tp_lanes_max(reach, own_reach)));
      bits &= (1u << (run->end - first < TP_LANES ? run->end - first : TP_LANES)) - 1;
      // Most have few, and a loop that runs only for those is mispredicted.
#pragma GCC unroll 2
      for (int i = 0; i < 2; i++, bits &= bits - 1) {
        found[count] = first + (uint32_t)__builtin_ctz(bits | 1u << TP_LANES);
        count += bits != 0;
      }
      for (; bits; bits &= bits - 1) found[count++] = first + (uint32_t)__builtin_ctz(bits);
      if (count >= TP_MOST_NEIGHBOURS) return TP_MOST_NEIGHBOURS;
    }
  return count;
}
