#include "protocol/http.h"

#include <ctype.h>
#include <strings.h>

enum { MAX_CHUNK_LINE = 256, MAX_LENGTH_DIGITS = 15 };

bool tp_span_is(tp_span span, const char *text) {
  return span.text && span.length == strlen(text) && memcmp(span.text, text, span.length) == 0;
}

bool tp_span_is_any_case(tp_span span, const char *text) {
  return span.text && span.length == strlen(text) && strncasecmp(span.text, text, span.length) == 0;
}

// Takes what comes before the separator, or everything if there is none, which leaves `rest` not there.
static tp_span split(tp_span *rest, char separator) {
  tp_span first = *rest;
  const char *at = rest->length ? memchr(rest->text, separator, rest->length) : NULL;
  if (at) first.length = (size_t)(at - first.text);
  *rest = at ? (tp_span){at + 1, rest->length - first.length - 1} : (tp_span){0};
  return first;
}

static tp_span take_line(tp_span *rest) {
  tp_span line = split(rest, '\n');
  if (line.length && line.text[line.length - 1] == '\r') line.length--;
  return line;
}

static tp_span trim(tp_span span) {
  while (span.length && isblank((uint8_t)span.text[0])) span = (tp_span){span.text + 1, span.length - 1};
  while (span.length && isblank((uint8_t)span.text[span.length - 1])) span.length--;
  return span;
}

static bool is_word(tp_span span) {
  for (size_t i = 0; i < span.length; i++)
    if (!isalnum((uint8_t)span.text[i]) && (!span.text[i] || !strchr("!#$%&'*+-.^_`|~", span.text[i]))) return false;
  return span.length > 0;
}

static bool is_printable(tp_span span) {
  for (size_t i = 0; i < span.length; i++)
    if (iscntrl((uint8_t)span.text[i]) && span.text[i] != '\t') return false;
  return true;
}

static bool read_number(tp_span digits, uint64_t base, uint64_t *number) {
  *number = 0;
  for (size_t i = 0; i < digits.length; i++) {
    int c = tolower((uint8_t)digits.text[i]);
    uint64_t digit = (uint64_t)(isdigit(c) ? c - '0' : c - 'a' + 10);
    if (!isxdigit(c) || digit >= base) return false;
    *number = *number * base + digit;
  }
  return digits.length && digits.length <= MAX_LENGTH_DIGITS;
}

tp_span tp_http_header(const tp_http_request *request, const char *name) {
  for (uint32_t i = 0; i < request->header_count; i++)
    if (tp_span_is_any_case(request->headers[i].name, name)) return request->headers[i].value;
  return (tp_span){0};
}

bool tp_http_lists(const tp_http_request *request, const char *name, const char *word) {
  for (uint32_t i = 0; i < request->header_count; i++) {
    if (!tp_span_is_any_case(request->headers[i].name, name)) continue;
    for (tp_span rest = request->headers[i].value; rest.text;)
      if (tp_span_is_any_case(trim(split(&rest, ',')), word)) return true;
  }
  return false;
}

static bool read_header(tp_span line, tp_http_request *request, tp_problem *problem) {
  // A proxy and the daemon might each believe a different copy of these.
  static const char *const single[] = {"Host", "Origin", "Authorization", "Content-Length", "Transfer-Encoding"};
  tp_span name = split(&line, ':');
  if (!line.text || !is_word(name) || !is_printable(line))
    return tp_malformed(problem, "header %u is not \"Name: value\"", request->header_count + 1);
  if (request->header_count == TP_HTTP_MAX_HEADERS)
    return tp_oversized(problem, "the request has more than %d headers", TP_HTTP_MAX_HEADERS);
  for (size_t i = 0; i < sizeof single / sizeof *single; i++)
    if (tp_span_is_any_case(name, single[i]) && tp_http_header(request, single[i]).text)
      return tp_malformed(problem, "the header %s is given twice", single[i]);
  request->headers[request->header_count].name = name;
  request->headers[request->header_count++].value = trim(line);
  return true;
}

static bool read_framing(tp_http_request *request, tp_problem *problem) {
  tp_span length = tp_http_header(request, "Content-Length"), coding = tp_http_header(request, "Transfer-Encoding");
  request->body_size = 0;
  request->chunked = coding.text != NULL;
  if (coding.text && (length.text || !tp_span_is_any_case(coding, "chunked")))
    return tp_malformed(problem, "Transfer-Encoding must be \"chunked\", and without Content-Length");
  return !length.text || read_number(length, 10, &request->body_size) ||
         tp_malformed(problem, "Content-Length must be a number of at most %d digits", MAX_LENGTH_DIGITS);
}

