// The socket thread: the listener, the connections, and the messages between them and the host.
#pragma once

#include "server/net/access.h"
#include "server/net/assets.h"

enum { TP_READ_SIZE = 64 << 10, TP_WRITE_SIZE = 32 << 10, TP_ADDRESS_SIZE = 64 };

// How long the socket thread spends on costly calls, or on writing, before it listens again.
enum { TP_TURN_NANOSECONDS = 2000000 };

typedef struct tp_server {
  const tp_options *options;
  const tp_asset *assets;
  size_t asset_count;
  tp_access access;
  tp_host *host;

  uv_loop_t loop;
  uv_tcp_t listener;
  // The host rings this eventfd. With a uv_async_t the loop spins until the ringer has returned, which takes long if it
  // has just taken that thread's core.
  int bell;
  uv_poll_t doorbell;
  uv_idle_t flusher;   // active while connections wait to be tended
  uv_prepare_t round;  // runs before each wait for the sockets
  uv_timer_t crowding; // active while connections hold much of the budget
  uv_timer_t retry;    // of an accept that found no memory
  uv_timer_t patrol;   // for connections whose other end has vanished
  uv_signal_t signals[3];
  uv_pipe_t input; // standard input, if the daemon is to end with it

  struct tp_connection *connections;
  struct tp_connection *first_due, *last_due;           // those with something new to write or read
  struct tp_connection *first_deferred, *last_deferred; // those with more calls than there has been time for
  uint64_t turn_end;        // by uv_hrtime, after which those are deferred; 0 until the first costly call
  uint32_t socket_count;    // with those that are only being told that there are too many
  uint32_t max_connections; // as far as the limit on open files allows
  uint32_t max_surplus;     // sockets past that, which are kept long enough to be told so
  uint32_t stored_scenes;   // at the start
  uint64_t last_peer, last_arrival;
  uint64_t last_holder;
  size_t unanswered_bytes; // in the arguments of all connections' calls
  char read_room[TP_READ_SIZE], write_room[TP_WRITE_SIZE];
} tp_server;

// Starts the host's threads, and binds the address without accepting yet. NULL on an error. All that it is given must
// outlive it.
tp_server *tp_server_create(const tp_options *options, const tp_asset *assets, size_t asset_count, tp_error *error);

// As HOST:PORT.
void tp_server_address(const tp_server *server, char text[TP_ADDRESS_SIZE]);

// Until this, a signal ends the process at once, however long its scene files take to load.
bool tp_server_catch_signals(tp_server *server, tp_error *error);

// Serves until SIGTERM, SIGINT or SIGHUP, and then stores the scenes as they stand.
bool tp_server_run(tp_server *server, tp_error *error);

void tp_server_destroy(tp_server *server);

// Has the connection tended soon.
void tp_server_schedule(tp_server *server, struct tp_connection *connection);

// Whether the socket thread has spent its time for costly calls, and ought to listen again.
bool tp_server_is_overdue(tp_server *server);

// Has the connection take no calls until those that were deferred before it have had their turns.
void tp_server_defer(tp_server *server, struct tp_connection *connection);

// NULL if there is none at that path.
const tp_asset *tp_server_asset(const tp_server *server, tp_span path);
