#include "server/streams/sink.h"

#include <stdlib.h>

tp_peer *tp_peer_create(uint64_t id) {
  tp_peer *peer = calloc(1, sizeof *peer);
  if (!peer) return NULL;
  atomic_init(&peer->references, 1);
  peer->id = id;
  return peer;
}

tp_peer *tp_peer_retain(tp_peer *peer) {
  atomic_fetch_add_explicit(&peer->references, 1, memory_order_relaxed);
  return peer;
}

void tp_peer_release(tp_peer *peer) {
  if (atomic_fetch_sub(&peer->references, 1) == 1) free(peer);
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

tp_letter *tp_letter_create(tp_peer *peer, tp_letter_kind kind, size_t size) {
  tp_letter *letter = calloc(1, size);
  if (!letter) return NULL;
  letter->peer = tp_peer_retain(peer);
  letter->kind = kind;
  return letter;
}

void tp_letter_destroy(tp_letter *letter) {
  tp_peer *peer = letter->peer;
  size_t size = tp_letter_size(letter);
  if (letter->kind == TP_LETTER_NOTICE) peer->notice_bytes -= size;
  if (letter->kind == TP_LETTER_FRAME && atomic_fetch_sub(&peer->frame_bytes, size) == size) peer->drains++;
  tp_buffer_free(&letter->text);
  tp_packet_release(letter->shared);
  free(letter);
  tp_peer_release(peer);
}

void tp_letters_push(tp_letters *letters, tp_letter *letter) {
  letter->next = NULL;
  tp_letters_move(letters, &(tp_letters){letter, letter});
}

tp_letter *tp_letters_pop(tp_letters *letters) {
  tp_letter *letter = letters->first;
  if (letter) letters->first = letter->next;
  if (!letters->first) letters->last = NULL;
  return letter;
}

void tp_letters_move(tp_letters *letters, tp_letters *more) {
  if (!more->first) return;
  *(letters->last ? &letters->last->next : &letters->first) = more->first;
  letters->last = more->last;
  *more = (tp_letters){0};
}

void tp_letters_clear(tp_letters *letters) {
  for (tp_letter *letter; (letter = tp_letters_pop(letters));) tp_letter_destroy(letter);
}
