// Writes the response to a connection's HTTP request.
#pragma once

#include "server/net/connection.h"

typedef struct tp_response {
  int status;
  const char *type;    // of the body; plain text if NULL
  const char *headers; // more of them, each ending in CRLF; may be NULL
  const void *body;
  size_t size;
} tp_response;

void tp_response_write(tp_buffer *out, const tp_exchange *exchange, const tp_response *response);

// Queues the response, and makes ready for the next request or ends the connection.
void tp_respond(tp_connection *connection, const tp_response *response);

// The same with a line of text.
void tp_respond_text(tp_connection *connection, int status, const char *headers, const char *text);
