// JSON text to and from values. Bytes stand in JSON as {"base64": "..."}.
#pragma once

#include "protocol/buffer.h"
#include "protocol/value.h"

// As tp_parse_msgpack. Whole numbers become integers. The text needs no terminator, and may start with a byte order
// mark. A syntax error names its line and column. Safe on any thread.
tp_value *tp_parse_json(const void *text, size_t size, const tp_parse_limits *limits, tp_problem *problem);

// Appends a JSON-RPC request or batch as MessagePack, which has not had the parser's checks of keys, strings and
// numbers. An `id` that is too large for an integer becomes an extension that holds its digits.
bool tp_json_request_to_msgpack(tp_buffer *out, const void *text, size_t size, const tp_parse_limits *limits,
                                tp_problem *problem);

// Appends compact JSON, in which every real reads back equal.
void tp_json_write(tp_buffer *out, const tp_value *value);

// The same, indented for people, with lists of plain values kept on one line.
void tp_json_write_pretty(tp_buffer *out, const tp_value *value);

void tp_json_write_string(tp_buffer *out, const char *string, size_t length);
void tp_json_write_real(tp_buffer *out, double real);
