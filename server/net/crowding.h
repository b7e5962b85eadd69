// Bounds what slow connections hold together, in unfinished messages, unread replies and streams. Nobody is refused
// because of the first two; those who hold them are ended instead.
#pragma once

#include "server/net/connection.h"

// Brings the totals up to date with what this connection holds.
void tp_crowding_count(tp_connection *connection);

// The same, and if that has grown, ends the connections that there is no room for.
void tp_crowding_check(tp_connection *connection);

// From now until the host is no longer crowded, looks for such connections a few times a second.
void tp_crowding_watch(tp_server *server);
