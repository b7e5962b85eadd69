// What a stream needs of its client: the messages that were meant for it.
#pragma once

#include "clients/c/topple.h"
#include "protocol/value.h"

// The next stream.frame or stream.closed of that stream, as a whole notification. Pass it to free().
tp_value *tp_client_await_stream(topple_client *client, int64_t stream, topple_error *error);

// Drops those that have not been taken.
void tp_client_forget_stream(topple_client *client, int64_t stream);

static inline const tp_value *tp_notification_body(const tp_value *message) {
  return tp_value_at(tp_value_at(message, 2), 0);
}
