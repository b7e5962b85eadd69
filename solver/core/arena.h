// An allocator whose allocations are all freed together.
#pragma once

#include <stddef.h>

// Start it zeroed.
typedef struct tp_arena {
  struct tp_arena_block *block;
  size_t bytes; // taken from the system so far
} tp_arena;

// Zeroed room for `count` items, aligned to 16 bytes. NULL only when memory runs out, also for a count of 0.
void *tp_arena_allocate(tp_arena *arena, size_t count, size_t size);
void *tp_arena_copy(tp_arena *arena, const void *data, size_t size);
char *tp_arena_text(tp_arena *arena, const char *text, size_t length); // adds the terminator
void tp_arena_free(tp_arena *arena);

#define TP_NEW(arena, type, count) ((type *)tp_arena_allocate(arena, count, sizeof(type)))
