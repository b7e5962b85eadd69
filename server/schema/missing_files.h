// The files that a call has asked for and did not come with, for its reply.
#pragma once

#include "protocol/writer.h"
#include "solver/core/arena.h"

enum { TP_MAX_MISSING_FILES = 4096, TP_MISSING_FILES_MEMBERS = 2 };

typedef struct tp_missing_files {
  tp_arena *arena;
  size_t max_message; // the caller must stay within it when it sends them
  const char **names;
  uint32_t count; // lower it to take the last ones back
} tp_missing_files;

// Lists a name once. `missing` may be NULL.
void tp_missing_files_add(tp_missing_files *missing, const char *name);

// Writes TP_MISSING_FILES_MEMBERS members of a map.
void tp_missing_files_write(tp_buffer *out, const tp_missing_files *missing);
