// Tables by name or digest, and names made unique.
#pragma once

#include "solver/core/arena.h"
#include "solver/core/index_map.h"
#include "solver/geometry/mesh_builder.h"

#include <string.h>

enum { TP_NAME_STEM = 230 }; // bytes that leave room in a name for a number and an extension

uint64_t tp_digest(const void *data, size_t size);
static inline uint64_t tp_text_digest(const char *text) { return tp_digest(text, strlen(text)); }

// False when memory runs out.
bool tp_remember(tp_index_map *map, uint64_t key, uint32_t index);

// A copy that is fit to be a name: at most TP_NAME_STEM bytes of UTF-8, with "_" for control characters.
char *tp_clean_name(tp_arena *arena, const char *text, size_t length, const char *fallback);

// With "_" for control characters. An empty name, or one that is too long, opens none.
void tp_open_clean_group(tp_mesh_builder *builder, const char *text, size_t length);

// Start it zeroed.
typedef struct tp_name_set {
  tp_index_map known;
  tp_indices uses;
  tp_arena arena;
} tp_name_set;

// The stem and the ending, with "_2", "_3" and so on between them once that is taken within the scope. NULL when memory
// runs out.
const char *tp_name_set_add(tp_name_set *set, uint64_t scope, const char *stem, const char *ending);
void tp_name_set_free(tp_name_set *set);
