// A connection's queue of letters to write. Shared frames are written from where they lie.
#pragma once

#include "server/net/connection.h"

// Takes the letter, whose head the transport has set.
void tp_output_queue(tp_connection *connection, tp_letter *letter);

// A letter from the socket thread itself. NULL, with the connection closed, when memory runs out.
tp_letter *tp_output_letter(tp_connection *connection);

// Starts writing what is queued, unless a write is under way.
void tp_output_flush(tp_connection *connection);

// Drops what has not begun to be written.
void tp_output_discard(tp_connection *connection);
