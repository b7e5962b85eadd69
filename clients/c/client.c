#include "clients/c/client.h"

#include "clients/c/arguments.h"
#include "clients/c/error.h"
#include "clients/c/import.h"
#include "clients/c/transport.h"
#include "clients/c/value.h"
#include "protocol/rpc.h"

#include <stdlib.h>

// A message that came while another was awaited.
typedef struct parked {
  struct parked *next;
  int64_t kind, number; // a response and its call, or a notification and its stream
  tp_value *message;
  double time;
} parked;

struct topple_client {
  tp_transport transport;
  tp_buffer request;
  uint32_t last_call;
  parked *first, **end;
  topple_listener *listener;
  void *context;
  topple_value *hello;
  int64_t sequence;
  double jumped;
};

double tp_client_jump_time(const topple_client *client) { return client->jumped; }

double tp_client_answer_time(const topple_client *client, uint32_t call) {
  for (const parked *entry = client->first; entry; entry = entry->next)
    if (entry->kind == TP_RPC_RESPONSE && entry->number == call) return entry->time;
  return 0;
}

static tp_value *unpark(topple_client *client, int64_t kind, int64_t number) {
  for (parked **link = &client->first; *link; link = &(*link)->next) {
    parked *entry = *link;
    if (entry->kind != kind || entry->number != number) continue;
    if (!(*link = entry->next)) client->end = link;
    tp_value *message = entry->message;
    free(entry);
    return message;
  }
  return NULL;
}

static bool park(topple_client *client, parked entry) {
  if (!(*client->end = malloc(sizeof entry))) return false;
  entry.time = tp_client_now();
  **client->end = entry;
  client->end = &(*client->end)->next;
  return true;
}

static void copy_failure(const tp_value *response, topple_error *error) {
  const tp_value *failure = tp_value_at(response, 2);
  const char *code = tp_value_text(tp_value_at(failure, 0)), *message = tp_value_text(tp_value_at(failure, 1));
  if (code && message)
    tp_client_error(error, code, "%s", message);
  else
    tp_client_error(error, "connection", "the other end does not speak Topple's protocol");
}

// Fills in whom a message is for. False if it is for no call and no stream.
static bool address_message(parked *entry) {
  const tp_value *message = entry->message;
  if (!tp_value_integer(tp_value_at(message, 0), &entry->kind)) return false;
  if (entry->kind == TP_RPC_RESPONSE)
    return message->count == 4 && tp_value_integer(&message->items[1], &entry->number);
  const char *method = tp_value_text(tp_value_at(message, 1));
  return method && (strcmp(method, "stream.frame") == 0 || strcmp(method, "stream.closed") == 0) &&
         tp_value_integer(tp_value_get(tp_notification_body(message), "stream"), &entry->number);
}

static tp_value *await(topple_client *client, int64_t kind, int64_t number, topple_error *error) {
  tp_value *message = unpark(client, kind, number);
  if (message) return message;
  while ((message = tp_transport_next(&client->transport, error))) {
    parked entry = {.message = message};
    bool addressed = address_message(&entry);
    if (addressed && entry.kind == kind && entry.number == number) return message;
    if (addressed && park(client, entry)) continue;
    const char *method = entry.kind == TP_RPC_NOTIFICATION ? tp_value_text(tp_value_at(message, 1)) : NULL;
    const tp_value *jumped = method ? tp_value_get(tp_notification_body(message), "jumped") : NULL;
    if (tp_value_is(jumped, TP_VALUE_BOOLEAN) && jumped->boolean) client->jumped = tp_client_now();
    if (addressed)
      tp_client_no_memory(error);
    else if (!method)
      copy_failure(message, error);
    else if (client->listener)
      client->listener(client->context, method, tp_outer(tp_notification_body(message)));
    free(message);
    if (addressed || !method) break;
  }
  return NULL;
}

tp_value *tp_client_await_stream(topple_client *client, int64_t stream, topple_error *error) {
  return await(client, TP_RPC_NOTIFICATION, stream, error);
}

void tp_client_forget_stream(topple_client *client, int64_t stream) {
  for (tp_value *message; (message = unpark(client, TP_RPC_NOTIFICATION, stream));) free(message);
}

const tp_value *tp_client_peek(topple_client *client, uint32_t call, topple_error *error) {
  tp_value *response = await(client, TP_RPC_RESPONSE, call, error);
  if (!response || park(client, (parked){.kind = TP_RPC_RESPONSE, .number = call, .message = response}))
    return response;
  free(response);
  return tp_client_no_memory(error);
}

