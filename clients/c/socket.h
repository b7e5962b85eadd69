// A TCP connection with a time limit on each wait, and TLS if its address asks for it.
#pragma once

#include "clients/c/address.h"
#include "protocol/buffer.h"

// Monotonic time, in seconds.
double tp_client_now(void);

typedef struct tp_socket {
  int descriptor;
  double timeout;
  struct ssl_st *tls;
} tp_socket;

// Close it even if this fails. A `timeout` of 0 is no limit.
bool tp_socket_open(tp_socket *connection, const tp_address *address, double timeout, const char *ca_file,
                    topple_error *error);
void tp_socket_close(tp_socket *connection);

bool tp_socket_send(tp_socket *connection, const void *data, size_t size, topple_error *error);

// Appends at least one byte.
bool tp_socket_receive(tp_socket *connection, tp_buffer *into, topple_error *error);
