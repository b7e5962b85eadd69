#include "bench/load/load.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MAX_SUBSCRIBERS = 4000, MAX_SECONDS = 600 };

void tp_load_require(bool holds, const char *problem) {
  if (holds) return;
  (void)fprintf(stderr, "topple-load: %s\n", problem);
  exit(1);
}

double tp_load_now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int tp_load_connect(uint16_t port) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  int link = socket(AF_INET, SOCK_STREAM, 0);
  tp_load_require(link >= 0, "cannot open a socket; raise `ulimit -n`");
  tp_load_require(connect(link, (struct sockaddr *)&address, sizeof address) == 0, "nothing listens on that port");
  setsockopt(link, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  return link;
}

static int read_count(const char *text, long most) {
  char *end = NULL;
  long count = strtol(text, &end, 10);
  tp_load_require(!*end && count > 0 && count <= most, "a number is out of range");
  return (int)count;
}

int main(int count, char **words) {
  bool calls = count == 3 && strcmp(words[1], "calls") == 0, crowd = count == 5 && strcmp(words[1], "crowd") == 0;
  tp_load_require(calls || crowd, "usage: topple-load calls PORT | crowd PORT SUBSCRIBERS SECONDS");
  uint16_t port = (uint16_t)read_count(words[2], UINT16_MAX);
  if (calls) tp_load_calls(port);
  if (crowd) tp_load_crowd(port, read_count(words[3], MAX_SUBSCRIBERS), read_count(words[4], MAX_SECONDS));
  return 0;
}