static bool queue_request(topple_client *client, const topple_arguments *arguments, topple_error *error) {
  bool queued = tp_arguments_write(arguments, &client->request, error) &&
                tp_transport_queue(&client->transport, &client->request, error);
  if (client->request.failed) tp_buffer_free(&client->request);
  client->request.size = 0;
  return queued;
}

uint32_t topple_send(topple_client *client, const char *method, const topple_arguments *arguments,
                     topple_error *error) {
  if (arguments && arguments->scene_path) return tp_client_import(client, method, arguments, error);
  client->last_call = client->last_call % UINT32_MAX + 1;
  tp_rpc_begin_request(&client->request, client->last_call, method);
  return queue_request(client, arguments, error) ? client->last_call : 0;
}

uint32_t tp_client_send_now(topple_client *client, const char *method, const topple_arguments *arguments,
                            topple_error *error) {
  uint32_t call = topple_send(client, method, arguments, error);
  return call && tp_transport_flush(&client->transport, error) ? call : 0;
}

uint32_t topple_send_input(topple_client *client, const char *action, const topple_arguments *arguments, int64_t at,
                           topple_error *error) {
  tp_value *values = tp_arguments_parse(arguments, error);
  if (!values) return 0;
  topple_arguments *input = topple_arguments_new(NULL);
  topple_put_text(input, "action", action);
  topple_put_value(input, "arguments", tp_outer(values));
  topple_put_integer(input, "sequence", ++client->sequence);
  if (at) topple_put_integer(input, "at", at);
  uint32_t call = tp_client_send_now(client, "player.input", input, error);
  topple_arguments_free(input);
  free(values);
  return call;
}

int64_t topple_input_sequence(const topple_client *client) { return client->sequence; }
const topple_value *topple_hello(const topple_client *client) { return client->hello; }

bool topple_notify(topple_client *client, const char *method, const topple_arguments *arguments, topple_error *error) {
  if (arguments && arguments->scene_path) {
    uint32_t call = tp_client_import(client, method, arguments, error);
    topple_value_free(topple_receive(client, call, NULL));
    return call != 0;
  }
  tp_rpc_begin_notification(&client->request, method);
  return queue_request(client, arguments, error) && tp_transport_flush(&client->transport, error);
}

topple_value *topple_receive(topple_client *client, uint32_t call, topple_error *error) {
  tp_value *response = call ? await(client, TP_RPC_RESPONSE, call, error) : NULL;
  if (!response) return NULL;
  if (!tp_value_is_absent(&response->items[2])) {
    copy_failure(response, error);
    free(response);
    return NULL;
  }
  // The tree is one block that starts with its root, so the result takes the root's place and is freed like it.
  *response = response->items[3];
  return (topple_value *)response;
}

topple_value *topple_call(topple_client *client, const char *method, const topple_arguments *arguments,
                          topple_error *error) {
  return topple_receive(client, topple_send(client, method, arguments, error), error);
}

topple_value *topple_call_json(topple_client *client, const char *method, const char *json, topple_error *error) {
  topple_arguments *arguments = topple_arguments_new(NULL);
  topple_value *map = topple_from_json(json ? json : "{}", tp_arguments_fault(arguments));
  tp_arguments_merge(arguments, map);
  topple_value *result = topple_call(client, method, arguments, error);
  topple_value_free(map);
  topple_arguments_free(arguments);
  return result;
}

void topple_listen(topple_client *client, topple_listener *listener, void *context) {
  client->listener = listener;
  client->context = context;
}

static bool greet(topple_client *client, const topple_options *options, topple_error *error) {
  topple_arguments *arguments = topple_arguments_new(NULL);
  if (options->token) topple_put_text(arguments, "token", options->token);
  if (options->name) topple_put_text(arguments, "name", options->name);
  client->hello = topple_call(client, "server.hello", arguments, error);
  client->sequence = topple_integer(topple_get(client->hello, "sequence"));
  topple_arguments_free(arguments);
  return client->hello != NULL;
}

topple_client *topple_connect(const char *address, const topple_options *options, topple_error *error) {
  static const topple_options defaults = {0};
  if (!options) options = &defaults;
  if (!address) address = getenv("TOPPLE_SERVER");
  if (!address || !*address) address = "127.0.0.1:7420";
  topple_client *client = calloc(1, sizeof *client);
  if (!client) return tp_client_no_memory(error);
  client->end = &client->first;
  if (tp_transport_open(&client->transport, address, options, error) && greet(client, options, error)) return client;
  topple_disconnect(client);
  return NULL;
}

void topple_disconnect(topple_client *client) {
  if (!client) return;
  while (client->first) free(unpark(client, client->first->kind, client->first->number));
  tp_transport_close(&client->transport);
  tp_buffer_free(&client->request);
  topple_value_free(client->hello);
  free(client);
}
