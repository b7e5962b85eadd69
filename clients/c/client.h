// What a stream or an import needs of its client: the messages that were meant for it.
#pragma once

#include "clients/c/topple.h"
#include "protocol/value.h"

// The next stream.frame or stream.closed of that stream, as a whole notification. Pass it to free().
tp_value *tp_client_await_stream(topple_client *client, int64_t stream, topple_error *error);

// Drops those that have not been taken.
void tp_client_forget_stream(topple_client *client, int64_t stream);

// Waits for a call's whole response, which stays for topple_receive.
const tp_value *tp_client_peek(topple_client *client, uint32_t call, topple_error *error);

// As topple_send, but the call does not wait in the queue.
uint32_t tp_client_send_now(topple_client *client, const char *method, const topple_arguments *arguments,
                            topple_error *error);

// The time at which a call's response was read, or 0 if it has not been.
double tp_client_answer_time(const topple_client *client, uint32_t call);
double tp_client_jump_time(const topple_client *client); // when a stream last told of a reset or a seek, or 0

static inline const tp_value *tp_notification_body(const tp_value *message) {
  return tp_value_at(tp_value_at(message, 2), 0);
}
