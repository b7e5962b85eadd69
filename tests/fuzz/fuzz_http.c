// Any bytes must read alike, whole and in pieces, as an HTTP head followed by a chunked body or by WebSocket frames.
#include "protocol/websocket.h"
#include "server/net/access.h"
#include "tests/fuzz/target.h"

enum { LIMIT = 4096, PIECE = 3 };

static size_t next_size(size_t known, size_t piece, size_t size) { return piece < size - known ? known + piece : size; }

static void read_frames(const uint8_t *data, size_t size, size_t piece, tp_buffer *seen) {
  tp_websocket_reader reader;
  tp_websocket_message message;
  tp_problem problem;
  tp_progress progress = TP_INCOMPLETE;
  if (!tp_websocket_open(&reader, true)) abort();
  for (size_t known = 0, used = 0; known < size && progress != TP_REFUSED;) {
    known = next_size(known, piece, size);
    while ((progress = tp_websocket_read(&reader, data, known, &used, LIMIT, &message, &problem)) == TP_COMPLETE) {
      if (message.payload->size > LIMIT) abort();
      tp_buffer_print(seen, "%d:", message.opcode);
      tp_buffer_append(seen, message.payload->data, message.payload->size);
    }
  }
  tp_websocket_close(&reader);
}

static void read_chunks(const uint8_t *data, size_t size, size_t piece, tp_buffer *seen) {
  tp_http_chunks chunks = {0};
  tp_problem problem;
  tp_progress progress = TP_INCOMPLETE;
  for (size_t known = 0, used = 0; known < size && progress == TP_INCOMPLETE;) {
    known = next_size(known, piece, size);
    progress = tp_http_read_chunks(&chunks, data, known, &used, seen, LIMIT, &problem);
  }
  if (seen->size > LIMIT) abort();
}

static void read_request(const uint8_t *data, size_t size, size_t piece, tp_buffer *seen) {
  tp_http_request request;
  tp_problem problem;
  tp_progress progress = TP_INCOMPLETE;
  for (size_t known = 0, searched = 0; known < size && progress == TP_INCOMPLETE;) {
    known = next_size(known, piece, size);
    progress = tp_http_read(data, known, &searched, &request, &problem);
  }
  if (progress == TP_COMPLETE) {
    bool upgrades = tp_http_lists(&request, "Upgrade", "websocket");
    (upgrades ? read_frames : read_chunks)(data + request.head_size, size - request.head_size, piece, seen);
    char text[TP_MAX_NAME + 1];
    tp_span key = tp_http_header(&request, "Sec-WebSocket-Key");
    if (tp_http_unescape(request.path, text, sizeof text) && tp_is_name(text)) tp_buffer_append_text(seen, text);
    if (tp_websocket_accept(key.text, key.length, text)) tp_buffer_append_text(seen, text);
    if (tp_access_check_site(&(tp_access){.allowed_origins = &(tp_texts){0}}, &request))
      tp_buffer_append_text(seen, "403");
  }
  tp_buffer_print(seen, "%d", progress);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  tp_buffer whole = {0}, pieced = {0};
  read_request(data, size, size, &whole);
  read_request(data, size, PIECE, &pieced);
  if (whole.size != pieced.size || memcmp(whole.data, pieced.data, whole.size) != 0) abort();
  tp_buffer_free(&whole);
  tp_buffer_free(&pieced);
  return 0;
}
