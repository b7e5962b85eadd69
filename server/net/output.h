// A connection's queue of messages to write. Shared frames are written from where they lie.
#pragma once

#include "server/net/connection.h"

// Takes the message, whose head the transport has set.
void tp_output_queue(tp_connection *connection, tp_message *message);

// A message from the socket thread itself. NULL, with the connection closed, when memory runs out.
tp_message *tp_output_message(tp_connection *connection);

// Starts writing what is queued, unless a write is under way.
void tp_output_flush(tp_connection *connection);

// Drops what has not begun to be written.
void tp_output_discard(tp_connection *connection);
