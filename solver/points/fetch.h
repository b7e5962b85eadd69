// Brings memory into the cache ahead of its use.
#pragma once

#include <stddef.h>
#include <stdint.h>

// The processor foresees the rest of a long array. Unless they are inlined, gcc drops calls that only prefetch.
static inline __attribute__((always_inline)) void tp_fetch(const void *start, size_t bytes) {
  enum { CACHE_LINE = 64, MOST_BYTES = 2048 };
  uintptr_t end = (uintptr_t)start + (bytes < MOST_BYTES ? bytes : MOST_BYTES);
  for (uintptr_t at = (uintptr_t)start / CACHE_LINE * CACHE_LINE; at < end; at += CACHE_LINE)
    __builtin_prefetch((const void *)at);
}

#define TP_FETCH(items, count) tp_fetch(items, (size_t)(count) * sizeof *(items))
