#include "server/net/calls.h"

#include "protocol/json.h"
#include "server/host/budget.h"
#include "server/methods/table.h"
#include "server/net/invited.h"
#include "server/net/output.h"

// Past any of these, a connection is not read until it is below them again.
enum { MAX_UNANSWERED = 1024, MAX_UNANSWERED_BYTES = 16 << 20, MAX_UNWRITTEN_REPLY_BYTES = 1 << 20 };

// While all connections' unanswered calls are past their share, each may have only this much.
enum { FEW_UNANSWERED_BYTES = 16 << 10 };

// Larger messages would keep the socket thread for over a millisecond.
enum { MAX_INLINE_MSGPACK = 256 << 10, MAX_INLINE_JSON = 32 << 10 };

// The message comes back through the host's outbox when the work is done.
typedef struct tp_decoding {
  tp_message message;
  tp_pool_task task;
  tp_host *host;
  tp_format format;
  size_t limit;
  tp_decoded decoded;
} tp_decoding;

static tp_decoding *decoding_of(tp_pool_task *task) {
  return (tp_decoding *)((char *)task - offsetof(tp_decoding, task));
}

static tp_plan decode_in_background(tp_pool_task *task, const tp_turn *turn) {
  (void)turn;
  tp_decoding *decoding = decoding_of(task);
  tp_buffer *message = &decoding->message.text;
  tp_scope scope = {.account = tp_parsing()};
  tp_scope_enter(&scope);
  tp_decode(decoding->message.peer, decoding->format, message->data, message->size, decoding->limit,
            &decoding->decoded);
  tp_scope_leave(&scope);
  tp_buffer_free(message);
  return (tp_plan){TP_LANE_DONE, 0};
}

static void post_decoded(tp_pool_task *task) {
  tp_decoding *decoding = decoding_of(task);
  tp_messages messages = {0};
  tp_messages_push(&messages, &decoding->message);
  tp_host_post(decoding->host, &messages, false);
}

static void take_decoded(tp_connection *connection) {
  tp_decoded *decoded = &connection->decoded;
  if (decoded->failed) tp_connection_close(connection);
  if (!decoded->is_batch && connection->transport->carries_notifications) return;
  for (tp_message *message = decoded->requests.first; message; message = message->next) {
    ((tp_request *)message)->gathered = true;
    connection->to_gather++;
  }
}

void tp_calls_receive(tp_connection *connection, tp_format format, const uint8_t *data, size_t size, tp_buffer *owner) {
  size_t limit = tp_connection_message_limit(connection);
  connection->has_spoken = true;
  connection->message_began = 0;
  connection->decoded = (tp_decoded){0};
  if (size <= (format == TP_FORMAT_JSON ? MAX_INLINE_JSON : MAX_INLINE_MSGPACK)) {
    tp_decode(connection->peer, format, data, size, limit, &connection->decoded);
    take_decoded(connection);
    return;
  }
  tp_decoding *decoding = (tp_decoding *)tp_message_create(connection->peer, TP_MESSAGE_OTHER, sizeof *decoding);
  if (decoding && owner) {
    decoding->message.text = *owner;
    *owner = (tp_buffer){0};
  } else if (decoding) {
    tp_buffer_append(&decoding->message.text, data, size);
  }
  if (!decoding || decoding->message.text.failed) {
    if (decoding) tp_message_destroy(&decoding->message);
    tp_connection_end(connection, "too_large", TP_CLOSE_TOO_LARGE, "out of memory for the message");
    return;
  }
  decoding->task = (tp_pool_task){.run = decode_in_background, .end = post_decoded};
  decoding->host = connection->server->host;
  decoding->format = format;
  decoding->limit = limit;
  connection->decoding = decoding;
  connection->decoding_bytes = decoding->message.text.capacity;
  tp_pool_start_errand(decoding->host->pool, &decoding->task);
}

static void gather(tp_connection *connection, tp_message *reply) {
  tp_buffer *gathered = &connection->gathered;
  if (connection->decoded.is_batch) {
    if (reply->text.size) tp_buffer_append_text(gathered, gathered->size ? "," : "[");
    tp_buffer_append(gathered, reply->text.data, reply->text.size);
    gathered->failed |= reply->text.failed;
    tp_buffer_free(&reply->text);
  }
  if (--connection->to_gather) {
    tp_message_destroy(reply);
    return;
  }
  if (connection->decoded.is_batch) {
    if (gathered->size) tp_buffer_append_text(gathered, "]");
    reply->text = *gathered;
    reply->is_overdrawn = false;
    *gathered = (tp_buffer){0};
  }
  connection->transport->send(connection, reply);
}

static void gather_on_account(tp_connection *connection, tp_message *reply) {
  tp_scope scope = {.account = connection->peer->account};
  tp_scope_enter(&scope);
  gather(connection, reply);
  tp_scope_leave(&scope);
}

static void send_reply(tp_connection *connection, tp_request *request) {
  tp_figures *figures = &connection->server->host->figures;
  figures->calls++;
  figures->calls_failed += request->failed;
  if (connection->state > TP_CONNECTION_ENDING)
    tp_request_destroy(request);
  else if (request->gathered)
    gather_on_account(connection, &request->message);
  else
    connection->transport->send(connection, &request->message);
}

