// A backup: all the scenes of a daemon in one file. After its signature, each scene has a line of JSON with its `name`,
// `speed` and `size`, and then that many bytes of its save. The last line is `{}`.
#pragma once

#include "clients/cli/command.h"

bool tp_is_backup(const void *data, size_t size);

// Restores its scenes, or the one that --name picks. Those that played play on.
bool tp_restore_backup(tp_run *run, const char *data, size_t size);
