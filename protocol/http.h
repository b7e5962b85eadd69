// Reads the head of an HTTP/1.1 request (RFC 9112), and a chunked body, without allocating for the head.
#pragma once

#include "protocol/buffer.h"
#include "protocol/scan.h"

enum { TP_HTTP_MAX_HEAD = 16384, TP_HTTP_MAX_HEADERS = 100 };

// Part of the input, without a terminator. `text` is NULL for what is not there.
typedef struct tp_span {
  const char *text;
  size_t length;
} tp_span;

typedef struct tp_http_request {
  tp_span method, path; // the path is still percent-encoded, and lacks the query
  struct {
    tp_span name, value;
  } headers[TP_HTTP_MAX_HEADERS];
  uint32_t header_count;
  size_t head_size;
  uint64_t body_size; // from Content-Length
  bool chunked, keep_alive;
} tp_http_request;

// `searched` starts at 0, and saves looking at the same bytes again while the head is incomplete.
tp_progress tp_http_read(const uint8_t *data, size_t size, size_t *searched, tp_http_request *request,
                         tp_problem *problem);

// The first header of that name, in any case.
tp_span tp_http_header(const tp_http_request *request, const char *name);

// Whether any header of that name lists the word.
bool tp_http_lists(const tp_http_request *request, const char *name, const char *word);

bool tp_span_is(tp_span span, const char *text);
bool tp_span_is_any_case(tp_span span, const char *text);

// Undoes percent-encoding into a C string. False if it is ill-formed, holds a zero byte or does not fit.
bool tp_http_unescape(tp_span span, char *text, size_t capacity);

// Start it zeroed.
typedef struct tp_http_chunks {
  uint64_t left; // of the present chunk
  bool in_chunk, in_trailer;
  size_t overhead; // bytes of trailer so far
} tp_http_chunks;

// Moves what it can of a chunked body from `data` to `body`, and adds what it took to `used`.
tp_progress tp_http_read_chunks(tp_http_chunks *chunks, const uint8_t *data, size_t size, size_t *used, tp_buffer *body,
                                size_t limit, tp_problem *problem);
