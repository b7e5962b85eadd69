#include "server/net/crowding.h"

#include "server/host/budget.h"
#include "server/net/deadline.h"

// Less than this is not worth ending a connection for.
enum { LEAST_HELD = 4 << 10, LEAST_HOARDED = 256 << 10 };

// In milliseconds. A connection that has neither sent nor read for the second is stalled.
enum { WATCH_INTERVAL = 250, STALL = 3000 };

// Frames have a bound of their own.
static size_t unread_bytes(const tp_connection *connection) {
  size_t exempt = connection->peer->frame_bytes;
  return connection->peer->blocked && connection->output_bytes > exempt ? connection->output_bytes - exempt : 0;
}

static size_t unfinished_bytes(const tp_connection *connection) {
  if (tp_connection_message_size(connection) < LEAST_HELD) return 0;
  return connection->input.capacity + connection->websocket.message.capacity + connection->exchange.body.capacity;
}

void tp_crowding_count(tp_connection *connection) {
  tp_server *server = connection->server;
  bool is_closed = connection->state == TP_CONNECTION_CLOSED;
  size_t unread = is_closed ? 0 : unread_bytes(connection), unfinished = is_closed ? 0 : unfinished_bytes(connection);
  size_t held = unread + unfinished < LEAST_HELD ? 0 : unread + unfinished;
  size_t excused = unfinished + (unread ? connection->output_room : 0) + (is_closed ? 0 : connection->decoding_bytes);
  if (excused != connection->excused_bytes) tp_memory_excuse((ptrdiff_t)excused - (ptrdiff_t)connection->excused_bytes);
  connection->excused_bytes = excused;
  if (held == connection->held_bytes) return;
  if (!connection->held_bytes) connection->held_order = ++server->last_holder;
  server->host->figures.held_bytes += held - connection->held_bytes;
  connection->held_bytes = held;
}

// The one that holds most is left out, so that a single large message or reply is judged by its own limits.
static tp_connection *find_oldest_holder(const tp_server *server) {
  size_t held = server->host->figures.held_bytes, bound = held ? tp_slow_connections_share(server->host) : 0;
  if (held <= bound) return NULL;
  const tp_connection *largest = NULL;
  for (const tp_connection *each = server->connections; each; each = each->next)
    if (!largest || each->held_bytes > largest->held_bytes) largest = each;
  if (!largest || held - largest->held_bytes <= bound) return NULL;
  tp_connection *oldest = NULL;
  for (tp_connection *each = server->connections; each; each = each->next)
    if (each != largest && each->held_bytes && (!oldest || each->held_order < oldest->held_order)) oldest = each;
  return oldest;
}

// The one that holds most, its streams included, of those that have stalled.
static tp_connection *find_hoarder(const tp_server *server) {
  tp_connection *hoarder = NULL;
  size_t most = LEAST_HOARDED;
  for (tp_connection *each = server->connections; each; each = each->next) {
    size_t bytes = each->held_bytes + tp_account_bytes(each->peer->account);
    bool is_in_the_way = each->held_bytes || each->peer->blocked || each->peer->open_streams;
    if (bytes <= most || !is_in_the_way || tp_connection_quiet_time(each) < STALL) continue;
    hoarder = each;
    most = bytes;
  }
  return hoarder;
}

static void end_oldest_holders(tp_server *server) {
  for (tp_connection *slow; (slow = find_oldest_holder(server));)
    tp_connection_evict(slow, "unfinished messages and unread replies hold too much of --max-memory");
}

void tp_crowding_check(tp_connection *connection) {
  size_t before = connection->held_bytes;
  tp_crowding_count(connection);
  if (connection->held_bytes <= before) return;
  end_oldest_holders(connection->server);
  if (tp_connections_crowd(connection->server->host)) tp_crowding_watch(connection->server);
}

// One hoarder goes at each look, since its streams are freed only in their scenes' next turns.
static void look(uv_timer_t *timer) {
  tp_server *server = timer->data;
  end_oldest_holders(server);
  tp_connection *hoarder = tp_connections_overflow(server->host) ? find_hoarder(server) : NULL;
  if (hoarder) tp_connection_evict(hoarder, "it has stalled, and holds memory past --max-memory");
  if (tp_connections_crowd(server->host)) return;
  server->host->is_crowded = false;
  uv_timer_stop(timer);
}

void tp_crowding_watch(tp_server *server) {
  if (!uv_is_active((uv_handle_t *)&server->crowding)) uv_timer_start(&server->crowding, look, 0, WATCH_INTERVAL);
}
