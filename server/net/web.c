// The transport of HTTP: one request at a time, and JSON-RPC in the body of a POST.
#include "server/net/calls.h"
#include "server/net/output.h"
#include "server/net/response.h"
#include "server/net/routes.h"

#include <ctype.h>

static const char JSON_TYPE[] = "application/json";

static bool read_body(tp_connection *connection) {
  tp_exchange *exchange = &connection->exchange;
  tp_buffer *body = &exchange->body;
  tp_problem problem;
  tp_progress progress = TP_INCOMPLETE;
  if (exchange->chunked) {
    progress = tp_http_read_chunks(&exchange->chunks, connection->input.data, connection->input.size,
                                   &connection->input_used, body, tp_connection_message_limit(connection), &problem);
  } else {
    tp_span input = tp_connection_input(connection);
    size_t missing = exchange->body_size - body->size, taken = missing < input.length ? missing : input.length;
    tp_buffer_append(body, input.text, taken);
    connection->input_used += taken;
    if (taken == missing) progress = TP_COMPLETE;
  }
  if (body->failed) tp_problem_set(&problem, true, "out of memory");
  if (body->failed || progress == TP_REFUSED) tp_connection_reject(connection, &problem, TP_CLOSE_PROTOCOL_ERROR);
  if (body->failed || progress != TP_COMPLETE) return false;
  exchange->in_body = false;
  tp_calls_receive(connection, TP_FORMAT_JSON, body->data, body->size, body);
  tp_buffer_free(body);
  return true;
}

static bool read_request(tp_connection *connection) {
  if (connection->exchange.in_body) return read_body(connection);
  tp_span input = tp_connection_input(connection);
  if (!input.length) return false;
  if (!isalpha((uint8_t)input.text[0])) {
    tp_connection_end(connection, "invalid_request", TP_CLOSE_PROTOCOL_ERROR,
                      "this is neither HTTP nor MessagePack-RPC; JSON goes to POST /rpc, and TLS to a proxy");
    return false;
  }
  tp_http_request request;
  tp_problem problem;
  tp_progress progress =
      tp_http_read((const uint8_t *)input.text, input.length, &connection->exchange.searched, &request, &problem);
  if (progress == TP_REFUSED)
    tp_connection_end(connection, problem.too_large ? "too_large" : "invalid_request",
                      problem.too_large ? TP_CLOSE_TOO_LARGE : TP_CLOSE_PROTOCOL_ERROR, "%s", problem.message);
  if (progress != TP_COMPLETE) return false;
  connection->input_used += request.head_size;
  connection->message_began = 0;
  tp_route(connection, &request);
  return true;
}

static bool is_in_message(const tp_connection *connection) { return connection->exchange.in_body; }

static void send_reply(tp_connection *connection, tp_message *reply) {
  bool refused = connection->peer->role == TP_ROLE_NONE && ((tp_request *)reply)->failed;
  int status = reply->text.size ? 200 : 204;
  if (reply->text.size) tp_buffer_append_text(&reply->text, "\n");
  if (reply->text.failed)
    tp_connection_close(connection);
  else
    tp_respond(connection, &(tp_response){refused ? 401 : status, JSON_TYPE, NULL, reply->text.data, reply->text.size});
  tp_message_destroy(reply);
}

static int status_for(const tp_connection *connection, uint16_t close_code) {
  if (close_code == TP_CLOSE_POLICY) return connection->peer->role == TP_ROLE_NONE ? 401 : 408;
  if (close_code == TP_CLOSE_TRY_LATER) return 503;
  return close_code == TP_CLOSE_TOO_LARGE ? 413 : 400;
}

static void write_farewell(tp_connection *connection, const tp_request *reason, uint16_t close_code,
                           const char *message) {
  (void)message;
  connection->exchange.keep_alive = false;
  tp_message *outgoing = reason ? tp_output_message(connection) : NULL;
  if (!outgoing) return;
  const tp_buffer *error = &reason->message.text;
  tp_response_write(&outgoing->text, &connection->exchange,
                    &(tp_response){status_for(connection, close_code), JSON_TYPE, NULL, error->data, error->size});
  tp_messages_push(&connection->farewell, outgoing);
}

const tp_connection_transport tp_http_transport = {read_request, is_in_message, send_reply, write_farewell, false};
