// The time limits of a connection. One that is idle between messages has none, and costs no wake-ups.
#pragma once

#include "server/net/connection.h"

// Sets the connection's timer for the limit that applies now.
void tp_deadline_update(tp_connection *connection, bool wants_input);

// TCP's keepalive finds a vanished client only while nothing is being sent to it. From now on this finds the others.
void tp_deadline_start_patrol(tp_server *server);

// In milliseconds: how long no data has passed, either way.
uint32_t tp_connection_quiet_time(const tp_connection *connection);
