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

static void note_written(tp_connection *connection) {
  connection->server->host->figures.bytes_sent += drop(connection, &connection->writing);
  connection->peer->blocked = false;
}

static void feed_starved_streams(const tp_connection *connection) {
  tp_peer *peer = connection->peer;
  if (!peer->frame_bytes && peer->starved && atomic_exchange(&peer->starved, false))
    tp_host_notice_peer(connection->server->host, peer);
}

static void end_write(uv_write_t *write, int status) {
  tp_connection *connection = write->handle->data;
  if (status) {
    drop(connection, &connection->writing);
    tp_connection_close(connection);
    return;
  }
  note_written(connection);
  tp_connection_tend(connection);
  feed_starved_streams(connection);
}

// A little is written in one piece and at once, which spares a round of the loop and a system call. Gives how many of
// the buffers have gone, and shortens the next.
static unsigned write_at_once(tp_connection *connection, uv_buf_t *buffers, unsigned count) {
  uv_buf_t joined = uv_buf_init(connection->server->write_room, 0);
  for (unsigned i = 0; i < count; joined.len += buffers[i++].len)
    memcpy(joined.base + joined.len, buffers[i].base, buffers[i].len);
  uv_os_fd_t socket = -1;
  uv_fileno((uv_handle_t *)&connection->socket, &socket);
  ssize_t written = send(socket, joined.base, joined.len, MSG_DONTWAIT); // an error comes up again in uv_write
  size_t left = written > 0 ? (size_t)written : 0;
  if (left == joined.len) return count;
  unsigned gone = 0;
  for (; gone + 1 < count && left >= buffers[gone].len; gone++) left -= buffers[gone].len;
  buffers[gone] = (uv_buf_t){.base = buffers[gone].base + left, .len = buffers[gone].len - left};
  return gone;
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
  bool is_little = !connection->queued.first && connection->output_bytes <= sizeof connection->server->write_room;
  unsigned gone = is_little ? write_at_once(connection, buffers, count) : 0;
  if (gone == count) {
    note_written(connection);
    feed_starved_streams(connection);
    return;
  }
  uv_stream_t *stream = (uv_stream_t *)&connection->socket;
  if (uv_write(&connection->write, stream, buffers + gone, count - gone, end_write) == 0) {
    connection->peer->blocked = uv_stream_get_write_queue_size(stream) > 0;
    return;
  }
  drop(connection, &connection->writing);
  tp_connection_close(connection);
}
