#include "server/net/output.h"

// Each takes up to three buffers, and the system takes 1024 in one call.
enum { MESSAGES_AT_ONCE = 256 };

static size_t full_size(const tp_message *message) { return message->head_size + tp_message_size(message); }
static size_t room_of(const tp_message *message) { return message->is_overdrawn ? 0 : message->text.capacity; }

void tp_output_queue(tp_connection *connection, tp_message *message) {
  if (message->text.failed) tp_connection_close(connection);
  if (connection->state == TP_CONNECTION_CLOSED || !full_size(message)) {
    tp_message_destroy(message);
    return;
  }
  connection->output_bytes += full_size(message);
  connection->output_room += room_of(message);
  tp_messages_push(&connection->queued, message);
}

tp_message *tp_output_message(tp_connection *connection) {
  tp_message *message = tp_message_create(connection->peer, TP_MESSAGE_OTHER, sizeof *message);
  if (!message) tp_connection_close(connection);
  return message;
}

static size_t drop(tp_connection *connection, tp_messages *messages) {
  size_t bytes = 0;
  for (tp_message *message; (message = tp_messages_pop(messages));) {
    bytes += full_size(message);
    connection->output_room -= room_of(message);
    tp_message_destroy(message);
  }
  connection->output_bytes -= bytes;
  return bytes;
}

void tp_output_discard(tp_connection *connection) { drop(connection, &connection->queued); }

static void end_write(uv_write_t *write, int status) {
  tp_connection *connection = write->handle->data;
  tp_peer *peer = connection->peer;
  size_t bytes = drop(connection, &connection->writing);
  if (status) {
    tp_connection_close(connection);
    return;
  }
  connection->server->host->figures.bytes_sent += bytes;
  peer->blocked = false;
  tp_connection_tend(connection);
  if (!peer->frame_bytes && atomic_exchange(&peer->starved, false)) tp_host_notice_peer(connection->server->host, peer);
}

static void add_buffer(uv_buf_t *buffers, unsigned *count, const void *data, size_t size) {
  if (size) buffers[(*count)++] = (uv_buf_t){.base = (char *)data, .len = size};
}

void tp_output_flush(tp_connection *connection) {
  if (connection->writing.first || !connection->queued.first) return;
  uv_buf_t buffers[3 * MESSAGES_AT_ONCE];
  unsigned count = 0;
  for (int i = 0; i < MESSAGES_AT_ONCE && connection->queued.first; i++) {
    tp_message *message = tp_messages_pop(&connection->queued);
    add_buffer(buffers, &count, message->head, message->head_size);
    add_buffer(buffers, &count, message->text.data, message->text.size);
    if (message->shared) add_buffer(buffers, &count, message->shared->bytes.data, message->shared->bytes.size);
    tp_messages_push(&connection->writing, message);
  }
  uv_stream_t *stream = (uv_stream_t *)&connection->socket;
  if (uv_write(&connection->write, stream, buffers, count, end_write) == 0) {
    connection->peer->blocked = uv_stream_get_write_queue_size(stream) > 0;
    return;
  }
  drop(connection, &connection->writing);
  tp_connection_close(connection);
}
