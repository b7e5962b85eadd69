#include "server/net/connection.h"

#include "server/host/budget.h"
#include "server/host/invitations.h"
#include "server/memory/scope.h"
#include "server/net/calls.h"
#include "server/net/crowding.h"
#include "server/net/deadline.h"
#include "server/net/output.h"

#include <netinet/tcp.h>
#include <stdarg.h>
#include <stdio.h>

enum {
  UNSENT_BYTES = 64 << 10,  // that the kernel may hold; the rest waits here, where frames can still be skipped
  KEPT_CAPACITY = 16 << 10, // of an empty input buffer
  LARGE_BUFFERS = 1 << 20,  // that a connection may not hold while the daemon is short of memory
  MIN_REPLY_BOUND = 16 << 20,
  KEEPALIVE_PROBES = 3,
};

// So many calls, or a message of this size, are taken from a connection however busy the socket thread is.
enum { FEW_CALLS = 8, SMALL_MESSAGE = 4 << 10 };

static uv_stream_t *stream_of(tp_connection *connection) { return (uv_stream_t *)&connection->socket; }

size_t tp_connection_message_limit(const tp_connection *connection) {
  tp_role role = connection->peer->role;
  return role == TP_ROLE_NONE ? TP_GREETING_SIZE : tp_host_message_limit(connection->server->host, role);
}

static void free_input(tp_connection *connection) {
  tp_buffer_free(&connection->input);
  connection->input_used = 0;
  tp_websocket_close(&connection->websocket);
  tp_buffer_free(&connection->exchange.body);
}

void tp_connection_release(tp_connection *connection) {
  if (--connection->references) return;
  free_input(connection);
  tp_calls_abandon(connection);
  tp_messages_clear(&connection->farewell);
  tp_buffer_free(&connection->exchange.origin);
  tp_buffer_free(&connection->scene);
  tp_peer_release(connection->peer);
  free(connection);
}

static void handle_closed(uv_handle_t *handle) { tp_connection_release(handle->data); }

void tp_connection_mark_gone(tp_connection *connection) {
  if (!atomic_exchange(&connection->peer->gone, true)) tp_host_notice_peer(connection->server->host, connection->peer);
}

void tp_connection_close(tp_connection *connection) {
  if (connection->state == TP_CONNECTION_CLOSED) return;
  tp_server *server = connection->server;
  tp_log(TP_LOG_DEBUG, "connection %llu is closed", (unsigned long long)connection->peer->id);
  connection->state = TP_CONNECTION_CLOSED;
  connection->peer->connection = NULL;
  tp_crowding_count(connection);
  tp_connection_mark_gone(connection);
  *(connection->previous ? &connection->previous->next : &server->connections) = connection->next;
  if (connection->next) connection->next->previous = connection->previous;
  server->socket_count--;
  server->host->figures.connections -= !connection->is_surplus;
  tp_calls_abandon(connection);
  tp_output_discard(connection);
  tp_buffer_free(&connection->peer->upload);
  uv_close((uv_handle_t *)&connection->socket, handle_closed);
  uv_close((uv_handle_t *)&connection->timer, handle_closed);
}

static void enter_state(tp_connection *connection, tp_connection_state state) {
  connection->state = state;
  connection->state_began = uv_now(&connection->server->loop);
}

// Takes the request, whose reply says what is wrong; NULL if nothing is.
static void end_with(tp_connection *connection, tp_request *reason, uint16_t close_code, const char *message) {
  enter_state(connection, TP_CONNECTION_ENDING);
  if (reason) tp_log(TP_LOG_INFO, "connection %llu is ended: %s", (unsigned long long)connection->peer->id, message);
  if (connection->transport) connection->transport->write_farewell(connection, reason, close_code, message);
  if (reason) tp_request_destroy(reason);
}

static tp_request *create_reason(tp_connection *connection) {
  tp_span input = tp_connection_input(connection);
  tp_rpc_id id = {.json = connection->transport == &tp_http_transport, .wanted = true};
  if (connection->transport == &tp_raw_transport) id = tp_rpc_peek_id((const uint8_t *)input.text, input.length);
  return tp_request_create(connection->peer, &id);
}

