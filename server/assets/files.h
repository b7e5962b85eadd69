// The files that come with a call: a map from the names that a document uses to their bytes.
#pragma once

#include "protocol/value.h"
#include "server/assets/mesh_file.h"

// Finds files in `files`, and never on a disk. Both arguments may be NULL.
tp_file_finder tp_sent_files(const tp_value *files, struct tp_missing_files *missing);
