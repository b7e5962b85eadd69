// Writes the user's files.
#pragma once

#include "clients/cli/command.h"

#include <stdio.h>

// A file that takes its place only once it is whole, so that a failure never damages an earlier one.
typedef struct tp_output {
  const char *path;
  char *partial; // NULL if the path is a device or a pipe, which is written directly
  FILE *file;
} tp_output;

// Close it even if this fails.
bool tp_output_open(tp_run *run, tp_output *output, const char *path);
bool tp_output_write(tp_run *run, tp_output *output, const void *data, size_t size);

// Puts the file in place if `keep`. Returns whether it did.
bool tp_output_close(tp_run *run, tp_output *output, bool keep);
