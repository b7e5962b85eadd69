// WebSocket (RFC 6455) for either end: the handshake's key, frames out, and whole messages in.
#pragma once

#include "protocol/buffer.h"
#include "protocol/scan.h"

typedef enum tp_opcode {
  TP_OPCODE_TEXT = 1,
  TP_OPCODE_BINARY = 2,
  TP_OPCODE_CLOSE = 8,
  TP_OPCODE_PING = 9,
  TP_OPCODE_PONG = 10,
} tp_opcode;

enum {
  TP_CLOSE_NORMAL = 1000,
  TP_CLOSE_GOING_AWAY = 1001,
  TP_CLOSE_PROTOCOL_ERROR = 1002,
  TP_CLOSE_BAD_TEXT = 1007,
  TP_CLOSE_POLICY = 1008,
  TP_CLOSE_TOO_LARGE = 1009,
  TP_CLOSE_TRY_LATER = 1013,
};

enum { TP_WEBSOCKET_HEAD_SIZE = 10, TP_WEBSOCKET_CONTROL_SIZE = 125, TP_WEBSOCKET_ACCEPT_SIZE = 29 };

// The value of Sec-WebSocket-Accept, as a C string. False unless the key is 16 bytes in base64.
bool tp_websocket_accept(const char *key, size_t length, char accept[TP_WEBSOCKET_ACCEPT_SIZE]);

// The head of a server's frame that holds a whole message. Returns its size.
size_t tp_websocket_head(uint8_t head[TP_WEBSOCKET_HEAD_SIZE], tp_opcode opcode, uint64_t size);

// Appends a client's frame, masked with four random bytes.
void tp_websocket_write_masked(tp_buffer *out, tp_opcode opcode, const void *data, size_t size, const uint8_t mask[4]);

// Appends the payload of a close frame, with as much of the reason as fits.
void tp_websocket_write_reason(tp_buffer *out, uint16_t code, const char *reason);

// It must not move between `open` and `close`.
typedef struct tp_websocket_reader {
  struct wslay_frame_context *frames;
  bool is_server, in_frame;
  const uint8_t *input;
  size_t input_size;
  uint64_t frame_left;
  uint8_t opcode; // of the message under way; 0 between messages
  tp_buffer message, control;
  uint16_t close_code; // to send after a refusal
} tp_websocket_reader;

typedef struct tp_websocket_message {
  tp_opcode opcode;
  tp_buffer *payload; // the reader's, until its next call; the caller may take it and leave it zeroed
} tp_websocket_message;

// False when memory runs out.
bool tp_websocket_open(tp_websocket_reader *reader, bool is_server);
void tp_websocket_close(tp_websocket_reader *reader);

// Gives the next message or control frame, checked as the RFC demands, and adds the bytes that it took to `used`. It
// reads ahead, so call it until it is incomplete, even with no input left.
tp_progress tp_websocket_read(tp_websocket_reader *reader, const uint8_t *data, size_t size, size_t *used, size_t limit,
                              tp_websocket_message *message, tp_problem *problem);
