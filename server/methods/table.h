// The method table: every method that the daemon answers.
#pragma once

#include "server/schema/method.h"

// The families that need the host. Each ends with NULL.
extern const tp_method *const tp_server_methods[], *const tp_lifecycle_methods[], *const tp_stream_methods[];
extern const tp_method *const tp_player_methods[], *const tp_presence_methods[];

// All methods, sorted by name.
const tp_method *const *tp_methods(size_t *count);

// NULL if there is none of that name.
const tp_method *tp_method_find(const char *name);

// Not for clients: it tells a scene that an invited one has connected.
extern const tp_method tp_arrival_method;
