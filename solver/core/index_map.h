// A hash table from 64-bit keys to indices. Keys may repeat, so it also serves for hashed names.
#pragma once

#include "solver/core/array.h"

typedef struct __attribute__((packed, aligned(4))) tp_index_entry {
  uint64_t key;
  uint32_t index; // TP_NONE in an empty entry
} tp_index_entry;

// Start it zeroed.
typedef struct tp_index_map {
  tp_index_entry *entries;
  uint32_t count, capacity;
} tp_index_map;

bool tp_index_map_reserve(tp_index_map *map, size_t count);             // false when memory runs out
void tp_index_map_add(tp_index_map *map, uint64_t key, uint32_t index); // into reserved room
void tp_index_map_remove(tp_index_map *map, uint64_t key, uint32_t index);
void tp_index_map_free(tp_index_map *map);

static inline uint32_t tp_index_map_home(const tp_index_map *map, uint64_t key) {
  return (uint32_t)(((key ^ key >> 29) * 0x9E3779B97F4A7C15u) >> 32) & (map->capacity - 1);
}

// The next index under the key, or TP_NONE. `probe` starts at 0.
static inline uint32_t tp_index_map_next(const tp_index_map *map, uint64_t key, uint32_t *probe) {
  if (!map->count) return TP_NONE;
  for (uint32_t home = tp_index_map_home(map, key);;) {
    const tp_index_entry *entry = &map->entries[(home + (*probe)++) & (map->capacity - 1)];
    if (entry->index == TP_NONE || entry->key == key) return entry->index;
  }
}

static inline uint32_t tp_index_map_find(const tp_index_map *map, uint64_t key) {
  uint32_t probe = 0;
  return tp_index_map_next(map, key, &probe);
}