void tp_connection_end(tp_connection *connection, const char *code, uint16_t close_code, const char *format, ...) {
  if (connection->state != TP_CONNECTION_OPEN) return;
  char message[TP_PROBLEM_SIZE];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  tp_request *reason = code ? create_reason(connection) : NULL;
  if (reason) tp_request_fail(reason, code, "%s", message);
  end_with(connection, reason, close_code, message);
}

void tp_connection_reject(tp_connection *connection, const tp_problem *problem, uint16_t close_code) {
  if (connection->state != TP_CONNECTION_OPEN) return;
  tp_request *reason = create_reason(connection);
  if (reason) tp_request_reject(reason, problem, tp_connection_message_limit(connection));
  end_with(connection, reason, problem->too_large ? TP_CLOSE_TOO_LARGE : close_code, problem->message);
}

static void handle_shut(uv_shutdown_t *shutdown, int status) {
  tp_connection *connection = shutdown->handle->data;
  connection->is_shut = true;
  if (status || connection->input_ended) tp_connection_close(connection);
}

static void say_farewell(tp_connection *connection) {
  for (tp_message *message; (message = tp_messages_pop(&connection->farewell));) tp_output_queue(connection, message);
  if (connection->state == TP_CONNECTION_CLOSED) return;
  enter_state(connection, TP_CONNECTION_LINGERING);
  tp_connection_mark_gone(connection);
}

void tp_connection_abandon(tp_connection *connection) {
  tp_connection_end(connection, NULL, TP_CLOSE_GOING_AWAY, "the daemon is stopping");
  say_farewell(connection);
  tp_output_flush(connection);
  tp_connection_close(connection);
}

bool tp_connection_is_in_message(const tp_connection *connection) {
  const tp_connection_transport *transport = connection->transport;
  return tp_connection_input(connection).length || (transport && transport->is_in_message(connection));
}

bool tp_connection_gives_way(tp_connection *connection, bool is_costly) {
  if (connection->has_right_of_way) return false;
  if (!is_costly && connection->turn_calls % FEW_CALLS != FEW_CALLS - 1) return false;
  if (!tp_server_is_overdue(connection->server)) return false;
  tp_server_defer(connection->server, connection);
  return true;
}

// Returns whether it stopped for want of input.
static bool read_messages(tp_connection *connection) {
  connection->turn_calls = 0;
  bool ready = !connection->is_deferred && tp_calls_submit(connection);
  while (ready && connection->state == TP_CONNECTION_OPEN && connection->transport) {
    size_t size = tp_connection_message_size(connection) - connection->input_used;
    if (size && tp_connection_gives_way(connection, size > SMALL_MESSAGE && !connection->turn_calls)) {
      ready = false;
      break;
    }
    connection->turn_calls++;
    bool more = connection->transport->read(connection);
    ready = tp_calls_submit(connection);
    if (!more) break;
  }
  tp_host_flush(connection->server->host);
  tp_buffer_consume(&connection->input, connection->input_used);
  connection->input_used = 0;
  if (!connection->input.size && connection->input.capacity > KEPT_CAPACITY) tp_buffer_free(&connection->input);
  return ready;
}

static void give_room(uv_handle_t *handle, size_t suggested, uv_buf_t *room) {
  (void)suggested;
  *room = uv_buf_init(((tp_connection *)handle->data)->server->read_room, TP_READ_SIZE);
}

