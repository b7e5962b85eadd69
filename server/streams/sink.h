// What scenes send to connections. Any thread writes messages, and the socket thread delivers them in order.
#pragma once

#include "protocol/buffer.h"
#include "server/memory/account.h"
#include "server/players/invitation.h"

#include <stdatomic.h>

// A connection as other threads see it. It outlives the socket for as long as anything refers to it.
typedef struct tp_peer {
  atomic_uint references;
  uint64_t id;
  tp_account *account; // for its replies and its streams
  atomic_bool gone;
  atomic_bool blocked;                     // the socket takes no more for now
  atomic_bool starved;                     // a stream waits for room, and its scene wants waking once there is some
  atomic_size_t frame_bytes, notice_bytes; // in messages that are not yet written
  atomic_uint drains;                      // how often frame_bytes has fallen to 0
  atomic_uint open_streams, last_stream;
  char *_Atomic name; // from server.hello, which sets it once; or NULL

  // These belong to the socket thread.
  struct tp_connection *connection; // NULL once it has closed
  tp_role role;
  tp_invitation *invitation; // that its role comes from, or NULL
  tp_buffer upload;          // from server.upload
  uint64_t visited[4];       // a bit for each scene that it has called, shared among scenes
} tp_peer;

// The caller holds the one reference. NULL when memory runs out.
tp_peer *tp_peer_create(uint64_t id);
tp_peer *tp_peer_retain(tp_peer *peer);
void tp_peer_release(tp_peer *peer);

// Bytes that many messages share, and that never change.
typedef struct tp_packet {
  atomic_uint references;
  tp_buffer bytes;
} tp_packet;

// Takes over the buffer and leaves it zeroed. NULL if it has failed or memory runs out.
tp_packet *tp_packet_create(tp_buffer *bytes);
tp_packet *tp_packet_retain(tp_packet *packet);
void tp_packet_release(tp_packet *packet); // takes NULL

typedef enum tp_message_kind {
  TP_MESSAGE_REPLY,  // the start of a tp_request
  TP_MESSAGE_FRAME,  // a stream's frame
  TP_MESSAGE_NOTICE, // any other notification
  TP_MESSAGE_OTHER,  // from the socket thread itself
} tp_message_kind;

enum { TP_MESSAGE_HEAD_SIZE = 10 };

// One message: `head`, then `text`, then `shared`.
typedef struct tp_message {
  struct tp_message *next;
  tp_peer *peer;
  tp_message_kind kind;
  bool json;
  bool is_overdrawn;                             // its text is on the overdraft
  uint8_t head_size, head[TP_MESSAGE_HEAD_SIZE]; // the transport's framing
  tp_buffer text;    // that of a notification has no capacity, and lies in the message's own block
  tp_packet *shared; // or NULL
} tp_message;

// Without the head.
static inline size_t tp_message_size(const tp_message *message) {
  return message->text.size + (message->shared ? message->shared->bytes.size : 0);
}

// A message at the start of a zeroed struct of `size` bytes. NULL when memory runs out.
tp_message *tp_message_create(tp_peer *peer, tp_message_kind kind, size_t size);
void tp_message_destroy(tp_message *message);

// Start it zeroed.
typedef struct tp_messages {
  tp_message *first, *last;
} tp_messages;

void tp_messages_push(tp_messages *messages, tp_message *message);
void tp_messages_insert(tp_messages *messages, tp_message *message); // at the front
void tp_messages_remove(tp_messages *messages, const tp_message *message);
tp_message *tp_messages_pop(tp_messages *messages); // NULL if there is none
void tp_messages_move(tp_messages *messages, tp_messages *more);
void tp_messages_clear(tp_messages *messages);
