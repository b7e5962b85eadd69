// One client's socket, and the transport that it speaks. All of it belongs to the socket thread.
#pragma once

#include "protocol/websocket.h"
#include "server/net/decode.h"
#include "server/net/server.h"

typedef struct tp_connection tp_connection;

// How messages are cut from the input, and framed for the output.
typedef struct tp_connection_transport {
  // Takes the next message, or as much of it as has come. Returns whether to look for another.
  bool (*read)(tp_connection *connection);
  // Whether part of a message has been taken out of the input.
  bool (*is_in_message)(const tp_connection *connection);
  // Queues a reply or a notification. An empty one stands for a request that needs no reply.
  void (*send)(tp_connection *connection, tp_message *outgoing);
  // Writes the last words of a connection that ends for that reason, if the transport has a way to.
  void (*write_farewell)(tp_connection *connection, const tp_request *reason, uint16_t close_code, const char *message);
  bool carries_notifications;
} tp_connection_transport;

extern const tp_connection_transport tp_raw_transport, tp_websocket_transport, tp_http_transport;

typedef enum tp_connection_state {
  TP_CONNECTION_OPEN,
  TP_CONNECTION_ENDING,    // takes no more calls, and waits for the replies to earlier ones
  TP_CONNECTION_LINGERING, // has said all, and drops input so that a reset does not destroy its last words
  TP_CONNECTION_CLOSED,
} tp_connection_state;

// The HTTP request under way.
typedef struct tp_exchange {
  size_t searched;
  bool in_body, chunked, keep_alive, head_only;
  uint64_t body_size;
  tp_http_chunks chunks;
  tp_buffer body;
  tp_buffer origin; // to allow in the response
} tp_exchange;

struct tp_connection {
  uv_tcp_t socket;
  uv_timer_t timer;
  uv_write_t write;
  uv_shutdown_t shutdown;
  tp_server *server;
  tp_peer *peer;
  tp_connection *next, *previous, *next_due, *next_deferred;
  uint32_t references;
  tp_connection_state state;
  bool is_due, is_reading, input_ended, is_shut;
  bool is_deferred;      // it waits for its turn at the socket thread
  bool has_right_of_way; // that turn has come, and it has yet to make a call in it
  bool is_surplus;       // past --max-connections
  bool has_spoken;       // it has sent a whole message
  uint64_t arrival;      // in the order of invited connections; 0 if it is none
  bool was_mute;         // at the last patrol, it owed an acknowledgement
  uint64_t deadline;     // of the timer, in the loop's milliseconds; 0 for none
  uint64_t expiry;       // of its invitation, likewise
  uint64_t opened, message_began, state_began;
  size_t message_size;  // when it was last looked at
  size_t held_bytes;    // its part of the host's figure
  size_t excused_bytes; // its part of tp_memory_excused
  uint64_t held_order;  // among connections, by when they began to hold any

  const tp_connection_transport *transport; // NULL before the first byte
  tp_buffer input;
  size_t input_used;
  tp_scan scan;
  tp_websocket_reader websocket;
  tp_exchange exchange;
  tp_buffer scene; // that the path names, for calls that name none

  struct tp_decoding *decoding; // of a large message, in the background
  size_t decoding_bytes;        // that this message takes
  tp_decoded decoded;           // requests that are yet to be submitted
  const tp_request *awaited;    // whose reply must come before any later call is submitted
  uint32_t turn_calls;          // that it has begun since it last had the socket thread
  uint32_t unanswered;
  size_t unanswered_bytes;
  uint32_t to_gather; // replies that go back as one
  tp_buffer gathered;

  tp_messages queued, writing;
  size_t output_bytes;
  size_t output_room; // what their texts take of the budget
  tp_messages farewell;
};

// False when memory runs out, which leaves the socket waiting.
bool tp_connection_accept(tp_server *server);

// Takes a message from the host, also for a connection that has closed.
void tp_connection_deliver(tp_message *message);

// Does what can be done now: reads messages, submits calls, writes, and sets the timer.
void tp_connection_tend(tp_connection *connection);

// Ends the connection once earlier calls are answered, telling it why. `close_code` is WebSocket's, and for HTTP is
// turned into a status. Without a `code`, nothing is wrong.
void tp_connection_end(tp_connection *connection, const char *code, uint16_t close_code, const char *format, ...)
    TP_PRINTF(4);

// The same for input that cannot be framed.
void tp_connection_reject(tp_connection *connection, const tp_problem *problem, uint16_t close_code);

// Ends it for the memory that it holds, and frees that.
void tp_connection_evict(tp_connection *connection, const char *reason);

// Before each call. Returns whether it must wait for a turn of its own, since others have yet to be heard.
bool tp_connection_gives_way(tp_connection *connection, bool is_costly);

// Closes it at once.
void tp_connection_close(tp_connection *connection);

// The same when the daemon stops, with last words if the socket takes them at once.
void tp_connection_abandon(tp_connection *connection);

// Ends its long work and all that it owns in scenes. Its other calls still run.
void tp_connection_mark_gone(tp_connection *connection);

bool tp_connection_is_in_message(const tp_connection *connection);

// How much of an unfinished message has come.
size_t tp_connection_message_size(const tp_connection *connection);

void tp_connection_release(tp_connection *connection);

// The most that its next message may hold.
size_t tp_connection_message_limit(const tp_connection *connection);

// The input that has not been taken.
static inline tp_span tp_connection_input(const tp_connection *connection) {
  size_t left = connection->input.size - connection->input_used;
  return (tp_span){left ? (const char *)connection->input.data + connection->input_used : "", left};
}