static void take_input(uv_stream_t *stream, ssize_t size, const uv_buf_t *room) {
  tp_connection *connection = stream->data;
  atomic_store_explicit(&connection->server->host->is_awake, true, memory_order_relaxed);
  if (size == UV_EOF) connection->input_ended = true;
  if (size < 0 && (size != UV_EOF || connection->is_shut)) tp_connection_close(connection);
  if (size > 0 && connection->state == TP_CONNECTION_OPEN) {
    connection->server->host->figures.bytes_received += (size_t)size;
    tp_buffer_append(&connection->input, room->base, (size_t)size);
    // A request in MessagePack is a list, whose first byte has the top bit set.
    if (!connection->transport) connection->transport = room->base[0] & 0x80 ? &tp_raw_transport : &tp_http_transport;
    if (connection->is_surplus)
      tp_connection_end(connection, "busy", TP_CLOSE_TRY_LATER, "the daemon has the %u connections that %s allows",
                        connection->server->max_connections,
                        connection->server->max_connections < connection->server->options->max_connections
                            ? "its limit on open files"
                            : "--max-connections");
    if (connection->input.failed)
      tp_connection_end(connection, "too_large", TP_CLOSE_TOO_LARGE, "out of memory for the message");
  }
  tp_connection_tend(connection);
}

static void set_reading(tp_connection *connection, bool reading) {
  if (reading == connection->is_reading) return;
  connection->is_reading = reading;
  if (!reading)
    uv_read_stop(stream_of(connection));
  else if (uv_read_start(stream_of(connection), give_room, take_input))
    tp_connection_close(connection);
}

static void check_memory(tp_connection *connection) {
  const tp_host *host = connection->server->host;
  size_t before = connection->message_size;
  connection->message_size = tp_connection_message_size(connection);
  bool receives_much = connection->message_size > before && connection->message_size > LARGE_BUFFERS;
  if (receives_much && tp_memory_used() + connection->excused_bytes > host->options.max_memory)
    tp_connection_end(connection, "busy", TP_CLOSE_TRY_LATER,
                      "the %zu bytes that --max-memory allows have no room for this message", host->options.max_memory);
}

size_t tp_connection_message_size(const tp_connection *connection) {
  return connection->input.size + (connection->websocket.opcode ? connection->websocket.message.size : 0) +
         connection->exchange.body.size;
}

static void wind_down(tp_connection *connection) {
  free_input(connection);
  if (connection->state == TP_CONNECTION_ENDING && tp_calls_are_done(connection)) say_farewell(connection);
  tp_output_flush(connection);
  if (connection->state != TP_CONNECTION_LINGERING || connection->queued.first || connection->shutdown.handle) return;
  if (uv_shutdown(&connection->shutdown, stream_of(connection), handle_shut)) tp_connection_close(connection);
}

// One reply always fits, however large.
static void check_backlog(tp_connection *connection) {
  const tp_host *host = connection->server->host;
  size_t bound = 2 * host->options.playback.max_message;
  if (bound < MIN_REPLY_BOUND) bound = MIN_REPLY_BOUND;
  bool piles_up = connection->peer->blocked || connection->gathered.size;
  if (piles_up && tp_memory_used() + connection->excused_bytes > host->options.max_memory) bound = LARGE_BUFFERS;
  size_t waiting = connection->output_bytes + connection->gathered.size;
  if (waiting <= bound + connection->peer->frame_bytes || connection->state > TP_CONNECTION_ENDING) return;
  tp_output_discard(connection);
  uint16_t close_code = connection->transport == &tp_http_transport ? TP_CLOSE_TOO_LARGE : TP_CLOSE_POLICY;
  tp_connection_end(connection, "too_large", close_code, "more than %zu bytes of replies wait unread", bound);
  say_farewell(connection);
}

// One that does not read cannot be told why, and only closing frees what is being written to it.
void tp_connection_evict(tp_connection *connection, const char *reason) {
  if (connection->peer->blocked || connection->state != TP_CONNECTION_OPEN) {
    tp_log(TP_LOG_INFO, "connection %llu is ended: %s", (unsigned long long)connection->peer->id, reason);
    tp_connection_close(connection);
    return;
  }
  tp_connection_end(connection, "busy", TP_CLOSE_TRY_LATER, "%s", reason);
  free_input(connection);
  tp_crowding_count(connection);
  tp_server_schedule(connection->server, connection);
}

