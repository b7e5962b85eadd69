// Notifications whose body is written once, for any number of connections and either format.
#pragma once

#include "protocol/rpc.h"
#include "server/streams/sink.h"

// Start it zeroed.
typedef struct tp_notification_body {
  tp_packet *packed, *json; // the second is made when first needed
  size_t member_count;
} tp_notification_body;

// Takes over a buffer of MessagePack keys and values. False when memory runs out.
bool tp_notification_body_set(tp_notification_body *body, tp_buffer *members, size_t member_count);
void tp_notification_body_clear(tp_notification_body *body);

// Where notifications go.
typedef struct tp_recipient {
  tp_peer *peer;
  bool json;
} tp_recipient;

// Adds a message of the numbers and the body, and counts it against the peer. False when memory runs out.
bool tp_notify(tp_messages *messages, tp_recipient to, tp_message_kind kind, const char *method,
               const tp_rpc_number *numbers, size_t number_count, tp_notification_body *body);

// The same for a notice whose body is one text.
bool tp_notify_text(tp_messages *messages, tp_recipient to, const char *method, const tp_rpc_number *numbers,
                    size_t number_count, const char *key, const char *text);
