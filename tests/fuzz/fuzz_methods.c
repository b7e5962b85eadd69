// Each line of JSON is a call on a small scene. One that is refused must give a reason and change nothing; one that is
// answered must give a result that parses. At the end the scene's document must read back. Of the methods that need a
// host, only the arguments are read.
#include "protocol/json.h"
#include "server/net/decode.h"
#include "server/playback/job.h"
#include "tests/fuzz/scene_target.h"

MUTATE_INPUTS_AS(SYNTAX_JSON_LINES)

enum { LIMIT = 1 << 20, MOST_CALLS = 8, MOST_PIECES = 3 };

static const char DOCUMENT[] = "{\"objects\": ["
                               "{\"name\": \"floor\", \"mode\": \"static\", \"shape\": {\"type\": \"plane\"}},"
                               "{\"name\": \"a\", \"shape\": {\"type\": \"sphere\"}, \"position\": [0, 0.5, 0]},"
                               "{\"name\": \"b\", \"shape\": {\"type\": \"box\"}, \"position\": [3, 0.5, 0],"
                               " \"trigger\": \"command\", \"clones\": {\"type\": \"grid\", \"count\": [2, 1, 1]}}]}";

static void check(bool holds, const char *what, const tp_running *running) {
  if (holds) return;
  (void)fprintf(stderr, "%s %s: %s\n", running->call.method->name, what, running->error.message);
  abort();
}

static void run(tp_playback *playback, tp_request *request) {
  uint8_t digests[2][16];
  tp_running running = {0};
  tp_call *call = &running.call;
  tp_running_begin(&running, request);
  call->memory_left = LIMIT;
  tp_scene_hash(tp_playback_scene(playback), digests[0]);
  bool hosted = request->method->flags & TP_METHOD_HOSTED;
  bool succeeded = hosted ? tp_call_end(call, tp_call_begin(call)) : tp_playback_call(playback, call);
  tp_scene_hash(tp_playback_scene(playback), digests[1]);
  check(succeeded || memcmp(digests[0], digests[1], sizeof digests[0]) == 0, "failed, but changed the scene", &running);
  if (succeeded && call->job) {
    for (int i = 0; is_quick(playback) && i < MOST_PIECES && tp_job_work(call, &(tp_step_options){0}); i++) continue;
    succeeded = tp_job_end(call);
  }
  check(succeeded || running.error.message[0], "was refused without a reason", &running);
  tp_problem problem = {0};
  tp_value *reply = succeeded ? tp_parse_msgpack(call->result->data, call->result->size, NULL, &problem) : NULL;
  check(!succeeded || reply, problem.message, &running);
  free(reply);
  tp_running_end(&running, succeeded);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  tp_problem problem;
  tp_error error = {0};
  tp_value *document = tp_parse_json(DOCUMENT, strlen(DOCUMENT), NULL, &problem);
  tp_file_finder no_files = tp_sent_files(NULL, NULL);
  tp_playback *playback = tp_playback_create(document, &no_files, &options, &error);
  tp_peer *peer = tp_peer_create(1);
  tp_decoded decoded = {0};
  if (!playback) abort();
  for (size_t at = 0, length = 0; at < size; at += length + 1) {
    const uint8_t *end = memchr(data + at, '\n', size - at);
    length = end ? (size_t)(end - data) - at : size - at;
    tp_decode(peer, TP_FORMAT_JSON, data + at, length, LIMIT, &decoded);
  }
  int calls = 0;
  for (tp_message *message = decoded.requests.first; message && calls < MOST_CALLS; message = message->next, calls++)
    if (!((tp_request *)message)->answered) run(playback, (tp_request *)message);
  read_back(playback, &error);
  tp_requests_clear(&decoded.requests);
  tp_peer_release(peer);
  tp_playback_destroy(playback);
  tp_error_clear(&error);
  free(document);
  return 0;
}