void tp_connection_tend(tp_connection *connection) {
  if (connection->state == TP_CONNECTION_CLOSED) return;
  if (connection->gathered.size && connection->decoded.requests.first) check_backlog(connection);
  if (connection->state == TP_CONNECTION_CLOSED) return;
  bool wants_input = read_messages(connection);
  if (wants_input && connection->input_ended && tp_connection_is_in_message(connection))
    tp_connection_end(connection, "invalid_request", TP_CLOSE_PROTOCOL_ERROR, "the message is cut off after %zu bytes",
                      tp_connection_message_size(connection));
  if (wants_input && connection->input_ended) tp_connection_end(connection, NULL, TP_CLOSE_NORMAL, "%s", "");
  if (connection->state == TP_CONNECTION_CLOSED) return;
  check_memory(connection);
  if (connection->state == TP_CONNECTION_OPEN)
    tp_output_flush(connection);
  else
    wind_down(connection);
  tp_crowding_check(connection);
  if (connection->state == TP_CONNECTION_CLOSED) return;
  // One that must wait is still read while it sends little, so that its departure is seen at once.
  set_reading(connection, !connection->input_ended && (wants_input || connection->input.size < TP_READ_SIZE));
  if (connection->state != TP_CONNECTION_CLOSED) tp_deadline_update(connection, wants_input);
}

void tp_connection_deliver(tp_message *message) {
  tp_connection *connection = message->peer->connection;
  if (!connection) {
    tp_calls_drop(message);
    return;
  }
  tp_server_schedule(connection->server, connection);
  if (message->kind == TP_MESSAGE_REPLY && message->text.size) check_backlog(connection);
  if (message->kind == TP_MESSAGE_REPLY || message->kind == TP_MESSAGE_OTHER)
    tp_calls_take(connection, message);
  else if (connection->state <= TP_CONNECTION_ENDING && connection->transport->carries_notifications)
    connection->transport->send(connection, message);
  else
    tp_message_destroy(message);
}

static void tune_socket(tp_connection *connection) {
  uv_os_fd_t socket = -1;
  int patience = (int)ceil(connection->server->options->timeout), interval = patience / KEEPALIVE_PROBES + 1;
  uv_fileno((uv_handle_t *)&connection->socket, &socket);
  uv_tcp_nodelay(&connection->socket, 1);
  uv_tcp_keepalive(&connection->socket, 1, (unsigned)patience);
  setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &interval, sizeof interval);
  setsockopt(socket, IPPROTO_TCP, TCP_KEEPCNT, &(int){KEEPALIVE_PROBES}, sizeof(int));
  setsockopt(socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){UNSENT_BYTES}, sizeof(int));
}

bool tp_connection_accept(tp_server *server) {
  tp_connection *connection = calloc(1, sizeof *connection);
  tp_peer *peer = connection ? tp_peer_create(++server->last_peer) : NULL;
  if (!peer) {
    free(connection);
    return false;
  }
  tp_figures *figures = &server->host->figures;
  connection->server = server;
  connection->peer = peer;
  connection->references = 2; // the socket's and the timer's
  connection->opened = uv_now(&server->loop);
  connection->is_surplus = figures->connections >= server->max_connections;
  connection->socket.data = connection->timer.data = peer->connection = connection;
  peer->role = tp_access_role(&server->access, (tp_span){0});
  tp_scan_reset(&connection->scan);
  uv_tcp_init(&server->loop, &connection->socket);
  uv_timer_init(&server->loop, &connection->timer);
  connection->next = server->connections;
  if (connection->next) connection->next->previous = connection;
  server->connections = connection;
  server->socket_count++;
  ++*(connection->is_surplus ? &figures->connections_refused : &figures->connections);
  tp_log(TP_LOG_DEBUG, "connection %llu is open", (unsigned long long)peer->id);
  if (uv_accept((uv_stream_t *)&server->listener, stream_of(connection)) ||
      server->socket_count > figures->connections + server->max_surplus) {
    tp_connection_close(connection);
    return true;
  }
  tune_socket(connection);
  tp_connection_tend(connection);
  return true;
}
