// Describes methods and parameters from their rows.
#pragma once

#include "server/schema/method.h"

// Writes the result of `server.describe`: `methods`, `types`, `settings` and `mesh`.
void tp_describe(tp_call *call, const tp_method *const *methods, size_t count);
