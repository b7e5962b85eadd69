#include "server/net/deadline.h"

#include <netinet/tcp.h>
#include <poll.h>

// In milliseconds.
enum {
  GREETING_TIME = 5000,
  GRACE = 200,          // for the calls of one that has closed its sending side, before it counts as gone
  WATCH_INTERVAL = 250, // between looks at one that is not being read
  SYSTEM_TICK = 10,     // of the clock by which TCP counts
};

// A long message earns more time at this rate.
enum { BYTES_A_MILLISECOND = 16 };

// A system whose buffer is full does not answer every probe.
enum { MOST_LOST_PROBES = 2 };

typedef enum limit { NONE, GREETING, SILENCE, MESSAGE, WATCH, DEPARTURE, LINGER, EXPIRY } limit;

typedef struct deadline {
  limit limit;
  uint64_t time;
} deadline;

static deadline find_limit(const tp_connection *connection) {
  uint64_t timeout = (uint64_t)(1000 * connection->server->options->timeout);
  uint64_t greeting = timeout < GREETING_TIME ? timeout : GREETING_TIME;
  const tp_peer *peer = connection->peer;
  if (connection->state == TP_CONNECTION_LINGERING)
    return (deadline){LINGER, connection->state_began + (connection->output_bytes ? timeout : greeting)};
  if (connection->state == TP_CONNECTION_ENDING)
    return peer->gone ? (deadline){0} : (deadline){DEPARTURE, connection->state_began + GRACE};
  if (peer->role == TP_ROLE_NONE || connection->is_surplus) return (deadline){GREETING, connection->opened + greeting};
  if (connection->message_began) {
    size_t size = tp_connection_message_size(connection);
    return (deadline){MESSAGE, connection->message_began + timeout + size / BYTES_A_MILLISECOND};
  }
  if (!connection->is_reading && !peer->gone) {
    uint64_t now = uv_now(&connection->server->loop);
    return (deadline){WATCH, connection->deadline > now && connection->deadline <= now + WATCH_INTERVAL
                                 ? connection->deadline
                                 : now + WATCH_INTERVAL};
  }
  return connection->has_spoken ? (deadline){0} : (deadline){SILENCE, connection->opened + timeout};
}

static deadline find_deadline(const tp_connection *connection) {
  deadline other = find_limit(connection);
  bool expires = connection->state == TP_CONNECTION_OPEN && connection->expiry;
  return expires && (!other.time || connection->expiry < other.time) ? (deadline){EXPIRY, connection->expiry} : other;
}

static bool has_hung_up(const tp_connection *connection) {
  struct pollfd watched = {.events = POLLRDHUP};
  uv_fileno((const uv_handle_t *)&connection->socket, &watched.fd);
  return connection->input_ended || poll(&watched, 1, 0) > 0;
}

static bool read_tcp_state(const tp_connection *connection, struct tcp_info *state) {
  uv_os_fd_t socket = -1;
  uv_fileno((const uv_handle_t *)&connection->socket, &socket);
  return getsockopt(socket, IPPROTO_TCP, TCP_INFO, state, &(socklen_t){sizeof *state}) == 0;
}

uint32_t tp_connection_quiet_time(const tp_connection *connection) {
  struct tcp_info state;
  if (!read_tcp_state(connection, &state)) return 0;
  return state.tcpi_last_data_sent < state.tcpi_last_data_recv ? state.tcpi_last_data_sent : state.tcpi_last_data_recv;
}

// A client that takes a long reply slowly is not idle, so its time counts from the last bytes that the system sent.
static bool is_still_reading(tp_connection *connection, limit reached) {
  struct tcp_info state;
  if (reached != SILENCE && !(reached == LINGER && connection->output_bytes)) return false;
  if (!read_tcp_state(connection, &state) ||
      state.tcpi_last_data_sent + SYSTEM_TICK >= 1000 * connection->server->options->timeout)
    return false;
  *(reached == SILENCE ? &connection->opened : &connection->state_began) =
      uv_now(&connection->server->loop) - state.tcpi_last_data_sent;
  return true;
}

static void expire(uv_timer_t *timer) {
  tp_connection *connection = timer->data;
  // An HTTP client would take an error for the answer to its next request.
  bool is_between_requests = connection->transport == &tp_http_transport && !tp_connection_is_in_message(connection);
  connection->deadline = 0;
  limit reached = find_deadline(connection).limit;
  switch (is_still_reading(connection, reached) ? NONE : reached) {
  case GREETING:
    tp_connection_end(connection, is_between_requests ? NULL : "unauthorized", TP_CLOSE_POLICY,
                      "no token was presented in time");
    break;
  case SILENCE: tp_connection_end(connection, NULL, TP_CLOSE_POLICY, "nothing was sent within --timeout"); break;
  case MESSAGE:
    tp_connection_end(connection, "invalid_request", TP_CLOSE_POLICY,
                      "the message is cut off after %zu bytes: the rest did not come within --timeout",
                      tp_connection_message_size(connection));
    break;
  case WATCH:
    if (has_hung_up(connection)) tp_connection_mark_gone(connection);
    break;
  case DEPARTURE: tp_connection_mark_gone(connection); break;
  case LINGER: tp_connection_close(connection); break;
  case EXPIRY: tp_connection_end(connection, "unauthorized", TP_CLOSE_POLICY, "the invitation has expired"); break;
  case NONE: break;
  }
  tp_connection_tend(connection);
}

void tp_deadline_update(tp_connection *connection, bool wants_input) {
  uint64_t now = uv_now(&connection->server->loop);
  if (!wants_input || !tp_connection_is_in_message(connection))
    connection->message_began = 0;
  else if (!connection->message_began)
    connection->message_began = now;
  uint64_t time = find_deadline(connection).time;
  if (time == connection->deadline) return;
  connection->deadline = time;
  if (time)
    uv_timer_start(&connection->timer, expire, time > now ? time - now : 1, 0);
  else
    uv_timer_stop(&connection->timer);
}

// TCP_USER_TIMEOUT would also end a client that is there and does not read, but whose system still answers.
static bool has_vanished(tp_connection *connection, uint64_t timeout) {
  struct tcp_info state;
  if (!read_tcp_state(connection, &state)) return false;
  bool was_mute = connection->was_mute;
  connection->was_mute = state.tcpi_probes > MOST_LOST_PROBES ||
                         (state.tcpi_unacked && state.tcpi_last_data_sent < state.tcpi_last_ack_recv);
  return was_mute && connection->was_mute && state.tcpi_last_ack_recv >= 2 * timeout;
}

static void patrol(uv_timer_t *timer) {
  tp_server *server = timer->data;
  for (tp_connection *connection = server->connections, *next; connection; connection = next) {
    next = connection->next;
    if (has_vanished(connection, uv_timer_get_repeat(timer))) tp_connection_close(connection);
  }
}

void tp_deadline_start_patrol(tp_server *server) {
  uint64_t timeout = (uint64_t)(1000 * server->options->timeout) + 1;
  uv_timer_start(&server->patrol, patrol, timeout, timeout);
}
