#include "server/streams/sink.h"

#include <stdlib.h>

tp_peer *tp_peer_create(uint64_t id) {
  tp_peer *peer = calloc(1, sizeof *peer);
  if (peer) peer->account = tp_account_open_for_connection();
  if (!peer || !peer->account) {
    free(peer);
    return NULL;
  }
  atomic_init(&peer->references, 1);
  peer->id = id;
  return peer;
}

tp_peer *tp_peer_retain(tp_peer *peer) {
  atomic_fetch_add_explicit(&peer->references, 1, memory_order_relaxed);
  return peer;
}

void tp_peer_release(tp_peer *peer) {
  if (atomic_fetch_sub(&peer->references, 1) != 1) return;
  tp_buffer_free(&peer->upload);
  tp_invitation_release(peer->invitation);
  free(peer->name);
  tp_account_release(peer->account);
  free(peer);
}

tp_packet *tp_packet_create(tp_buffer *bytes) {
  tp_packet *packet = bytes->failed ? NULL : malloc(sizeof *packet);
  if (!packet) {
    tp_buffer_free(bytes);
    return NULL;
  }
  atomic_init(&packet->references, 1);
  packet->bytes = *bytes;
  *bytes = (tp_buffer){0};
  return packet;
}

tp_packet *tp_packet_retain(tp_packet *packet) {
  atomic_fetch_add_explicit(&packet->references, 1, memory_order_relaxed);
  return packet;
}

void tp_packet_release(tp_packet *packet) {
  if (!packet || atomic_fetch_sub(&packet->references, 1) != 1) return;
  tp_buffer_free(&packet->bytes);
  free(packet);
}

tp_message *tp_message_create(tp_peer *peer, tp_message_kind kind, size_t size) {
  tp_message *message = calloc(1, size);
  if (!message) return NULL;
  message->peer = tp_peer_retain(peer);
  message->kind = kind;
  return message;
}

void tp_message_destroy(tp_message *message) {
  tp_peer *peer = message->peer;
  size_t size = tp_message_size(message);
  if (message->kind == TP_MESSAGE_NOTICE) peer->notice_bytes -= size;
  if (message->kind == TP_MESSAGE_FRAME && atomic_fetch_sub(&peer->frame_bytes, size) == size) peer->drains++;
  if (message->text.capacity) tp_buffer_free(&message->text);
  tp_packet_release(message->shared);
  free(message);
  tp_peer_release(peer);
}

void tp_messages_push(tp_messages *messages, tp_message *message) {
  message->next = NULL;
  tp_messages_move(messages, &(tp_messages){message, message});
}

void tp_messages_insert(tp_messages *messages, tp_message *message) {
  message->next = messages->first;
  messages->first = message;
  if (!messages->last) messages->last = message;
}

void tp_messages_remove(tp_messages *messages, const tp_message *message) {
  tp_message **link = &messages->first, *previous = NULL;
  for (; *link != message; link = &previous->next) previous = *link;
  *link = message->next;
  if (messages->last == message) messages->last = previous;
}

tp_message *tp_messages_pop(tp_messages *messages) {
  tp_message *message = messages->first;
  if (message) messages->first = message->next;
  if (!messages->first) messages->last = NULL;
  return message;
}

void tp_messages_move(tp_messages *messages, tp_messages *more) {
  if (!more->first) return;
  *(messages->last ? &messages->last->next : &messages->first) = more->first;
  messages->last = more->last;
  *more = (tp_messages){0};
}

void tp_messages_clear(tp_messages *messages) {
  for (tp_message *message; (message = tp_messages_pop(messages));) tp_message_destroy(message);
}
