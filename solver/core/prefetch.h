// Asks for memory that is about to be used, so that the processor need not wait for each line in turn.
#pragma once

#include <stddef.h>

// For a function that only prefetches, since gcc would drop a call to it.
#define TP_PREFETCHER static inline __attribute__((always_inline)) void

TP_PREFETCHER tp_prefetch(const void *data, size_t size) {
  enum { LINE = 64 };
  for (size_t at = 0; at < size; at += LINE) __builtin_prefetch((const char *)data + at);
}
