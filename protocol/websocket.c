#include "protocol/websocket.h"

#include "protocol/base64.h"

#include <openssl/evp.h>
#include <wslay/wslay.h>

enum { KEY_LENGTH = 24, KEY_BYTES = 16, FINAL = 0x80, MASKED = 0x80, LENGTH_16 = 126, LENGTH_64 = 127, MASK_SIZE = 4 };

bool tp_websocket_accept(const char *key, size_t length, char accept[TP_WEBSOCKET_ACCEPT_SIZE]) {
  tp_buffer text = {0};
  bool valid = length == KEY_LENGTH && tp_base64_decode(&text, key, length) && text.size == KEY_BYTES;
  text.size = 0;
  tp_buffer_append(&text, key, length);
  tp_buffer_append_text(&text, "258EAFA5-E914-47DA-95CA-C5AB0DC85B11");
  uint8_t digest[EVP_MAX_MD_SIZE];
  unsigned digest_size = 0;
  valid = valid && !text.failed && EVP_Digest(text.data, text.size, digest, &digest_size, EVP_sha1(), NULL);
  if (valid) EVP_EncodeBlock((uint8_t *)accept, digest, (int)digest_size);
  tp_buffer_free(&text);
  return valid;
}

// wslay would copy each message, which a frame that many share cannot afford.
size_t tp_websocket_head(uint8_t head[TP_WEBSOCKET_HEAD_SIZE], tp_opcode opcode, uint64_t size) {
  head[0] = (uint8_t)(FINAL | opcode);
  head[1] = (uint8_t)size;
  if (size < LENGTH_16) return 2;
  size_t bytes = size <= UINT16_MAX ? 2 : 8;
  head[1] = size <= UINT16_MAX ? LENGTH_16 : LENGTH_64;
  for (size_t i = 0; i < bytes; i++) head[2 + i] = (uint8_t)(size >> 8 * (bytes - 1 - i));
  return 2 + bytes;
}

void tp_websocket_write_masked(tp_buffer *out, tp_opcode opcode, const void *data, size_t size, const uint8_t mask[4]) {
  uint8_t head[TP_WEBSOCKET_HEAD_SIZE];
  size_t head_size = tp_websocket_head(head, opcode, size);
  head[1] |= MASKED;
  tp_buffer_append(out, head, head_size);
  tp_buffer_append(out, mask, MASK_SIZE);
  uint8_t *room = tp_buffer_extend(out, size);
  for (size_t i = 0; room && i < size; i++) room[i] = ((const uint8_t *)data)[i] ^ mask[i % MASK_SIZE];
}

void tp_websocket_write_reason(tp_buffer *out, uint16_t code, const char *reason) {
  tp_buffer_append(out, (uint8_t[]){(uint8_t)(code >> 8), (uint8_t)code}, 2);
  tp_buffer_append(out, reason, tp_utf8_prefix(reason, strnlen(reason, TP_WEBSOCKET_CONTROL_SIZE - 2)));
}

static ssize_t supply(uint8_t *room, size_t size, int flags, void *context) {
  (void)flags;
  tp_websocket_reader *reader = context;
  if (size > reader->input_size) size = reader->input_size;
  if (!size) return -1;
  memcpy(room, reader->input, size);
  reader->input += size;
  reader->input_size -= size;
  return (ssize_t)size;
}

bool tp_websocket_open(tp_websocket_reader *reader, bool is_server) {
  static const struct wslay_frame_callbacks callbacks = {.recv_callback = supply};
  *reader = (tp_websocket_reader){.is_server = is_server};
  return wslay_frame_context_init(&reader->frames, &callbacks, reader) == 0;
}

void tp_websocket_close(tp_websocket_reader *reader) {
  if (reader->frames) wslay_frame_context_free(reader->frames);
  reader->frames = NULL;
  tp_buffer_free(&reader->message);
  tp_buffer_free(&reader->control);
}

