#include "solver/points/constraints/parts.h"

#include "solver/core/union_find.h"
#include "solver/points/constraints/rigid_motion.h"

// A counting sort, by each point's root. The parents lie behind the room for the ends.
static void sort(tp_set_parts *parts, uint32_t point_count) {
  uint32_t *ends = parts->ends.items, *parents = ends + point_count;
  memset(ends, 0, point_count * sizeof *ends);
  uint32_t part_count = 0;
  for (uint32_t i = 0; i < point_count; i++) {
    parents[i] = parents[i] == i ? part_count++ : parents[parents[i]];
    ends[parents[i]]++;
  }
  for (uint32_t part = 0, start = 0; part < part_count; part++) {
    uint32_t size = ends[part];
    ends[part] = start;
    start += size;
  }
  for (uint32_t i = 0; i < point_count; i++) parts->points.items[ends[parents[i]]++] = i;
  parts->ends.count = part_count;
}

void tp_set_parts_find(tp_set_parts *parts, const tp_springs *springs, uint32_t point_count) {
  uint32_t *parents = parts->ends.items + point_count;
  tp_union_find_reset(parents, point_count);
  for (uint32_t i = 0; i < springs->layout->spring_count; i++) {
    const tp_spring *spring = &springs->layout->springs[i];
    if (spring->kind == TP_SPRING_LENGTH && TP_SPRING(springs, i, stiffness) > 0)
      tp_union_find_join(parents, spring->points[0], spring->points[1]);
  }
  sort(parts, point_count);
}

void tp_set_parts_of_cells(tp_set_parts *parts, const tp_cell_grid *grid) {
  uint32_t *parents = parts->ends.items + grid->node_count;
  tp_union_find_reset(parents, grid->node_count);
  for (size_t cell = 0; cell < (size_t)TP_LANES * grid->color_ends[TP_CELL_COLORS - 1]; cell++) {
    const tp_cell_batch *batch = &grid->batches[cell / TP_LANES];
    uint32_t first = batch->nodes[0][cell % TP_LANES] / sizeof(tp_point_row);
    for (int i = 1; first < grid->node_count && i < 8; i++)
      tp_union_find_join(parents, first, batch->nodes[i][cell % TP_LANES] / sizeof(tp_point_row));
  }
  sort(parts, grid->node_count);
}

void tp_set_parts_settle(const tp_set_parts *parts, tp_point_set *set, float rate, float seconds) {
  float share = rate * seconds / (1 + rate * seconds);
  for (uint32_t part = 0, start = 0; part < parts->ends.count; start = parts->ends.items[part++])
    tp_damp_deformation(set, parts->points.items + start, parts->ends.items[part] - start, share);
}
