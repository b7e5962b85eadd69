#include "solver/step/division_counts.h"

static int compare_divisions(const void *left, const void *right) {
  const tp_division_count *a = left, *b = right;
  if (a->substeps != b->substeps) return a->substeps < b->substeps ? -1 : 1;
  return (a->passes > b->passes) - (a->passes < b->passes);
}

uint32_t tp_count_divisions(const tp_world *world, const tp_settings *settings, tp_division_count *counts) {
  uint32_t count = 0;
  for (uint32_t i = 0; i < world->awake.count; i++) {
    const tp_body *body = tp_world_body(world, world->awake.items[i]);
    if (body->kind != TP_BODY_DYNAMIC) continue;
    tp_division_count own = {body->division.substeps ? body->division.substeps : (uint32_t)settings->substeps,
                             1u << body->division.pass_level, 0};
    uint32_t at = 0;
    while (at < count && at < TP_MOST_DIVISION_COUNTS - 1 && compare_divisions(&counts[at], &own)) at++;
    if (at == count) counts[count++] = own;
    counts[at].bodies++;
  }
  qsort(counts, count, sizeof *counts, compare_divisions);
  return count;
}
