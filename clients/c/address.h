// Splits a daemon's address: HOST:PORT, or a ws:// or wss:// URL.
#pragma once

#include "clients/c/topple.h"

typedef struct tp_address {
  bool websocket, secure;
  char authority[272]; // the host and port as written
  char host[272], port[6];
  const char *path; // part of the text, or "/ws"
} tp_address;

bool tp_address_parse(const char *text, tp_address *address, topple_error *error);
