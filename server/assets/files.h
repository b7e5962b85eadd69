// The files that come with a call: a map from the names that a document uses to their bytes.
#pragma once

#include "protocol/value.h"
#include "server/assets/mesh_file.h"

// Finds files in `files`, which may be NULL, and never on a disk.
tp_file_finder tp_sent_files(const tp_value *files);
