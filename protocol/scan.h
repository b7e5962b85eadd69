// Finds the end of a MessagePack value as its bytes arrive, and checks its limits, without allocating.
#pragma once

#include "protocol/value.h"

typedef enum tp_progress { TP_INCOMPLETE, TP_COMPLETE, TP_REFUSED } tp_progress;

// Start it with tp_scan_reset.
typedef struct tp_scan {
  size_t size;   // of what has been scanned or promised so far; once complete, of the value
  size_t values; // seen or promised so far
  size_t waiting;
  uint32_t depth;
  uint64_t left[TP_MAX_DEPTH + 1]; // values still to come in each open list or map
} tp_scan;

static inline void tp_scan_reset(tp_scan *scan) {
  scan->size = scan->depth = 0;
  scan->values = scan->waiting = scan->left[0] = 1;
}

// `data` starts where the value does, and holds at least what it held in the last call. Each byte is looked at once.
tp_progress tp_scan_advance(tp_scan *scan, const uint8_t *data, size_t size, const tp_parse_limits *limits,
                            tp_problem *problem);

// Checks that the bytes are exactly one value.
bool tp_scan_whole(const uint8_t *data, size_t size, const tp_parse_limits *limits, tp_problem *problem);

// The first bytes of a value, which tell its extent.
typedef struct tp_token {
  tp_value_type type; // nil for an extension
  uint32_t head;      // bytes before the payload or the first child
  uint64_t payload;   // bytes after the head
  uint64_t children;  // values that follow; two for each member of a map
} tp_token;

// For tp_token_read: a value whose first byte is from 0xc0 to 0xdf.
tp_token tp_long_token(const uint8_t *data, size_t size);

// Refuses the one byte that MessagePack never uses.
static inline tp_progress tp_token_read(const uint8_t *data, size_t size, tp_token *token) {
  if (!size) return TP_INCOMPLETE;
  uint8_t tag = data[0];
  if (tag < 0x80 || tag >= 0xe0)
    *token = (tp_token){TP_VALUE_INTEGER, 1, 0, 0};
  else if (tag == 0xcb) // a double, the commonest of the rest
    *token = (tp_token){TP_VALUE_REAL, 1, 8, 0};
  else if (tag == 0xc1)
    return TP_REFUSED;
  else if (tag >= 0xc0)
    *token = tp_long_token(data, size);
  else if (tag >= 0xa0)
    *token = (tp_token){TP_VALUE_STRING, 1, tag & 31U, 0};
  else if (tag >= 0x90)
    *token = (tp_token){TP_VALUE_LIST, 1, 0, tag & 15U};
  else
    *token = (tp_token){TP_VALUE_MAP, 1, 0, (uint64_t)(tag & 15) * 2};
  return size < token->head ? TP_INCOMPLETE : TP_COMPLETE;
}
