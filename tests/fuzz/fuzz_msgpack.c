// Any bytes must scan alike whole and a byte at a time, survive being written and parsed again, and, as a message in
// either format, give requests or replies that are well-formed.
#include "protocol/json.h"
#include "protocol/parse.h"
#include "protocol/scan.h"
#include "server/net/decode.h"
#include "tests/fuzz/target.h"

enum { LIMIT = 8192 };

static void compare_scans(const uint8_t *data, size_t size, const tp_parse_limits *limits) {
  tp_scan whole, trickled;
  tp_problem problem;
  tp_scan_reset(&whole);
  tp_scan_reset(&trickled);
  tp_progress progress = TP_INCOMPLETE;
  for (size_t known = 0; known <= size && progress == TP_INCOMPLETE; known++)
    progress = tp_scan_advance(&trickled, data, known, limits, &problem);
  if (tp_scan_advance(&whole, data, size, limits, &problem) != progress || whole.size != trickled.size) abort();
}

// Takes NULL.
static void write_and_parse(tp_value *value) {
  tp_buffer out = {0};
  tp_problem problem;
  tp_write_value(&out, value);
  tp_value *again = tp_parse_msgpack(out.data, out.size, NULL, &problem);
  if (value && !tp_value_equal(value, again)) abort();
  free(again);
  free(value);
  tp_buffer_free(&out);
}

static void decode(tp_format format, const uint8_t *data, size_t size) {
  tp_peer *peer = tp_peer_create(1);
  tp_decoded decoded = {0};
  tp_problem problem;
  tp_decode(peer, format, data, size, LIMIT, &decoded);
  for (const tp_message *message = decoded.requests.first; message; message = message->next) {
    const tp_request *request = (const tp_request *)message;
    if (!request->answered && !(request->method && tp_value_is(request->arguments, TP_VALUE_MAP))) abort();
    if (!request->answered || !request->id.wanted) continue;
    tp_value *reply =
        (message->json ? tp_parse_json : tp_parse_msgpack)(message->text.data, message->text.size, NULL, &problem);
    if (!reply) abort();
    free(reply);
  }
  tp_requests_clear(&decoded.requests);
  tp_peer_release(peer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  tp_parse_limits limits = tp_message_limits(LIMIT);
  tp_problem problem;
  compare_scans(data, size, &limits);
  write_and_parse(tp_parse_msgpack(data, size, NULL, &problem));
  write_and_parse(tp_parse_json(data, size, &limits, &problem));
  decode(TP_FORMAT_MSGPACK, data, size);
  decode(TP_FORMAT_JSON, data, size);
  return 0;
}
