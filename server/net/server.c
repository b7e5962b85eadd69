#include "server/net/server.h"

#include "server/net/crowding.h"
#include "server/net/deadline.h"
#include "server/net/invited.h"
#include "solver/core/prefetch.h"

#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

enum { BACKLOG = 4096, RETRY_MILLISECONDS = 100 };

// A frame for a crowd is written a turn at a time, so that the others are heard in between.
static void tend_some(tp_server *server) {
  uint64_t end = server->first_due && server->first_due->next_due ? uv_hrtime() + TP_TURN_NANOSECONDS : 0;
  for (int i = 0; server->first_due && (!i || uv_hrtime() < end); i++) {
    tp_connection *connection = server->first_due;
    server->first_due = connection->next_due;
    if (server->first_due) tp_prefetch(server->first_due, sizeof *connection);
    connection->is_due = false;
    tp_connection_tend(connection);
    tp_connection_release(connection);
  }
}

bool tp_server_is_overdue(tp_server *server) {
  uint64_t now = uv_hrtime();
  if (!server->turn_end) server->turn_end = now + TP_TURN_NANOSECONDS;
  return now > server->turn_end;
}

static void resume_deferred(tp_server *server) {
  server->turn_end = 0;
  while (server->first_deferred && !tp_server_is_overdue(server)) {
    tp_connection *connection = server->first_deferred;
    server->first_deferred = connection->next_deferred;
    connection->is_deferred = false;
    connection->has_right_of_way = true;
    tp_connection_tend(connection);
    connection->has_right_of_way = false;
    tp_connection_release(connection);
  }
}

static bool has_backlog(const tp_server *server) { return server->first_due || server->first_deferred; }

static void catch_up(uv_idle_t *flusher) {
  tp_server *server = flusher->data;
  tend_some(server);
  resume_deferred(server);
  if (!has_backlog(server)) uv_idle_stop(flusher);
}

void tp_server_defer(tp_server *server, tp_connection *connection) {
  if (connection->is_deferred) return;
  connection->is_deferred = true;
  connection->references++;
  connection->next_deferred = NULL;
  *(server->first_deferred ? &server->last_deferred->next_deferred : &server->first_deferred) = connection;
  server->last_deferred = connection;
  uv_idle_start(&server->flusher, catch_up);
}

void tp_server_schedule(tp_server *server, tp_connection *connection) {
  if (connection->is_due) return;
  connection->is_due = true;
  connection->references++;
  connection->next_due = NULL;
  *(server->first_due ? &server->last_due->next_due : &server->first_due) = connection;
  server->last_due = connection;
  uv_idle_start(&server->flusher, catch_up);
}

static void deliver_messages(tp_server *server) {
  bool has_endings = atomic_exchange(&server->host->has_endings, false);
  tp_messages messages = tp_host_collect(server->host);
  for (tp_message *message; (message = tp_messages_pop(&messages));) {
    if (message->kind == TP_MESSAGE_REPLY) server->unanswered_bytes -= ((tp_request *)message)->bytes;
    tp_connection_deliver(message);
  }
  if (has_endings) tp_invited_end_withdrawn(server);
  if (server->host->is_crowded) tp_crowding_watch(server);
  tend_some(server);
  if (!has_backlog(server)) uv_idle_stop(&server->flusher);
}

static void answer_doorbell(uv_poll_t *doorbell, int status, int events) {
  (void)status, (void)events;
  eventfd_read(((tp_server *)doorbell->data)->bell, &(eventfd_t){0});
}

// Before each wait for the sockets.
static void begin_round(uv_prepare_t *round) {
  tp_server *server = round->data;
  tp_host *host = server->host;
  if (host->has_news && atomic_exchange(&host->has_news, false)) deliver_messages(server);
  server->turn_end = 0;
  host->is_awake = false;
  if (host->has_news) tp_host_ring(host);
}

static void try_to_accept(uv_timer_t *retry) {
  if (!tp_connection_accept(retry->data)) uv_timer_start(retry, try_to_accept, RETRY_MILLISECONDS, 0);
}

static void accept_connection(uv_stream_t *listener, int status) {
  if (status == 0)
    try_to_accept(&((tp_server *)listener->data)->retry);
  else
    tp_log(TP_LOG_WARNING, "cannot accept a connection: %s", uv_strerror(status));
}

