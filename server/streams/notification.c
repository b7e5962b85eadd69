#include "server/streams/notification.h"

#include "protocol/writer.h"

bool tp_notification_body_set(tp_notification_body *body, tp_buffer *members, size_t member_count) {
  tp_notification_body_clear(body);
  body->packed = tp_packet_create(members);
  body->member_count = member_count;
  return body->packed != NULL;
}

void tp_notification_body_clear(tp_notification_body *body) {
  tp_packet_release(body->packed);
  tp_packet_release(body->json);
  *body = (tp_notification_body){0};
}

static tp_packet *packet_for(tp_notification_body *body, bool json) {
  if (!json || !body->packed) return body->packed;
  if (!body->json) {
    tp_buffer text = {0};
    tp_rpc_write_json_body(&text, body->packed->bytes.data, body->packed->bytes.size, body->member_count);
    body->json = tp_packet_create(&text);
  }
  return body->json;
}

bool tp_notify(tp_messages *messages, tp_recipient to, tp_message_kind kind, const char *method,
               const tp_rpc_number *numbers, size_t number_count, tp_notification_body *body) {
  tp_packet *packet = packet_for(body, to.json);
  tp_buffer head = {0};
  tp_rpc_write_head(&head, to.json, method, numbers, number_count, body->member_count);
  tp_message *message =
      packet && !head.failed ? tp_message_create(to.peer, TP_MESSAGE_OTHER, sizeof *message + head.size) : NULL;
  if (message) message->text = (tp_buffer){memcpy(message + 1, head.data, head.size), .size = head.size};
  tp_buffer_free(&head);
  if (!message) return false;
  message->kind = kind;
  message->json = to.json;
  message->shared = tp_packet_retain(packet);
  atomic_fetch_add(kind == TP_MESSAGE_FRAME ? &to.peer->frame_bytes : &to.peer->notice_bytes, tp_message_size(message));
  tp_messages_push(messages, message);
  return true;
}

bool tp_notify_text(tp_messages *messages, tp_recipient to, const char *method, const tp_rpc_number *numbers,
                    size_t number_count, const char *key, const char *text) {
  tp_buffer members = {0};
  tp_notification_body body = {0};
  tp_write_text_member(&members, key, text);
  bool sent = tp_notification_body_set(&body, &members, 1) &&
              tp_notify(messages, to, TP_MESSAGE_NOTICE, method, numbers, number_count, &body);
  tp_notification_body_clear(&body);
  return sent;
}
