#include "clients/c/transport.h"

#include "clients/c/error.h"
#include "protocol/base64.h"
#include "protocol/http.h"
#include "protocol/parse.h"

#include <math.h>
#include <openssl/rand.h>

enum { FLUSH_SIZE = 1 << 16, DEFAULT_TIMEOUT = 60 };

static bool request_upgrade(tp_transport *transport, const tp_address *address, char *accept, topple_error *error) {
  uint8_t nonce[16];
  if (RAND_bytes(nonce, sizeof nonce) != 1) return tp_client_fail(error, "internal", "no random numbers");
  tp_buffer *out = &transport->output;
  tp_buffer_print(out,
                  "GET %s HTTP/1.1\r\nHost: %s\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
                  "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: ",
                  address->path, address->authority);
  size_t key = out->size;
  tp_base64_encode(out, nonce, sizeof nonce);
  if (!out->failed) tp_websocket_accept((char *)out->data + key, out->size - key, accept);
  tp_buffer_append_text(out, "\r\n\r\n");
  return tp_transport_flush(transport, error);
}

static bool upgrade(tp_transport *transport, const tp_address *address, topple_error *error) {
  char accept[TP_WEBSOCKET_ACCEPT_SIZE];
  if (!request_upgrade(transport, address, accept, error)) return false;
  const char *head = "", *end = NULL;
  while (!end && transport->input.size < TP_HTTP_MAX_HEAD) {
    if (!tp_socket_receive(&transport->socket, &transport->input, error)) return false;
    if (!(head = tp_buffer_text(&transport->input))) return tp_client_out_of_memory(error);
    end = strstr(head, "\r\n\r\n");
  }
  if (!end || strncmp(head, "HTTP/1.1 101", 12) != 0 || !strstr(head, accept))
    return tp_client_fail(error, "connection", "%s refused the WebSocket: %.*s", address->authority,
                          (int)strcspn(head, "\r\n\033"), head);
  transport->taken = end + 4 - head;
  transport->websocket = tp_websocket_open(&transport->reader, false);
  return transport->websocket || tp_client_out_of_memory(error);
}

bool tp_transport_open(tp_transport *transport, const char *text, const topple_options *options, topple_error *error) {
  transport->socket.descriptor = -1;
  tp_scan_reset(&transport->scan);
  double timeout = options->timeout > 0   ? fmin(fmax(options->timeout, 1e-3), 1e9)
                   : options->timeout < 0 ? 0
                                          : DEFAULT_TIMEOUT;
  tp_address address;
  return tp_address_parse(text, &address, error) &&
         tp_socket_open(&transport->socket, &address, timeout, options->ca_file, error) &&
         (!address.websocket || upgrade(transport, &address, error));
}

void tp_transport_close(tp_transport *transport) {
  if (transport->websocket) tp_websocket_close(&transport->reader);
  tp_socket_close(&transport->socket);
  tp_buffer_free(&transport->input);
  tp_buffer_free(&transport->output);
}

static bool queue_frame(tp_transport *transport, tp_opcode opcode, const tp_buffer *payload, topple_error *error) {
  uint8_t mask[4];
  if (RAND_bytes(mask, sizeof mask) != 1) return tp_client_fail(error, "internal", "no random numbers");
  tp_websocket_write_masked(&transport->output, opcode, payload->data, payload->size, mask);
  return true;
}

bool tp_transport_queue(tp_transport *transport, const tp_buffer *message, topple_error *error) {
  if (!transport->websocket)
    tp_buffer_append(&transport->output, message->data, message->size);
  else if (!queue_frame(transport, TP_OPCODE_BINARY, message, error))
    return false;
  return transport->output.size < FLUSH_SIZE || tp_transport_flush(transport, error);
}

bool tp_transport_flush(tp_transport *transport, topple_error *error) {
  if (transport->output.failed) return tp_client_out_of_memory(error);
  size_t size = transport->output.size;
  transport->output.size = 0;
  return size == 0 || tp_socket_send(&transport->socket, transport->output.data, size, error);
}

static tp_progress take_raw(tp_transport *transport, tp_value **message, tp_problem *problem) {
  if (transport->taken == transport->input.size) return TP_INCOMPLETE;
  const uint8_t *data = transport->input.data + transport->taken;
  tp_progress progress =
      tp_scan_advance(&transport->scan, data, transport->input.size - transport->taken, &tp_no_limits, problem);
  if (progress != TP_COMPLETE) return progress;
  size_t tree_size;
  *message = tp_parse_scanned(data, transport->scan.size, &tree_size, problem);
  transport->taken += transport->scan.size;
  tp_scan_reset(&transport->scan);
  return *message ? TP_COMPLETE : TP_REFUSED;
}

static tp_progress take_framed(tp_transport *transport, tp_value **message, tp_problem *problem) {
  for (;;) {
    tp_websocket_message frame;
    tp_progress progress = tp_websocket_read(&transport->reader, transport->input.data, transport->input.size,
                                             &transport->taken, tp_no_limits.size, &frame, problem);
    if (progress != TP_COMPLETE) return progress;
    const tp_buffer *payload = frame.payload;
    if (frame.opcode == TP_OPCODE_PING) queue_frame(transport, TP_OPCODE_PONG, payload, NULL);
    if (frame.opcode == TP_OPCODE_CLOSE) {
      bool explained = payload->size > 2;
      tp_problem_set(problem, false, "it closed the connection%s%.*s", explained ? ": " : "",
                     explained ? (int)payload->size - 2 : 0, explained ? (char *)payload->data + 2 : "");
      return TP_REFUSED;
    }
    if (frame.opcode != TP_OPCODE_BINARY) continue;
    *message = tp_parse_msgpack(payload->data, payload->size, NULL, problem);
    return *message ? TP_COMPLETE : TP_REFUSED;
  }
}

tp_value *tp_transport_next(tp_transport *transport, topple_error *error) {
  for (;;) {
    tp_value *message = NULL;
    tp_problem problem;
    tp_progress progress = (transport->websocket ? take_framed : take_raw)(transport, &message, &problem);
    if (progress == TP_REFUSED) tp_client_error(error, "connection", "lost the daemon: %s", problem.message);
    if (progress != TP_INCOMPLETE) return message;
    if (transport->taken) tp_buffer_consume(&transport->input, transport->taken);
    transport->taken = 0;
    // A daemon that stopped reading may have said why, so a failure to send is left for the reading to report.
    if (!tp_transport_flush(transport, error) && transport->output.failed) return NULL;
    if (!tp_socket_receive(&transport->socket, &transport->input, error)) return NULL;
  }
}
