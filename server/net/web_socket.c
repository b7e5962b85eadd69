// The transport of WebSocket: MessagePack-RPC in binary messages, and JSON-RPC in text.
#include "server/net/calls.h"
#include "server/net/output.h"

enum { KEPT_CAPACITY = 16 << 10 };

static tp_message *frame(tp_message *message, tp_opcode opcode) {
  message->head_size = (uint8_t)tp_websocket_head(message->head, opcode, tp_message_size(message));
  return message;
}

static void send_message(tp_connection *connection, tp_message *message) {
  if (tp_message_size(message)) frame(message, message->json ? TP_OPCODE_TEXT : TP_OPCODE_BINARY);
  tp_output_queue(connection, message);
}

static void answer_ping(tp_connection *connection, const tp_buffer *payload) {
  tp_message *pong = tp_output_message(connection);
  if (!pong) return;
  tp_buffer_append(&pong->text, payload->data, payload->size);
  tp_output_queue(connection, frame(pong, TP_OPCODE_PONG));
}

static void take_message(tp_connection *connection, tp_opcode opcode, tp_buffer *payload) {
  if (opcode == TP_OPCODE_PING) {
    answer_ping(connection, payload);
  } else if (opcode == TP_OPCODE_CLOSE) {
    uint16_t code = payload->size ? (uint16_t)(payload->data[0] << 8 | payload->data[1]) : TP_CLOSE_NORMAL;
    tp_connection_end(connection, NULL, code, "%s", "");
  } else if (opcode != TP_OPCODE_PONG) {
    tp_format format = opcode == TP_OPCODE_TEXT ? TP_FORMAT_JSON : TP_FORMAT_MSGPACK;
    tp_calls_receive(connection, format, payload->data, payload->size, payload);
    if (payload->capacity > KEPT_CAPACITY) tp_buffer_free(payload);
  }
}

static bool read_message(tp_connection *connection) {
  tp_websocket_reader *reader = &connection->websocket;
  tp_websocket_message message;
  tp_problem problem;
  tp_progress progress =
      tp_websocket_read(reader, connection->input.data, connection->input.size, &connection->input_used,
                        tp_connection_message_limit(connection), &message, &problem);
  if (progress == TP_REFUSED) tp_connection_reject(connection, &problem, reader->close_code);
  if (progress == TP_COMPLETE) take_message(connection, message.opcode, message.payload);
  return progress == TP_COMPLETE;
}

static bool is_in_message(const tp_connection *connection) {
  return connection->websocket.opcode || connection->websocket.in_frame;
}

static void write_farewell(tp_connection *connection, const tp_request *reason, uint16_t close_code,
                           const char *message) {
  tp_message *outgoing = tp_output_message(connection);
  if (!outgoing) return;
  bool names_flag = reason && close_code == TP_CLOSE_TOO_LARGE && connection->peer->role != TP_ROLE_NONE;
  tp_websocket_write_reason(&outgoing->text, close_code, message);
  if (names_flag && outgoing->text.size < TP_WEBSOCKET_CONTROL_SIZE / 2)
    tp_buffer_append_text(&outgoing->text, "; see --max-message");
  tp_messages_push(&connection->farewell, frame(outgoing, TP_OPCODE_CLOSE));
}

const tp_connection_transport tp_websocket_transport = {read_message, is_in_message, send_message, write_farewell,
                                                        true};
