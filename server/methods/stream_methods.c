// The methods that open, change, acknowledge and close streams.
#include "server/host/budget.h"
#include "server/methods/table.h"

enum { FLAGS = TP_METHOD_SCENE | TP_METHOD_HOSTED | TP_METHOD_READ_ONLY | TP_METHOD_STREAMS };

typedef struct stream_arguments {
  int64_t stream, frame;
  tp_stream_options options;
} stream_arguments;

#define STREAM_ROW \
  TP_ROW(INTEGER, stream_arguments, stream, .flags = TP_REQUIRED, .help = "The number that `stream.open` gave.")

static bool check_objects(const tp_call *call, const tp_stream_options *options) {
  return tp_require_objects(tp_hosted_simulation(tp_call_hosted_scene(call)), &options->filter.objects, call->error);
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
  tp_recipient address = {request->message.peer, request->id.json};
  const tp_subscriber *subscriber = tp_streams_open(&request->hosted->streams, address, call->arguments, call->error);
  if (subscriber) tp_write_integer(tp_result(call, "stream"), subscriber->id);
  return subscriber != NULL;
}

static const tp_method opening = {"stream.open", "Subscribes to the scene's frames. The first comes at once.",
                                  &tp_stream_options_table, FLAGS, open_stream};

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
                                  &set_table, FLAGS, set_stream};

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
