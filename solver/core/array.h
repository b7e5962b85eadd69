// Growing arrays of any type, aligned to cache lines.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define TP_NONE UINT32_MAX // the index of nothing
#define TP_COUNT(array) (sizeof(array) / sizeof((array)[0]))

// Start one zeroed. New room is not zeroed.
#define TP_ARRAY(type) \
  struct { \
    type *items; \
    uint32_t count, capacity; \
  }

typedef TP_ARRAY(uint32_t) tp_indices;

bool tp_array_grow(void *items_address, uint32_t *capacity, size_t wanted, size_t item_size);

// Makes room for `wanted` items in all. False, with the array unchanged, when memory runs out.
#define TP_RESERVE(array, wanted) \
  ((size_t)(wanted) <= (array).capacity || \
   tp_array_grow(&(array).items, &(array).capacity, wanted, sizeof *(array).items))

// False when memory runs out.
#define TP_PUSH(array, ...) \
  (TP_RESERVE(array, (size_t)(array).count + 1) && ((array).items[(array).count++] = (__VA_ARGS__), true))

#define TP_RELEASE(array) (free((array).items), (array).items = NULL, (array).count = (array).capacity = 0)
#define TP_BYTES(array) ((size_t)(array).capacity * sizeof *(array).items)
