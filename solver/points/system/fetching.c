// In a crowd of small sets each lies in many short arrays, which the processor cannot foresee.
#include "solver/points/fetch.h"
#include "solver/points/system/system.h"

// Its arrays lie in one block, from `rows` to `sleep_links`.
static inline __attribute__((always_inline)) void fetch_points(const tp_point_set *set) {
  if (set->rows) tp_fetch(set->rows, (size_t)((const char *)(set->sleep_links + set->count) - (const char *)set->rows));
}

tp_point_set *tp_next_set_fetching(const tp_point_set *set) {
  tp_point_set *next = set->next;
  if (!next) return NULL;
  if (next->next) TP_FETCH(next->next, 1);
  tp_fetch(next->properties.owner, 256);
  fetch_points(next);
  return next;
}

static inline __attribute__((always_inline)) void fetch_grid(const tp_neighbour_grid *of) {
  TP_FETCH(of->grid.entries.items, of->grid.entries.count);
  TP_FETCH(of->grid.starts.items, of->grid.mask + 2);
  TP_FETCH(of->grid.buckets.items, of->grid.entries.count);
  TP_FETCH(of->motions.items, of->grid.entries.count);
  TP_FETCH(of->columns.items, 7 * tp_neighbour_grid_stride(of));
  TP_FETCH(of->heaped.items, 1);
}

static inline __attribute__((always_inline)) void fetch_pairs(const tp_point_contacts *of) {
  TP_FETCH(of->meetings.items, 1);
  TP_FETCH(of->batching.batches.items, of->batching.batches.count);
  TP_FETCH(of->batching.starts.items, of->batching.starts.count);
  TP_FETCH(of->batching.lanes.items, of->batching.starts.count);
  TP_FETCH(of->batching.taken.items, 1);
  TP_FETCH(of->batching.slices.items, 1);
  TP_FETCH(of->batching.bins.items, 1);
  TP_FETCH(of->planes.items, of->batching.batches.count);
  TP_FETCH(of->hits.items, 1);
  if (of->found.count) TP_FETCH(of->found.items->items, 1);
}

void tp_point_islands_fetch(const tp_point_islands *islands, const tp_point_island *present) {
  size_t left = (size_t)(islands->all.items + islands->count - present);
  if (left > 3) TP_FETCH(present + 3, 1);
  if (left > 2) {
    TP_FETCH(present[2].first, 1);
    TP_FETCH(present[2].point_contacts.neighbour_grids.items, present[2].point_contacts.set_count);
    TP_FETCH(present[2].point_contacts.found.items, 1);
  }
  if (left < 2) return;
  fetch_points(present[1].first);
  if (!present[1].point_contacts.set_count) return;
  fetch_grid(present[1].point_contacts.neighbour_grids.items);
  fetch_pairs(&present[1].point_contacts);
}
