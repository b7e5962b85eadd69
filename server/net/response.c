#include "server/net/response.h"

#include "server/net/output.h"

static const char *status_text(int status) {
  switch (status) {
  case 200: return "OK";
  case 204: return "No Content";
  case 401: return "Unauthorized";
  case 403: return "Forbidden";
  case 404: return "Not Found";
  case 405: return "Method Not Allowed";
  case 408: return "Request Timeout";
  case 413: return "Content Too Large";
  case 426: return "Upgrade Required";
  case 503: return "Service Unavailable";
  default: return "Bad Request";
  }
}

void tp_response_write(tp_buffer *out, const tp_exchange *exchange, const tp_response *response) {
  tp_buffer_print(out, "HTTP/1.1 %d %s\r\nCache-Control: no-cache\r\nX-Content-Type-Options: nosniff\r\n%s",
                  response->status, status_text(response->status), response->headers ? response->headers : "");
  if (response->status != 204)
    tp_buffer_print(out, "Content-Type: %s\r\nContent-Length: %zu\r\n",
                    response->type ? response->type : "text/plain; charset=utf-8", response->size);
  if (response->status == 401) tp_buffer_append_text(out, "WWW-Authenticate: Bearer\r\n");
  if (exchange->origin.size)
    tp_buffer_print(out, "Access-Control-Allow-Origin: %.*s\r\nVary: Origin\r\n", (int)exchange->origin.size,
                    (const char *)exchange->origin.data);
  tp_buffer_append_text(out, exchange->keep_alive ? "\r\n" : "Connection: close\r\n\r\n");
  if (!exchange->head_only) tp_buffer_append(out, response->body, response->size);
}

void tp_respond(tp_connection *connection, const tp_response *response) {
  tp_message *message = tp_output_message(connection);
  if (!message) return;
  tp_response_write(&message->text, &connection->exchange, response);
  tp_output_queue(connection, message);
  connection->has_spoken = false;
  connection->opened = uv_now(&connection->server->loop);
  if (!connection->exchange.keep_alive) tp_connection_end(connection, NULL, TP_CLOSE_NORMAL, "%s", "");
  connection->exchange.origin.size = 0;
  connection->exchange.head_only = false;
}

void tp_respond_text(tp_connection *connection, int status, const char *headers, const char *text) {
  tp_buffer line = {0};
  tp_buffer_print(&line, "%s\n", text);
  tp_respond(connection, &(tp_response){status, NULL, headers, line.data, line.size});
  tp_buffer_free(&line);
}
