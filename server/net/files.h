// Reads the files that the command line names. The daemon opens no path for a client.
#pragma once

#include "protocol/buffer.h"
#include "solver/core/error.h"

// Appends the file's bytes. Messages name the path.
bool tp_read_whole_file(const char *path, size_t limit, tp_buffer *bytes, tp_error *error);
