#include "solver/core/arena.h"

#include "solver/core/assert.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct tp_arena_block {
  struct tp_arena_block *previous;
  size_t used, capacity;
  alignas(16) unsigned char data[];
} tp_arena_block;

// Blocks start small because every object of a scene has an arena of its own.
enum { SMALLEST_BLOCK = 192, LARGEST_BLOCK = 1 << 16 };

static tp_arena_block *add_block(tp_arena *arena, size_t bytes) {
  size_t usual = arena->bytes / 4 < LARGEST_BLOCK ? arena->bytes / 4 : LARGEST_BLOCK;
  if (usual < SMALLEST_BLOCK) usual = SMALLEST_BLOCK;
  size_t capacity = bytes > usual ? bytes : usual;
  tp_arena_block *block = calloc(1, sizeof *block + capacity);
  if (!block) return NULL;
  block->capacity = capacity;
  arena->bytes += sizeof *block + capacity;
  // A block that this one allocation fills goes behind the current one, which may still have room.
  tp_arena_block **link = arena->block && bytes >= usual ? &arena->block->previous : &arena->block;
  block->previous = *link;
  *link = block;
  return block;
}

void *tp_arena_allocate(tp_arena *arena, size_t count, size_t size) {
  if (size && count > (SIZE_MAX / 2) / size) return NULL;
  size_t bytes = (count * size + 15) & ~(size_t)15;
  tp_arena_block *block = arena->block;
  if (!block || block->capacity - block->used < bytes) block = add_block(arena, bytes);
  if (!block) return NULL;
  TP_ASSERT(block->used % 16 == 0 && bytes <= block->capacity - block->used);
  block->used += bytes;
  return block->data + block->used - bytes;
}

void *tp_arena_copy(tp_arena *arena, const void *data, size_t size) {
  void *copy = tp_arena_allocate(arena, size, 1);
  if (copy && size) memcpy(copy, data, size);
  return copy;
}

char *tp_arena_text(tp_arena *arena, const char *text, size_t length) {
  char *copy = tp_arena_allocate(arena, length + 1, 1);
  if (copy && length) memcpy(copy, text, length);
  return copy;
}

void tp_arena_free(tp_arena *arena) {
  for (tp_arena_block *block = arena->block, *previous; block; block = previous) {
    previous = block->previous;
    free(block);
  }
  *arena = (tp_arena){0};
}
