#include "solver/core/index_map.h"

#include "solver/core/assert.h"

#include <string.h>

bool tp_index_map_reserve(tp_index_map *map, size_t count) {
  if (count * 2 <= map->capacity) return true;
  if (count > UINT32_MAX / 4) return false;
  tp_index_map grown = {.capacity = 16};
  while (grown.capacity < count * 2) grown.capacity *= 2;
  grown.entries = malloc(grown.capacity * sizeof *grown.entries);
  if (!grown.entries) return false;
  memset(grown.entries, 0xFF, grown.capacity * sizeof *grown.entries);
  for (uint32_t i = 0; i < map->capacity; i++)
    if (map->entries[i].index != TP_NONE) tp_index_map_add(&grown, map->entries[i].key, map->entries[i].index);
  free(map->entries);
  *map = grown;
  return true;
}

void tp_index_map_add(tp_index_map *map, uint64_t key, uint32_t index) {
  TP_ASSERT(index != TP_NONE && map->count < map->capacity);
  uint32_t at = tp_index_map_home(map, key);
  while (map->entries[at].index != TP_NONE) at = (at + 1) & (map->capacity - 1);
  map->entries[at] = (tp_index_entry){key, index};
  map->count++;
}

// Later entries move back into the hole, so that no search ends early and no tombstones gather.
void tp_index_map_remove(tp_index_map *map, uint64_t key, uint32_t index) {
  TP_ASSERT(map->count > 0 && index != TP_NONE);
  uint32_t mask = map->capacity - 1, hole = tp_index_map_home(map, key);
  while (map->entries[hole].index != index || map->entries[hole].key != key) {
    TP_ASSERT(map->entries[hole].index != TP_NONE);
    hole = (hole + 1) & mask;
  }
  for (uint32_t at = (hole + 1) & mask; map->entries[at].index != TP_NONE; at = (at + 1) & mask) {
    if (((at - tp_index_map_home(map, map->entries[at].key)) & mask) < ((at - hole) & mask)) continue;
    map->entries[hole] = map->entries[at];
    hole = at;
  }
  map->entries[hole].index = TP_NONE;
  map->count--;
}

void tp_index_map_free(tp_index_map *map) {
  free(map->entries);
  *map = (tp_index_map){0};
}
