// Turns a whole message into requests. It touches no connection, so a large one is decoded by a worker.
#pragma once

#include "server/host/request.h"

// Start it zeroed.
typedef struct tp_decoded {
  tp_messages requests; // those that are at fault are answered already
  bool is_batch;        // of JSON-RPC, whose replies go back as one list
  bool failed;          // memory ran out, and requests are missing
} tp_decoded;

typedef enum tp_format {
  TP_FORMAT_SCANNED, // MessagePack that tp_scan_advance has found complete
  TP_FORMAT_MSGPACK,
  TP_FORMAT_JSON,
} tp_format;

void tp_decode(tp_peer *peer, tp_format format, const uint8_t *data, size_t size, size_t limit, tp_decoded *decoded);

// Answers a message that could not be read, naming the flag if it is past a limit.
void tp_request_reject(tp_request *request, const tp_problem *problem, size_t limit);

// What a connection may send before it has presented a token.
enum { TP_GREETING_SIZE = 4096 };
