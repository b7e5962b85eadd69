#include "clients/c/address.h"

#include "clients/c/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool split_authority(tp_address *address) {
  bool bracketed = address->authority[0] == '[';
  const char *host = address->authority + bracketed;
  size_t length = strcspn(host, bracketed ? "]" : ":");
  if (length == 0 || (bracketed && !host[length])) return false;
  memcpy(address->host, host, length);
  const char *rest = host + length + bracketed;
  if (*rest && *rest != ':') return false;
  const char *port = *rest ? rest + 1 : address->secure ? "443" : address->websocket ? "80" : "7420";
  size_t digits = strspn(port, "0123456789");
  if (digits == 0 || digits >= sizeof address->port || port[digits] || strtol(port, NULL, 10) > 65535) return false;
  memcpy(address->port, port, digits);
  return true;
}

bool tp_address_parse(const char *text, tp_address *address, topple_error *error) {
  bool secure = strncmp(text, "wss://", 6) == 0, websocket = secure || strncmp(text, "ws://", 5) == 0;
  const char *authority = text + (websocket ? 5 + secure : 0);
  size_t length = strcspn(authority, "/");
  const char *path = authority + length;
  *address = (tp_address){.websocket = websocket, .secure = secure, .path = path[0] && path[1] ? path : "/ws"};
  if (length < sizeof address->authority && (websocket || !*path) && !strpbrk(text, " \r\n")) {
    memcpy(address->authority, authority, length);
    if (split_authority(address)) return true;
  }
  return tp_client_fail(error, "invalid_argument", "\"%s\" is not HOST:PORT, ws://... or wss://...", text);
}