static bool resolve(tp_server *server, struct sockaddr_storage *address, tp_error *error) {
  const char *text = server->options->listen, *colon = strrchr(text, ':');
  char host[256], *end = NULL;
  long port = colon ? strtol(colon + 1, &end, 10) : -1;
  if (port < 0 || port > UINT16_MAX || *end || end == colon + 1 || colon == text)
    return tp_invalid(error, "--listen: expected HOST:PORT with a port from 0 to 65535, not \"%s\"", text);
  int brackets = text[0] == '[' && colon[-1] == ']';
  (void)snprintf(host, sizeof host, "%.*s", (int)(colon - text) - 2 * brackets, text + brackets);
  uv_getaddrinfo_t lookup;
  int status =
      uv_getaddrinfo(&server->loop, &lookup, NULL, host, colon + 1, &(struct addrinfo){.ai_socktype = SOCK_STREAM});
  if (status) return tp_invalid(error, "--listen: cannot resolve \"%s\": %s", host, uv_strerror(status));
  memcpy(address, lookup.addrinfo->ai_addr, lookup.addrinfo->ai_addrlen);
  uv_freeaddrinfo(lookup.addrinfo);
  return true;
}

static bool start_listening(tp_server *server, tp_error *error) {
  struct sockaddr_storage address;
  if (!resolve(server, &address, error)) return false;
  if (!tp_is_loopback((struct sockaddr *)&address) && !tp_access_needs_token(&server->access))
    return tp_invalid(error, "refusing to listen on %s, which is not loopback, without a token; give --token-file",
                      server->options->listen);
  int status = uv_tcp_bind(&server->listener, (struct sockaddr *)&address, 0);
  if (!status) status = uv_listen((uv_stream_t *)&server->listener, BACKLOG, accept_connection);
  return !status || tp_invalid(error, "cannot listen on %s: %s", server->options->listen, uv_strerror(status));
}

// Without a free descriptor libuv drops clients unseen, so connections stop short of the limit.
static void share_out_files(tp_server *server) {
  enum { OWN_FILES = 32, MAX_SURPLUS = 64 };
  rlim_t wanted = (rlim_t)server->options->max_connections + MAX_SURPLUS + OWN_FILES;
  struct rlimit files = {wanted, wanted};
  if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < wanted) {
    struct rlimit raised = {wanted < files.rlim_max ? wanted : files.rlim_max, files.rlim_max};
    if (setrlimit(RLIMIT_NOFILE, &raised) == 0) files = raised;
  }
  server->max_connections = server->options->max_connections;
  server->max_surplus = MAX_SURPLUS;
  if (files.rlim_cur >= wanted) return;
  uint32_t sockets = files.rlim_cur > OWN_FILES + 2 ? (uint32_t)files.rlim_cur - OWN_FILES : 2;
  server->max_surplus = sockets / 2 < MAX_SURPLUS ? sockets / 2 : MAX_SURPLUS;
  if (sockets - server->max_surplus >= server->max_connections) return;
  server->max_connections = sockets - server->max_surplus;
  tp_log(TP_LOG_WARNING,
         "the limit on open files allows %u connections, fewer than --max-connections; raise `ulimit -n`",
         server->max_connections);
}

static void stop_serving(uv_signal_t *signal, int number) {
  tp_log(TP_LOG_INFO, "stopping on a signal: %s", strsignal(number));
  uv_stop(signal->loop);
}

static void give_room(uv_handle_t *input, size_t suggested, uv_buf_t *room) {
  (void)suggested;
  *room = uv_buf_init(((tp_server *)input->data)->read_room, TP_READ_SIZE);
}

static void stop_at_end(uv_stream_t *input, ssize_t size, const uv_buf_t *room) {
  (void)room;
  if (size >= 0) return;
  tp_log(TP_LOG_INFO, "stopping at the end of standard input");
  uv_read_stop(input);
  uv_stop(input->loop);
}

static bool watch_input(tp_server *server, tp_error *error) {
  server->input.data = server;
  return (uv_guess_handle(STDIN_FILENO) == UV_NAMED_PIPE && !uv_pipe_init(&server->loop, &server->input, 0) &&
          !uv_pipe_open(&server->input, STDIN_FILENO) &&
          !uv_read_start((uv_stream_t *)&server->input, give_room, stop_at_end)) ||
         tp_invalid(error, "TOPPLE_STOP_ON_EOF is set, but standard input is not a pipe");
}

