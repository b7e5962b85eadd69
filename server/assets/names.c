#include "server/assets/names.h"

#include "protocol/value.h"
#include "server/assets/text.h"
#include "solver/core/random.h"

#include <stdio.h>
#include <xxhash.h>

uint64_t tp_digest(const void *data, size_t size) { return XXH3_64bits(data, size); }

bool tp_remember(tp_index_map *map, uint64_t key, uint32_t index) {
  if (!tp_index_map_reserve(map, (size_t)map->count + 1)) return false;
  tp_index_map_add(map, key, index);
  return true;
}

static void replace_controls(unsigned char *name, size_t length) {
  for (size_t i = 0; i < length; i++) {
    if (name[i] == 0xC2 && i + 1 < length && name[i + 1] < 0xA0) name[i] = name[i + 1] = '_';
    if (name[i] < ' ' || name[i] == 0x7F) name[i] = '_';
  }
}

char *tp_clean_name(tp_arena *arena, const char *text, size_t length, const char *fallback) {
  length = tp_utf8_prefix(text, length < TP_NAME_STEM ? length : TP_NAME_STEM);
  if (!length) return tp_arena_text(arena, fallback, strlen(fallback));
  char *name = tp_arena_text(arena, text, length);
  if (name) replace_controls((unsigned char *)name, length);
  return name;
}

void tp_open_clean_group(tp_mesh_builder *builder, const char *text, size_t length) {
  unsigned char name[TP_TEXT_MAX_NAME];
  if (!length || length > sizeof name) return;
  memcpy(name, text, length);
  replace_controls(name, length);
  tp_builder_open_group(builder, (const char *)name, length);
}

const char *tp_name_set_add(tp_name_set *set, uint64_t scope, const char *stem, const char *ending) {
  size_t size = strlen(stem) + strlen(ending) + 12;
  char *name = tp_arena_allocate(&set->arena, size, 1);
  if (!name) return NULL;
  (void)snprintf(name, size, "%s%s", stem, ending);
  uint64_t key = tp_random_mix(tp_text_digest(name), scope);
  uint32_t first = tp_index_map_find(&set->known, key);
  while (tp_index_map_find(&set->known, key) != TP_NONE) {
    (void)snprintf(name, size, "%s_%u%s", stem, ++set->uses.items[first], ending);
    key = tp_random_mix(tp_text_digest(name), scope);
  }
  return TP_PUSH(set->uses, 1) && tp_remember(&set->known, key, set->uses.count - 1) ? name : NULL;
}

void tp_name_set_free(tp_name_set *set) {
  tp_index_map_free(&set->known);
  TP_RELEASE(set->uses);
  tp_arena_free(&set->arena);
}
