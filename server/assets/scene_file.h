// Scene files as people have them.
#pragma once

#include "protocol/value.h"
#include "server/assets/mesh_file.h"

// The document in the file of that name, as a tree to free(). JSON may have a byte-order mark,
// comments and trailing commas. Messages start with the name. `clip` may be NULL.
tp_value *tp_read_scene_file(const char *name, const tp_file_finder *files, const tp_clip_choice *clip,
                             size_t max_message, tp_error *error);
