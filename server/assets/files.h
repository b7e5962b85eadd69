// The files that come with a call: a map from the names that a document uses to their bytes.
#pragma once

#include "protocol/buffer.h"
#include "protocol/value.h"
#include "server/assets/mesh_file.h"

// Finds files in `files`, and never on a disk. Both arguments may be NULL.
tp_file_finder tp_sent_files(const tp_value *files, struct tp_missing_files *missing);

// Appends the name of a file that `namer` gives by that path: the namer's folder, and then the path.
void tp_name_beside(tp_buffer *name, const char *namer, const char *path);

// Finds a file that a mesh can do without: at its path, or else by the last part of that, beside the file that names
// it. Fills the empty buffer with the name that it goes by. False, with a warning that calls it `noun`, if it is at
// neither. `files` and `namer` may be NULL.
bool tp_find_companion(const tp_file_finder *files, const char *namer, const char *path, const char *noun,
                       tp_buffer *name, tp_file_bytes *bytes, tp_error *error);
