#include "solver/core/array.h"

#include "solver/core/assert.h"

#include <string.h>

enum { CACHE_LINE = 64 };

bool tp_array_grow(void *items_address, uint32_t *capacity, size_t wanted, size_t item_size) {
  TP_ASSERT(item_size > 0 && wanted > *capacity);
  size_t grown = (size_t)*capacity + *capacity / 2 + 4;
  if (grown < wanted) grown = wanted;
  if (grown >= TP_NONE || grown > (SIZE_MAX / 2) / item_size) return false;
  void *items = aligned_alloc(CACHE_LINE, (grown * item_size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE);
  if (!items) return false;
  void *old;
  memcpy(&old, items_address, sizeof old);
  if (old) memcpy(items, old, *capacity * item_size);
  free(old);
  memcpy(items_address, &items, sizeof items);
  *capacity = (uint32_t)grown;
  return true;
}
