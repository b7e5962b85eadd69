// Where on a disk to look for a file that a scene names. The daemon's own scene files and the C client share this.
#pragma once

#include "protocol/buffer.h"

// Fills an empty buffer with the path of the regular file `name` from `folder`, which is empty or ends in a slash.
// Backslashes count as slashes, and a name that is not there as written may be in another letter case. False if there
// is no such file; the path is then the name as written.
bool tp_find_path(tp_buffer *path, const char *folder, size_t folder_length, const char *name);