static void present_token(tp_connection *connection, tp_request *request) {
  const tp_value *token = tp_value_get(request->arguments, "token");
  if (tp_value_is_absent(token)) return;
  if (token->type != TP_VALUE_STRING) {
    tp_request_fail(request, "invalid_argument", "token: expected a string, not %s", tp_value_type_name(token));
    return;
  }
  tp_span text = {token->string, token->count};
  tp_peer *peer = connection->peer;
  if (peer->invitation) {
    tp_invited_present_again(connection, text, request);
    return;
  }
  const char *objection = tp_access_present(&connection->server->access, connection->server->host, text, peer);
  if (objection) tp_request_fail(request, "unauthorized", "%s", objection);
  if (peer->invitation && (peer->open_streams || connection->unanswered)) {
    tp_request_fail(request, "unauthorized", "present an invitation before any stream or other call");
    tp_connection_end(connection, "unauthorized", TP_CLOSE_POLICY, "the invitation came too late");
    return;
  }
  tp_invited_arrive(connection);
}

// Answers the request if the connection may not make it.
static void check_access(tp_connection *connection, tp_request *request) {
  const tp_method *method = request->method;
  tp_role role = connection->peer->role;
  request->is_lasting = connection->transport->carries_notifications;
  if (method->flags & TP_METHOD_GREETS)
    present_token(connection, request);
  else if (role == TP_ROLE_NONE)
    tp_request_fail(request, "unauthorized",
                    "%s needs a token; present it in server.hello, or as Authorization: Bearer", method->name);
  else if (role == TP_ROLE_VIEWER && !connection->peer->invitation && !(method->flags & TP_METHOD_READ_ONLY))
    tp_request_fail(request, "unauthorized", "%s needs the full token; the viewer token only reads", method->name);
  else if ((method->flags & TP_METHOD_STREAMS) && !connection->transport->carries_notifications)
    tp_request_fail(request, "invalid_request", "POST carries no streams; connect by WebSocket or TCP for %s",
                    method->name);
}

// Whether it runs on the socket thread, and may take long there.
static bool is_costly(const tp_request *request) {
  return !request->answered && !(request->method->flags & (TP_METHOD_SCENE | TP_METHOD_GREETS));
}

bool tp_calls_submit(tp_connection *connection) {
  tp_server *server = connection->server;
  size_t share = tp_waiting_calls_share(server->host);
  const char *scene = connection->scene.size ? tp_buffer_text(&connection->scene) : NULL;
  while (connection->decoded.requests.first && !connection->awaited) {
    tp_request *request = (tp_request *)connection->decoded.requests.first;
    if (is_costly(request) && tp_connection_gives_way(connection, true)) return false;
    tp_messages_pop(&connection->decoded.requests);
    connection->has_right_of_way = false;
    request->is_surplus =
        request->bytes > FEW_UNANSWERED_BYTES && server->unanswered_bytes - connection->unanswered_bytes > share;
    if (connection->peer->invitation) tp_invited_check(connection, request);
    if (!request->answered) check_access(connection, request);
    const char *named = request->method == &tp_arrival_method ? NULL : scene;
    if (request->answered || tp_host_submit(server->host, request, named)) {
      send_reply(connection, request);
      bool has_more = connection->decoded.requests.first || tp_connection_input(connection).length;
      if (has_more && tp_connection_gives_way(connection, true)) return false;
      continue;
    }
    if (request->method->flags & TP_METHOD_FORKS) connection->awaited = request;
    connection->unanswered++;
    connection->unanswered_bytes += request->bytes;
    server->unanswered_bytes += request->bytes;
  }
  // Frames are left out, because they are bounded anyway, and must not keep a slow subscriber from being heard.
  size_t frame_bytes = connection->peer->frame_bytes;
  size_t most_bytes = server->unanswered_bytes > share ? FEW_UNANSWERED_BYTES : MAX_UNANSWERED_BYTES;
  return !connection->decoding && !connection->awaited && !connection->to_gather &&
         connection->unanswered < MAX_UNANSWERED && connection->unanswered_bytes < most_bytes &&
         connection->output_bytes < MAX_UNWRITTEN_REPLY_BYTES + frame_bytes;
}

bool tp_calls_are_done(const tp_connection *connection) {
  return !connection->unanswered && !connection->decoding && !connection->decoded.requests.first;
}

void tp_calls_take(tp_connection *connection, tp_message *message) {
  if (message->kind == TP_MESSAGE_REPLY) {
    tp_request *request = (tp_request *)message;
    if (connection->awaited == request) connection->awaited = NULL;
    connection->unanswered--;
    connection->unanswered_bytes -= request->bytes;
    send_reply(connection, request);
    return;
  }
  connection->decoded = connection->decoding->decoded;
  connection->decoding = NULL;
  connection->decoding_bytes = 0;
  tp_message_destroy(message);
  take_decoded(connection);
}

void tp_calls_drop(tp_message *message) {
  if (message->kind == TP_MESSAGE_OTHER) tp_requests_clear(&((tp_decoding *)message)->decoded.requests);
  tp_message_destroy(message);
}

void tp_calls_abandon(tp_connection *connection) {
  tp_requests_clear(&connection->decoded.requests);
  tp_buffer_free(&connection->gathered);
}
