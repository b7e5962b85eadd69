// Carries whole MessagePack messages, on raw TCP or in WebSocket frames.
#pragma once

#include "clients/c/socket.h"
#include "protocol/websocket.h"

// Start it zeroed. It must not move while it is open.
typedef struct tp_transport {
  tp_socket socket;
  bool websocket;
  tp_websocket_reader reader;
  tp_scan scan;
  tp_buffer input, output;
  size_t taken; // of the input
} tp_transport;

// Close it even if this fails.
bool tp_transport_open(tp_transport *transport, const char *address, const topple_options *options,
                       topple_error *error);
void tp_transport_close(tp_transport *transport);

// A queued message leaves at the next flush or wait, or when many have gathered.
bool tp_transport_queue(tp_transport *transport, const tp_buffer *message, topple_error *error);
bool tp_transport_flush(tp_transport *transport, topple_error *error);

// Waits for a message. Pass it to free().
tp_value *tp_transport_next(tp_transport *transport, topple_error *error);
