// Calls through the C client, in turns with a bare TCP echo of messages of about their size.
#include "bench/load/load.h"
#include "clients/c/topple.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { ROUNDS = 9, SAMPLES = 300, IN_FLIGHT = 100, MESSAGE_SIZE = 64 };

typedef struct trial {
  int echo;
  topple_client *client;
  const char *method; // NULL for the echo
  const topple_arguments *arguments;
  int depth;
  double seconds[ROUNDS * SAMPLES];
} trial;

static void *serve_echo(void *listener) {
  char room[IN_FLIGHT * MESSAGE_SIZE];
  int link = accept(*(int *)listener, NULL, NULL);
  setsockopt(link, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  for (ssize_t size; (size = read(link, room, sizeof room)) > 0 && write(link, room, (size_t)size) == size;) continue;
  close(link);
  return NULL;
}

static int start_echo(int *listener, pthread_t *thread) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  *listener = socket(AF_INET, SOCK_STREAM, 0);
  tp_load_require(bind(*listener, (struct sockaddr *)&address, sizeof address) == 0 && listen(*listener, 1) == 0 &&
                      getsockname(*listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0 &&
                      pthread_create(thread, NULL, serve_echo, listener) == 0,
                  "cannot start the echo");
  return tp_load_connect(ntohs(address.sin_port));
}

static void exchange(const trial *work) {
  if (!work->method) {
    static char room[IN_FLIGHT * MESSAGE_SIZE];
    ssize_t size = (ssize_t)work->depth * MESSAGE_SIZE;
    tp_load_require(write(work->echo, room, (size_t)size) == size &&
                        recv(work->echo, room, (size_t)size, MSG_WAITALL) == size,
                    "the echo failed");
    return;
  }
  topple_error error;
  uint32_t calls[IN_FLIGHT];
  for (int i = 0; i < work->depth; i++) calls[i] = topple_send(work->client, work->method, work->arguments, &error);
  for (int i = 0; i < work->depth; i++) {
    topple_value *result = topple_receive(work->client, calls[i], &error);
    tp_load_require(result != NULL, error.message);
    topple_value_free(result);
  }
}

static int compare(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(trial *work) {
  qsort(work->seconds, (size_t)ROUNDS * SAMPLES, sizeof(double), compare);
  return work->seconds[ROUNDS * SAMPLES / 2];
}

void tp_load_calls(uint16_t port) {
  char address[32];
  topple_error error;
  (void)snprintf(address, sizeof address, "127.0.0.1:%u", port);
  topple_client *client = topple_connect(address, NULL, &error);
  tp_load_require(client != NULL, error.message);
  topple_arguments *step = topple_arguments_new("load"), *push = topple_arguments_new("load");
  topple_put_json(step, "state", "{\"encoding\": \"packed\"}");
  topple_put_text(push, "object", "spheres");
  topple_put_reals(push, "impulse", (double[]){0, -1e-6, 0}, 3);
  pthread_t thread;
  int listener = -1, echo = start_echo(&listener, &thread);
  trial trials[] = {{.echo = echo, .depth = 1},
                    {.client = client, .method = "scene.step", .arguments = step, .depth = 1},
                    {.echo = echo, .depth = IN_FLIGHT},
                    {.client = client, .method = "object.push", .arguments = push, .depth = IN_FLIGHT}};
  for (int round = 0; round < ROUNDS; round++) {
    for (trial *work = trials; work < trials + sizeof trials / sizeof *trials; work++) {
      for (int i = 0; i < SAMPLES; i++) {
        double start = tp_load_now();
        exchange(work);
        work->seconds[round * SAMPLES + i] = tp_load_now() - start;
      }
    }
  }
  printf("{\"echo_seconds\": %g, \"step_seconds\": %g, \"echo_rate\": %g, \"push_rate\": %g}\n", median(&trials[0]),
         median(&trials[1]), IN_FLIGHT / median(&trials[2]), IN_FLIGHT / median(&trials[3]));
  close(echo);
  pthread_join(thread, NULL);
  close(listener);
  topple_arguments_free(step);
  topple_arguments_free(push);
  topple_disconnect(client);
}