static bool read_head(tp_span rest, tp_http_request *request, tp_problem *problem) {
  tp_span version = take_line(&rest);
  request->method = split(&version, ' ');
  tp_span target = split(&version, ' ');
  bool is_old = tp_span_is(version, "HTTP/1.0");
  if (!is_word(request->method) || !target.length || !is_printable(target) || target.text[0] != '/' ||
      !(is_old || tp_span_is(version, "HTTP/1.1")))
    return tp_malformed(problem, "the first line is not \"METHOD /path HTTP/1.1\"");
  request->path = split(&target, '?');
  request->header_count = 0;
  for (tp_span line = take_line(&rest); line.length; line = take_line(&rest))
    if (!read_header(line, request, problem)) return false;
  request->keep_alive = !is_old && !tp_http_lists(request, "Connection", "close");
  if (!is_old && !tp_http_header(request, "Host").text) return tp_malformed(problem, "the header Host is missing");
  return read_framing(request, problem);
}

tp_progress tp_http_read(const uint8_t *data, size_t size, size_t *searched, tp_http_request *request,
                         tp_problem *problem) {
  for (size_t at = *searched; at < size && at < TP_HTTP_MAX_HEAD; at++) {
    if (data[at] != '\n' || at < 2 || (data[at - 1] != '\n' && (data[at - 1] != '\r' || data[at - 2] != '\n')))
      continue;
    *searched = 0;
    request->head_size = at + 1;
    return read_head((tp_span){(const char *)data, at + 1}, request, problem) ? TP_COMPLETE : TP_REFUSED;
  }
  *searched = size;
  if (size < TP_HTTP_MAX_HEAD) return TP_INCOMPLETE;
  tp_problem_set(problem, true, "the request's head is larger than %d bytes", TP_HTTP_MAX_HEAD);
  return TP_REFUSED;
}

bool tp_http_unescape(tp_span span, char *text, size_t capacity) {
  size_t length = 0;
  for (size_t i = 0; i < span.length; i++) {
    uint64_t byte = (uint8_t)span.text[i];
    if (byte == '%') {
      if (span.length - i < 3 || !read_number((tp_span){span.text + i + 1, 2}, 16, &byte)) return false;
      i += 2;
    }
    if (!byte || length + 1 >= capacity) return false;
    text[length++] = (char)byte;
  }
  text[length] = 0;
  return true;
}

static bool read_chunk_line(tp_http_chunks *chunks, tp_span line, size_t room, tp_problem *problem) {
  if (chunks->in_trailer)
    return (chunks->overhead += line.length) < TP_HTTP_MAX_HEAD || tp_oversized(problem, "the trailer is too long");
  if (chunks->in_chunk) {
    chunks->in_chunk = false;
    return !line.length || tp_malformed(problem, "a chunk is longer than its stated size");
  }
  if (!read_number(trim(split(&line, ';')), 16, &chunks->left))
    return tp_malformed(problem, "a chunk does not start with its size");
  chunks->in_chunk = chunks->left > 0;
  chunks->in_trailer = !chunks->left;
  return chunks->left <= room || tp_oversized(problem, "the message is larger than the limit");
}

tp_progress tp_http_read_chunks(tp_http_chunks *chunks, const uint8_t *data, size_t size, size_t *used, tp_buffer *body,
                                size_t limit, tp_problem *problem) {
  while (*used < size) {
    tp_span rest = {(const char *)data + *used, size - *used};
    if (chunks->left) {
      size_t taken = rest.length < chunks->left ? rest.length : chunks->left;
      tp_buffer_append(body, rest.text, taken);
      chunks->left -= taken;
      *used += taken;
      continue;
    }
    tp_span line = take_line(&rest);
    if (line.length > MAX_CHUNK_LINE) {
      tp_problem_set(problem, false, "a line between chunks is longer than %d bytes", MAX_CHUNK_LINE);
      return TP_REFUSED;
    }
    if (!rest.text) break;
    *used = size - rest.length;
    if (chunks->in_trailer && !line.length) return TP_COMPLETE;
    if (!read_chunk_line(chunks, line, limit - body->size, problem)) return TP_REFUSED;
  }
  return TP_INCOMPLETE;
}
