// The transport of MessagePack-RPC straight over TCP.
#include "server/net/calls.h"
#include "server/net/output.h"

static bool read_message(tp_connection *connection) {
  tp_span input = tp_connection_input(connection);
  const uint8_t *data = (const uint8_t *)input.text;
  tp_parse_limits limits = tp_message_limits(tp_connection_message_limit(connection));
  tp_problem problem;
  tp_progress progress = tp_scan_advance(&connection->scan, data, input.length, &limits, &problem);
  if (progress == TP_REFUSED) tp_connection_reject(connection, &problem, TP_CLOSE_PROTOCOL_ERROR);
  if (progress != TP_COMPLETE) return false;
  size_t size = connection->scan.size;
  tp_scan_reset(&connection->scan);
  tp_calls_receive(connection, TP_FORMAT_SCANNED, data, size,
                   size == connection->input.size ? &connection->input : NULL);
  if (connection->input.data) connection->input_used += size;
  return true;
}

static bool is_in_message(const tp_connection *connection) {
  (void)connection;
  return false;
}

static void write_farewell(tp_connection *connection, const tp_request *reason, uint16_t close_code,
                           const char *message) {
  (void)close_code, (void)message;
  tp_message *outgoing = reason ? tp_output_message(connection) : NULL;
  if (!outgoing) return;
  tp_buffer_append(&outgoing->text, reason->message.text.data, reason->message.text.size);
  tp_messages_push(&connection->farewell, outgoing);
}

const tp_connection_transport tp_raw_transport = {read_message, is_in_message, tp_output_queue, write_farewell, true};