static bool begin_frame(tp_websocket_reader *reader, const struct wslay_frame_iocb *frame, size_t limit,
                        tp_problem *problem) {
  if (frame->rsv) return tp_malformed(problem, "a frame sets a reserved bit");
  if (frame->mask != reader->is_server)
    return tp_malformed(problem, "a client's frames, and no others, must be masked");
  reader->in_frame = true;
  reader->frame_left = frame->payload_length;
  if (frame->opcode >= TP_OPCODE_CLOSE && frame->opcode <= TP_OPCODE_PONG) {
    reader->control.size = 0;
    return true;
  }
  if (frame->opcode > TP_OPCODE_BINARY)
    return tp_malformed(problem, "a frame has the unknown opcode %u", frame->opcode);
  if (!frame->opcode == !reader->opcode)
    return tp_malformed(problem, frame->opcode ? "a message starts inside another" : "a fragment continues no message");
  if (frame->opcode) {
    reader->opcode = frame->opcode;
    reader->message.size = 0;
  }
  return (reader->message.size <= limit && frame->payload_length <= limit - reader->message.size) ||
         tp_oversized(problem, "the message is larger than %zu bytes", limit);
}

static bool check_text(tp_websocket_reader *reader, const uint8_t *text, size_t size, tp_problem *problem) {
  if (tp_utf8_prefix(text, size) == size) return true;
  reader->close_code = TP_CLOSE_BAD_TEXT;
  return tp_malformed(problem, "the text is not UTF-8");
}

static bool check_message(tp_websocket_reader *reader, const tp_websocket_message *message, tp_problem *problem) {
  const tp_buffer *payload = message->payload;
  if (message->opcode == TP_OPCODE_TEXT) return check_text(reader, payload->data, payload->size, problem);
  if (message->opcode != TP_OPCODE_CLOSE || !payload->size) return true;
  unsigned code = payload->size < 2 ? 0 : (unsigned)payload->data[0] << 8 | payload->data[1];
  bool known = (code >= 1000 && code <= 1003) || (code >= 1007 && code <= 1014) || (code >= 3000 && code <= 4999);
  if (!known) return tp_malformed(problem, "a close frame has no valid code");
  return check_text(reader, payload->data + 2, payload->size - 2, problem);
}

static tp_progress read_frames(tp_websocket_reader *reader, size_t limit, tp_websocket_message *message,
                               tp_problem *problem) {
  for (;;) {
    struct wslay_frame_iocb frame = {0};
    ssize_t taken = wslay_frame_recv(reader->frames, &frame);
    // wslay also asks for more when a head has only partly been supplied.
    if (taken == WSLAY_ERR_WANT_READ && reader->input_size) continue;
    if (taken == WSLAY_ERR_WANT_READ) return TP_INCOMPLETE;
    if (taken < 0)
      tp_problem_set(problem, false, "a frame's length is ill-formed, or a control frame is split or long");
    if (taken < 0 || (!reader->in_frame && !begin_frame(reader, &frame, limit, problem))) return TP_REFUSED;
    bool is_control = frame.opcode >= TP_OPCODE_CLOSE;
    *message = is_control ? (tp_websocket_message){frame.opcode, &reader->control}
                          : (tp_websocket_message){reader->opcode, &reader->message};
    tp_buffer_append(message->payload, frame.data, frame.data_length);
    if (message->payload->failed) {
      tp_problem_set(problem, true, "out of memory");
      return TP_REFUSED;
    }
    reader->frame_left -= frame.data_length;
    reader->in_frame = reader->frame_left > 0;
    if (reader->in_frame || !frame.fin) continue;
    if (!is_control) reader->opcode = 0;
    return check_message(reader, message, problem) ? TP_COMPLETE : TP_REFUSED;
  }
}

tp_progress tp_websocket_read(tp_websocket_reader *reader, const uint8_t *data, size_t size, size_t *used, size_t limit,
                              tp_websocket_message *message, tp_problem *problem) {
  reader->input = size ? data + *used : data;
  reader->input_size = size - *used;
  reader->close_code = TP_CLOSE_PROTOCOL_ERROR;
  tp_progress progress = read_frames(reader, limit, message, problem);
  if (progress == TP_REFUSED && problem->too_large) reader->close_code = TP_CLOSE_TOO_LARGE;
  *used = size - reader->input_size;
  return progress;
}
