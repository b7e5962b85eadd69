#include "solver/points/pair_batches.h"

#include <string.h>

#define EACH_PAIR(pair, lists) \
  for (const tp_point_pairs *list = (lists)->items; list < (lists)->items + (lists)->count; list++) \
    for (const tp_point_pair *pair = list->items, *end = list->count ? pair + list->count : pair; pair != end; pair++)

// Each pair takes the first colour that neither of its points has.
static bool color_pairs(tp_batching *batching, const tp_pair_lists *lists, uint32_t *counts) {
  size_t pairs = 0, points = (size_t)lists->a->count + (lists->a == lists->b ? 0 : lists->b->count);
  for (uint32_t i = 0; i < lists->count; i++) {
    if (lists->items[i].failed) return false;
    pairs += lists->items[i].count;
  }
  if (!TP_RESERVE(batching->colors, pairs) || !TP_RESERVE(batching->taken, points)) return false;
  uint32_t *of_a = memset(batching->taken.items, 0, points * sizeof(uint32_t)), *of_b = of_a + points - lists->b->count;
  uint8_t *colors = batching->colors.items;
  EACH_PAIR(pair, lists) {
    uint32_t taken = of_a[pair->a] | of_b[pair->b], bit = ~taken & (taken + 1);
    uint32_t color = bit ? (uint32_t)__builtin_ctz(bit) : TP_POINT_COLORS;
    of_a[pair->a] |= bit;
    of_b[pair->b] |= bit;
    counts[color]++;
    *colors++ = (uint8_t)color;
  }
  return true;
}

bool tp_batch_pairs(tp_batching *batching, const tp_pair_lists *lists, uint32_t starts[TP_POINT_COLORS + 2]) {
  uint32_t counts[TP_POINT_COLORS + 1] = {0}, lanes[TP_POINT_COLORS + 1];
  if (!color_pairs(batching, lists, counts)) return false;
  starts[0] = batching->batches.count;
  for (uint32_t color = 0; color <= TP_POINT_COLORS; color++) {
    starts[color + 1] =
        starts[color] + (color < TP_POINT_COLORS ? (counts[color] + TP_LANES - 1) / TP_LANES : counts[color]);
    lanes[color] = starts[color] * TP_LANES;
  }
  if (!TP_RESERVE(batching->batches, starts[TP_POINT_COLORS + 1])) return false;
  batching->batches.count = starts[TP_POINT_COLORS + 1];
  tp_pair_batch idle = {0}, *batches = batching->batches.items;
  for (int lane = 0; lane < TP_LANES; lane++) {
    idle.a[lane] = lists->a->count;
    idle.b[lane] = lists->b->count;
  }
  for (uint32_t color = 0; color < TP_POINT_COLORS && counts[color]; color++) batches[starts[color + 1] - 1] = idle;
  for (uint32_t i = starts[TP_POINT_COLORS]; i < batching->batches.count; i++) batches[i] = idle;
  const uint8_t *color = batching->colors.items;
  EACH_PAIR(pair, lists) {
    uint32_t lane = lanes[*color];
    lanes[*color] += *color < TP_POINT_COLORS ? 1 : TP_LANES;
    batches[lane / TP_LANES].a[lane % TP_LANES] = pair->a;
    batches[lane / TP_LANES].b[lane % TP_LANES] = pair->b;
    color++;
  }
  return true;
}
