#include "solver/points/constraints/spring_runs.h"

#include <string.h>

enum { FEWEST_POINTS = 256, MOST_PATTERNS = 48, LEAST_BAND_BLOCKS = 32, BLOCK = 2 * TP_LANES };

// A batch in a run costs a third of a gathered one, but it takes as much memory.
static const double most_lanes_a_spring = 1.5;

// How far each point of a spring lies after the first of them.
typedef struct pattern {
  tp_spring_kind kind;
  uint32_t offsets[4];
} pattern;

// A block is the points of two batches, and a spring belongs to that of its first.
typedef struct run_survey {
  pattern patterns[MOST_PATTERNS];
  uint32_t pattern_count, block_count, batch_count;
  uint32_t reach;    // the greatest offset
  uint32_t *lanes;   // for each pattern and block, a bit for each spring
  uint32_t *batches; // likewise, the first of the two
  uint32_t *places;  // for each spring, its place in those times BLOCK, plus its lane
} run_survey;

// Returns its first point. The ends of a length are alike, so their order does not count.
static uint32_t pattern_of(const tp_spring *spring, pattern *found) {
  uint32_t first = spring->points[0];
  for (uint32_t i = 1; i < spring->kind + 2u; i++) first = spring->points[i] < first ? spring->points[i] : first;
  *found = (pattern){.kind = spring->kind};
  for (uint32_t i = 0; i < spring->kind + 2u; i++)
    found->offsets[spring->kind == TP_SPRING_LENGTH ? 1 : i] += spring->points[i] - first;
  return first;
}

// False if there are too many patterns, or the spring has a twin.
static bool note(run_survey *at, const tp_spring *spring, uint32_t *place) {
  pattern own;
  uint32_t first = pattern_of(spring, &own), index = 0;
  while (index < at->pattern_count && memcmp(&at->patterns[index], &own, sizeof own) != 0) index++;
  if (index == MOST_PATTERNS) return false;
  if (index == at->pattern_count) at->patterns[at->pattern_count++] = own;
  for (int i = 0; i < 4; i++) at->reach = own.offsets[i] > at->reach ? own.offsets[i] : at->reach;
  *place = index * at->block_count * BLOCK + first;
  uint32_t *lanes = &at->lanes[*place / BLOCK], bit = 1u << first % BLOCK;
  if (*lanes & bit) return false;
  at->batch_count += *lanes ? 0 : 2;
  *lanes |= bit;
  return true;
}

typedef struct run_list {
  tp_spring_layout *layout;
  tp_spring_color *colors;
  tp_spring_run *runs;
  uint32_t *bands;
  uint32_t run_count, band_count;
} run_list;

static void list_band(run_list *list, run_survey *at, tp_spring_kind kind, uint32_t first, uint32_t end) {
  for (uint32_t index = 0; index < at->pattern_count; index++) {
    const uint32_t *lanes = at->lanes + (size_t)index * at->block_count;
    for (uint32_t block = first; at->patterns[index].kind == kind && block < end; block++) {
      if (!lanes[block]) continue;
      if (block == first || !lanes[block - 1] || list->runs[list->run_count - 1].count == TP_LONGEST_RUN) {
        tp_spring_run *run = &list->runs[list->run_count++];
        *run = (tp_spring_run){.first = list->layout->batch_count};
        for (int i = 0; i < 4; i++) run->points[i] = block * BLOCK + at->patterns[index].offsets[i];
      }
      list->runs[list->run_count - 1].count += 2;
      at->batches[(size_t)index * at->block_count + block] = list->layout->batch_count;
      list->layout->batch_count += 2;
    }
  }
  if (list->run_count > list->bands[list->band_count]) list->bands[++list->band_count] = list->run_count;
}

// No spring reaches beyond the next band, so every second band can have the same colour.
static void list_kind(run_list *list, run_survey *at, tp_spring_kind kind) {
  uint32_t width = at->reach / BLOCK + 1 > LEAST_BAND_BLOCKS ? at->reach / BLOCK + 1 : LEAST_BAND_BLOCKS;
  for (uint32_t side = 0; side < 2; side++) {
    tp_spring_color color = {kind, list->layout->batch_count, .first_band = list->band_count};
    for (uint32_t block = side * width; block < at->block_count; block += 2 * width)
      list_band(list, at, kind, block, block + width < at->block_count ? block + width : at->block_count);
    color.count = list->layout->batch_count - color.first;
    color.band_count = list->band_count - color.first_band;
    if (color.count) list->colors[list->layout->color_count++] = color;
  }
}

static bool list_runs(tp_spring_layout *layout, run_survey *at, tp_arena *arena, tp_arena *scratch) {
  run_list list = {layout, TP_NEW(arena, tp_spring_color, 2 * TP_SPRING_KINDS),
                   TP_NEW(scratch, tp_spring_run, at->batch_count),
                   .bands = TP_NEW(scratch, uint32_t, at->batch_count + 1)};
  uint32_t *slots = TP_NEW(arena, uint32_t, layout->spring_count), angular_count = 0;
  if (!list.colors || !list.runs || !list.bands || !slots) return false;
  list_kind(&list, at, TP_SPRING_HINGE);
  list_kind(&list, at, TP_SPRING_BEND);
  layout->angular_batch_count = layout->batch_count;
  list_kind(&list, at, TP_SPRING_LENGTH);
  for (uint32_t i = 0; i < layout->spring_count; i++) {
    slots[i] = at->batches[at->places[i] / BLOCK] * TP_LANES + at->places[i] % BLOCK;
    angular_count += layout->springs[i].kind != TP_SPRING_LENGTH;
  }
  layout->length_work = (float)(layout->spring_count - angular_count) / TP_LANES;
  layout->angular_work = (float)angular_count / TP_LANES;
  layout->slots = slots;
  layout->colors = list.colors;
  layout->runs = tp_arena_copy(arena, list.runs, list.run_count * sizeof *list.runs);
  layout->bands = tp_arena_copy(arena, list.bands, (list.band_count + 1) * sizeof *list.bands);
  return layout->runs && layout->bands;
}

bool tp_springs_lay_out_in_runs(tp_spring_layout *layout, const tp_spring *springs, uint32_t count,
                                uint32_t point_count, tp_arena *arena) {
  if (point_count < FEWEST_POINTS || point_count > UINT32_MAX / (2 * MOST_PATTERNS) || !count)
    return tp_springs_lay_out(layout, springs, count, point_count, arena);
  tp_arena scratch = {0};
  run_survey at = {.block_count = (point_count + BLOCK - 1) / BLOCK};
  at.lanes = TP_NEW(&scratch, uint32_t, (size_t)MOST_PATTERNS * at.block_count);
  at.batches = TP_NEW(&scratch, uint32_t, (size_t)MOST_PATTERNS * at.block_count);
  at.places = TP_NEW(&scratch, uint32_t, count);
  bool sound = at.lanes && at.batches && at.places, regular = sound;
  for (uint32_t i = 0; regular && i < count; i++) regular = note(&at, &springs[i], &at.places[i]);
  *layout = (tp_spring_layout){springs, .spring_count = count};
  if (regular && (double)at.batch_count * TP_LANES <= most_lanes_a_spring * count)
    sound = list_runs(layout, &at, arena, &scratch) && tp_springs_list_points(layout, point_count, arena);
  else if (sound)
    sound = tp_springs_lay_out(layout, springs, count, point_count, arena);
  tp_arena_free(&scratch);
  return sound;
}
