// The methods that open, change, acknowledge and close streams.
#include "server/host/budget.h"
#include "server/host/invitations.h"
#include "server/host/participants.h"
#include "server/methods/table.h"

enum { FLAGS = TP_METHOD_SCENE | TP_METHOD_HOSTED | TP_METHOD_READ_ONLY | TP_METHOD_STREAMS | TP_METHOD_FOR_PLAYERS };

typedef struct stream_arguments {
  int64_t stream, frame;
  tp_stream_options options;
} stream_arguments;

#define STREAM_ROW \
  TP_ROW(INTEGER, stream_arguments, stream, .flags = TP_REQUIRED, .help = "The number that `stream.open` gave.")

// A player may follow what is not there yet, since its body comes and goes.
static bool check_objects(const tp_call *call, const tp_stream_options *options) {
  const tp_interest *region = &options->filter.region;
  tp_sight sight = tp_sight_of(tp_hosted_simulation(tp_call_hosted_scene(call)), call->view, NULL);
  if (!tp_require_all_seen(&sight, &options->filter.objects, call->error) ||
      !tp_interest_check(region, "region", call->error))
    return false;
  if (!region->follow.object || ((const tp_request *)call->host)->role == TP_ROLE_PLAYER) return true;
  const tp_object *followed = tp_require_seen(&sight, region->follow.object, call->error);
  int64_t element = region->follow.element < 0 ? 0 : region->follow.element;
  if (followed && element < tp_object_element_count(followed)) return true;
  if (followed)
    tp_error_set(call->error, TP_ERROR_INVALID_ARGUMENT, "\"%s\" has no element %lld", region->follow.object,
                 (long long)element);
  tp_error_locate(call->error, call->error->warning_count, "region.follow");
  return false;
}

static void impose_view(const tp_call *call, tp_stream_options *options) {
  options->filter.view = call->view ? *call->view : (tp_interest){0};
}

static tp_subscriber *find_subscriber(const tp_call *call) {
  const tp_request *request = call->host;
  const stream_arguments *arguments = call->arguments;
  return tp_streams_find(&request->hosted->streams, request->message.peer, arguments->stream, call->error);
}

// Frames come after the reply, so room is left for them.
static bool check_share(const tp_call *call) {
  const tp_request *request = call->host;
  if (tp_account_bytes(request->message.peer->account) <= tp_connection_share(request->host) / 2) return true;
  tp_explain_stop(request->host, TP_STOP_SHARE, call->error);
  return false;
}

static bool open_stream(tp_call *call) {
  const tp_request *request = call->host;
  if (!check_objects(call, call->arguments) || !check_share(call)) return false;
  if (request->role == TP_ROLE_PLAYER && request->message.peer->open_streams >= TP_PLAYER_STREAMS)
    return tp_fail(call->error, TP_ERROR_TOO_LARGE, "a player may have %d streams open; close one first",
                   TP_PLAYER_STREAMS);
  impose_view(call, call->arguments);
  tp_recipient address = {request->message.peer, request->id.json};
  tp_participant *participant = tp_hosted_participant(request->hosted, request, call->error);
  const tp_subscriber *subscriber =
      participant ? tp_streams_open(&request->hosted->streams, address, participant, call->arguments, call->error)
                  : NULL;
  if (subscriber) tp_write_integer(tp_result(call, "stream"), subscriber->id);
  return subscriber != NULL;
}

static const tp_method opening = {"stream.open", "Subscribes to the scene's frames. The first comes at once.",
                                  &tp_stream_options_table, FLAGS | TP_METHOD_ADDS, open_stream};

// What the call does not name stays as it is.
static void keep_unnamed(const tp_table *table, const tp_value *given, char *values, const char *present) {
  for (const tp_parameter *row = table->rows; row < table->rows + table->count; row++) {
    if (row->flags & TP_INLINE)
      keep_unnamed(row->table, given, values + row->offset, present + row->offset);
    else if (!tp_value_get(given, row->name))
      memcpy(values + row->offset, present + row->offset, tp_parameter_size(row));
  }
}

static bool set_stream(tp_call *call) {
  tp_stream_options *options = &((stream_arguments *)call->arguments)->options;
  tp_subscriber *subscriber = find_subscriber(call);
  if (!subscriber || !check_objects(call, options)) return false;
  tp_stream_options present = tp_subscriber_options(subscriber);
  keep_unnamed(&tp_stream_options_table, call->given, (char *)options, (const char *)&present);
  impose_view(call, options);
  return tp_streams_set(&tp_call_hosted_scene(call)->streams, subscriber, options, call->error);
}

static const tp_parameter set_rows[] = {
    STREAM_ROW,
    {.kind = TP_KIND_GROUP,
     .offset = offsetof(stream_arguments, options),
     .flags = TP_INLINE,
     .table = &tp_stream_options_table},
};
static const tp_table set_table = TP_TABLE(stream_arguments, set_rows);
static const tp_method setting = {"stream.set",
                                  "Changes the options that it names; nil restores a default. A new frame follows.",
                                  &set_table, FLAGS | TP_METHOD_ADDS, set_stream};

static bool acknowledge(tp_call *call) {
  tp_subscriber *subscriber = find_subscriber(call);
  return subscriber && tp_streams_acknowledge(subscriber, ((stream_arguments *)call->arguments)->frame, call->error);
}

static const tp_parameter ack_rows[] = {
    STREAM_ROW,
    TP_ROW(INTEGER, stream_arguments, frame, .flags = TP_REQUIRED,
           .help = "The latest frame that has been dealt with."),
};
static const tp_table ack_table = TP_TABLE(stream_arguments, ack_rows);
static const tp_method ack = {"stream.ack", "Makes room in a stream's window for the frames up to this one.",
                              &ack_table, FLAGS | TP_METHOD_OVERTAKES | TP_METHOD_STATELESS, acknowledge};

static bool close_stream(tp_call *call) {
  tp_subscriber *subscriber = find_subscriber(call);
  if (subscriber) tp_streams_close(&tp_call_hosted_scene(call)->streams, subscriber, NULL);
  return subscriber != NULL;
}

static const tp_parameter close_rows[] = {STREAM_ROW};
static const tp_table close_table = TP_TABLE(stream_arguments, close_rows);
static const tp_method closing = {"stream.close", "Ends a stream. Nothing of it follows the reply.", &close_table,
                                  FLAGS | TP_METHOD_STATELESS, close_stream};

const tp_method *const tp_stream_methods[] = {&opening, &setting, &ack, &closing, NULL};
