// What each HTTP path does.
#pragma once

#include "server/net/connection.h"

// Answers the request, or turns the connection into a WebSocket, or sets `in_body` for a call whose body is to come.
void tp_route(tp_connection *connection, const tp_http_request *request);
