// A connection's calls, from a whole message to its replies: decoding, access, and the bounds on what may be
// unfinished.
#pragma once

#include "server/net/connection.h"

// Takes a message that lies in `data`. If the caller passes the buffer that holds just that message as `owner`, a large
// one is taken over rather than copied.
void tp_calls_receive(tp_connection *connection, tp_format format, const uint8_t *data, size_t size, tp_buffer *owner);

// Submits what has been decoded. Returns whether the connection is ready for another message.
bool tp_calls_submit(tp_connection *connection);

// Whether every call that it has made is answered.
bool tp_calls_are_done(const tp_connection *connection);

// Takes a reply, or the news that a large message is decoded.
void tp_calls_take(tp_connection *connection, tp_message *message);

// Frees any message from the host whose connection has closed.
void tp_calls_drop(tp_message *message);

// When the connection closes.
void tp_calls_abandon(tp_connection *connection);
