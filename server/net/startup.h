// Loads the scenes that the store holds, and those that the command line names.
#pragma once

#include "server/net/server.h"

// Before the server runs.
bool tp_load_scenes(tp_server *server, tp_error *error);
