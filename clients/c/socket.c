#include "clients/c/socket.h"

#include "clients/c/error.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { READ_SIZE = 1 << 16, RECORD_SIZE = 1 << 14 };

double tp_client_now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

// The time limit runs on through signals. False, with `errno` set, if it is up.
static bool wait_for(int descriptor, short event, double timeout) {
  double end = timeout > 0 ? tp_client_now() + timeout : INFINITY;
  for (double left; (left = end - tp_client_now()) > 0;) {
    int ready = poll(&(struct pollfd){descriptor, event, 0}, 1, (int)fmin(ceil(1000 * left), INT_MAX));
    if (ready > 0 || (ready < 0 && errno != EINTR)) return ready > 0;
  }
  errno = ETIMEDOUT;
  return false;
}

static bool send_raw(tp_socket *connection, const char *data, size_t size, topple_error *error) {
  while (size) {
    ssize_t sent = send(connection->descriptor, data, size, MSG_NOSIGNAL);
    if (sent < 0 && errno == EAGAIN && wait_for(connection->descriptor, POLLOUT, connection->timeout)) continue;
    if (sent < 0) {
      int cause = errno;
      // Part of a message may have gone, so nothing can follow it.
      shutdown(connection->descriptor, SHUT_WR);
      return tp_client_fail(error, "connection", "cannot send to the daemon: %s", strerror(cause));
    }
    data += sent;
    size -= sent;
  }
  return true;
}

// The number of bytes, which is 0 on a failure.
static size_t receive_raw(tp_socket *connection, void *data, size_t capacity, topple_error *error) {
  ssize_t size;
  do size = recv(connection->descriptor, data, capacity, 0);
  while (size < 0 && errno == EAGAIN && wait_for(connection->descriptor, POLLIN, connection->timeout));
  if (size > 0) return size;
  if (size == 0)
    tp_client_error(error, "connection", "the daemon closed the connection");
  else if (errno == ETIMEDOUT)
    tp_client_error(error, "timeout", "timed out waiting for the daemon");
  else
    tp_client_error(error, "connection", "lost the daemon: %s", strerror(errno));
  return 0;
}

// TLS works on memory, and the bytes pass through our own calls, since OpenSSL's writes would raise SIGPIPE.
static bool flush_records(tp_socket *connection, topple_error *error) {
  char data[RECORD_SIZE];
  for (int size; (size = BIO_read(SSL_get_wbio(connection->tls), data, sizeof data)) > 0;)
    if (!send_raw(connection, data, size, error)) return false;
  return true;
}

static bool tls_failure(const SSL *tls, topple_error *error) {
  long verdict = tls ? SSL_get_verify_result(tls) : X509_V_OK;
  const char *reason =
      verdict != X509_V_OK ? X509_verify_cert_error_string(verdict) : ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  return tp_client_fail(error, "connection", "TLS: %s", reason ? reason : "the connection was closed");
}

// Gives TLS the bytes that it was short of, when an operation has returned `result`. The thread's queue of errors must
// have been cleared before the operation, or one that the program has left there would be taken for its own.
static bool feed_records(tp_socket *connection, int result, topple_error *error) {
  if (SSL_get_error(connection->tls, result) != SSL_ERROR_WANT_READ) return tls_failure(connection->tls, error);
  char data[RECORD_SIZE];
  size_t size = flush_records(connection, error) ? receive_raw(connection, data, sizeof data, error) : 0;
  return size && (BIO_write(SSL_get_rbio(connection->tls), data, (int)size) > 0 || tp_client_out_of_memory(error));
}

static bool start_tls(tp_socket *connection, const char *host, const char *ca_file, topple_error *error) {
  SSL_CTX *context = SSL_CTX_new(TLS_client_method());
  bool trusting = context && (ca_file ? SSL_CTX_load_verify_locations(context, ca_file, NULL)
                                      : SSL_CTX_set_default_verify_paths(context));
  SSL *tls = connection->tls = trusting ? SSL_new(context) : NULL;
  SSL_CTX_free(context);
  if (!trusting && ca_file) {
    ERR_clear_error();
    return tp_client_fail(error, "file", "cannot read certificates from %s", ca_file);
  }
  if (!tls) return tls_failure(NULL, error);
  SSL_set_bio(tls, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  SSL_set_verify(tls, SSL_VERIFY_PEER, NULL);
  bool named = X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls), host) ||
               (SSL_set1_host(tls, host) && SSL_set_tlsext_host_name(tls, host));
  if (!named || !SSL_get_rbio(tls) || !SSL_get_wbio(tls)) return tls_failure(NULL, error);
  for (int result; ERR_clear_error(), (result = SSL_connect(tls)) != 1;)
    if (!feed_records(connection, result, error)) return false;
  return flush_records(connection, error);
}

// A descriptor, or else minus the error's number.
static int connect_to(const struct addrinfo *target, double timeout) {
  int descriptor = socket(target->ai_family, target->ai_socktype | SOCK_CLOEXEC | SOCK_NONBLOCK, target->ai_protocol);
  if (descriptor < 0) return -errno;
  setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  int cause = connect(descriptor, target->ai_addr, target->ai_addrlen) == 0 ? 0 : errno;
  if (cause == EINPROGRESS && (!wait_for(descriptor, POLLOUT, timeout) ||
                               getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause}) != 0))
    cause = errno;
  if (!cause) return descriptor;
  close(descriptor);
  return -cause;
}

bool tp_socket_open(tp_socket *connection, const tp_address *address, double timeout, const char *ca_file,
                    topple_error *error) {
  *connection = (tp_socket){.descriptor = -1, .timeout = timeout};
  struct addrinfo *targets;
  int status = getaddrinfo(address->host, address->port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &targets);
  if (status) return tp_client_fail(error, "connection", "cannot find %s: %s", address->host, gai_strerror(status));
  for (const struct addrinfo *target = targets; target && connection->descriptor < 0; target = target->ai_next)
    connection->descriptor = connect_to(target, timeout);
  freeaddrinfo(targets);
  if (connection->descriptor < 0)
    return tp_client_fail(error, "connection", "cannot connect to %s: %s", address->authority,
                          strerror(-connection->descriptor));
  return !address->secure || start_tls(connection, address->host, ca_file, error);
}

void tp_socket_close(tp_socket *connection) {
  SSL_free(connection->tls);
  if (connection->descriptor >= 0) close(connection->descriptor);
}

bool tp_socket_send(tp_socket *connection, const void *data, size_t size, topple_error *error) {
  if (!connection->tls) return send_raw(connection, data, size, error);
  size_t written;
  ERR_clear_error();
  if (!SSL_write_ex(connection->tls, data, size, &written)) return tls_failure(connection->tls, error);
  return flush_records(connection, error);
}

bool tp_socket_receive(tp_socket *connection, tp_buffer *into, topple_error *error) {
  if (!tp_buffer_reserve(into, READ_SIZE)) return tp_client_out_of_memory(error);
  uint8_t *room = into->data + into->size;
  size_t size = 0;
  if (!connection->tls)
    size = receive_raw(connection, room, into->capacity - into->size - 1, error);
  else
    while (ERR_clear_error(), !SSL_read_ex(connection->tls, room, READ_SIZE, &size))
      if (!feed_records(connection, 0, error)) return false;
  into->size += size;
  return size > 0;
}
