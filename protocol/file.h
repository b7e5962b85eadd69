// Reads a file from the disk, for the daemon's command line and for the clients.
#pragma once

#include "protocol/buffer.h"

// Appends the file's bytes, but stops once they are more than `limit`. False, with `errno` set, if it cannot be read.
bool tp_read_file(const char *path, size_t limit, tp_buffer *bytes);