bool tp_server_catch_signals(tp_server *server, tp_error *error) {
  static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
  // Under nohup the daemon is to outlive its terminal.
  struct sigaction hangup;
  bool ignores_hangup = sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN;
  for (size_t i = 0; i < TP_COUNT(numbers) - ignores_hangup; i++)
    if (uv_signal_init(&server->loop, &server->signals[i]) ||
        uv_signal_start(&server->signals[i], stop_serving, numbers[i]))
      return tp_fail(error, TP_ERROR_INTERNAL, "cannot catch signals");
  return !getenv("TOPPLE_STOP_ON_EOF") || watch_input(server, error);
}

static bool open_handles(tp_server *server) {
  server->listener.data = server->doorbell.data = server->flusher.data = server->retry.data = server->patrol.data =
      server->round.data = server->crowding.data = server;
  return !uv_tcp_init(&server->loop, &server->listener) && !uv_idle_init(&server->loop, &server->flusher) &&
         !uv_timer_init(&server->loop, &server->retry) && !uv_timer_init(&server->loop, &server->patrol) &&
         !uv_timer_init(&server->loop, &server->crowding) && !uv_prepare_init(&server->loop, &server->round) &&
         !uv_prepare_start(&server->round, begin_round) && server->bell >= 0 &&
         !uv_poll_init(&server->loop, &server->doorbell, server->bell) &&
         !uv_poll_start(&server->doorbell, UV_READABLE, answer_doorbell);
}

tp_server *tp_server_create(const tp_options *options, const tp_asset *assets, size_t asset_count, tp_error *error) {
  tp_server *server = calloc(1, sizeof *server);
  if (!server || uv_loop_init(&server->loop)) {
    free(server);
    tp_error_set(error, TP_ERROR_TOO_LARGE, "cannot start the event loop");
    return NULL;
  }
  server->options = options;
  server->assets = assets;
  server->asset_count = asset_count;
  // A closed socket, and a file that may not grow, are errors for the write alone.
  (void)signal(SIGPIPE, SIG_IGN);
  (void)signal(SIGXFSZ, SIG_IGN);
  share_out_files(server);
  server->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (open_handles(server)) server->host = tp_host_create(&options->host, server->bell);
  if (!server->host) tp_error_set(error, TP_ERROR_TOO_LARGE, "cannot start %u threads", options->host.threads);
  if (server->host && tp_access_load(&server->access, options, error) && start_listening(server, error)) return server;
  tp_server_destroy(server);
  return NULL;
}

void tp_server_address(const tp_server *server, char text[TP_ADDRESS_SIZE]) {
  struct sockaddr_storage address;
  int size = sizeof address;
  char host[INET6_ADDRSTRLEN] = "";
  uv_tcp_getsockname(&server->listener, (struct sockaddr *)&address, &size);
  uv_ip_name((struct sockaddr *)&address, host, sizeof host);
  if (address.ss_family == AF_INET6)
    (void)snprintf(text, TP_ADDRESS_SIZE, "[%s]:%u", host, ntohs(((struct sockaddr_in6 *)&address)->sin6_port));
  else
    (void)snprintf(text, TP_ADDRESS_SIZE, "%s:%u", host, ntohs(((struct sockaddr_in *)&address)->sin_port));
}

bool tp_server_run(tp_server *server, tp_error *error) {
  tp_host_start(server->host);
  tp_deadline_start_patrol(server);
  uv_run(&server->loop, UV_RUN_DEFAULT);
  tp_host_stop(server->host);
  return tp_host_keep_all(server->host, error);
}

static void close_handle(uv_handle_t *handle, void *context) {
  (void)context;
  if (!uv_is_closing(handle)) uv_close(handle, NULL);
}

void tp_server_destroy(tp_server *server) {
  if (server->host) {
    tp_host_stop(server->host);
    deliver_messages(server);
    while (server->first_due) tend_some(server);
    while (server->connections) tp_connection_abandon(server->connections);
    while (has_backlog(server)) catch_up(&server->flusher);
  }
  uv_walk(&server->loop, close_handle, NULL);
  while (uv_run(&server->loop, UV_RUN_DEFAULT)) continue;
  if (server->host) tp_host_destroy(server->host);
  uv_loop_close(&server->loop);
  if (server->bell >= 0) close(server->bell);
  free(server);
}

const tp_asset *tp_server_asset(const tp_server *server, tp_span path) {
  for (size_t i = 0; i < server->asset_count; i++)
    if (tp_span_is(path, server->assets[i].path)) return &server->assets[i];
  return NULL;
}
