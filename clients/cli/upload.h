// Sends a save, in pieces if it is too large for one message.
#pragma once

#include "clients/cli/command.h"

// The arguments of scene.restore for these bytes, which have been uploaded if need be. A failure sets the run's error,
// and so fails its next call.
topple_arguments *tp_run_restoring(tp_run *run, const char *scene, const void *data, size_t size, bool replace);
