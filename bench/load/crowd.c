// A crowd of subscribers on one thread, which decodes the frames of a few and counts those of the rest.
#include "bench/load/load.h"
#include "protocol/delta/delta.h"
#include "protocol/parse.h"
#include "protocol/rpc.h"
#include "protocol/scan.h"
#include "protocol/writer.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

enum { RATE = 20, DECODERS = 10, READ_SIZE = 16 << 10, LIMIT = 64 << 20, EVENTS = 256, WAIT_MILLISECONDS = 50 };

typedef struct subscriber {
  int link;
  bool decodes;
  tp_buffer input;
  tp_delta delta;
  uint64_t frames;
} subscriber;

static void subscribe(subscriber *one, uint16_t port, int watcher) {
  tp_buffer call = {0};
  tp_rpc_begin_notification(&call, "stream.open");
  tp_write_map(&call, 3);
  tp_write_text_member(&call, "scene", "load");
  tp_write_text_member(&call, "encoding", "delta");
  tp_write_integer_member(&call, "rate", RATE);
  one->link = tp_load_connect(port);
  tp_load_require(write(one->link, call.data, call.size) == (ssize_t)call.size &&
                      epoll_ctl(watcher, EPOLL_CTL_ADD, one->link, &(struct epoll_event){EPOLLIN, {.ptr = one}}) == 0,
                  "cannot subscribe");
  tp_buffer_free(&call);
}

static void decode(subscriber *one, size_t size) {
  tp_problem problem;
  tp_value *message = tp_parse_msgpack(one->input.data, size, NULL, &problem);
  const tp_value *frame = tp_value_at(tp_value_at(message, 2), 0);
  const tp_value *key = tp_value_get(frame, "key"), *data = tp_value_get(frame, "data");
  tp_load_require(key && data && tp_delta_decode(&one->delta, key->boolean, data->bytes, data->count, LIMIT, &problem),
                  "a message is not a frame that decodes");
  free(message);
}

static void receive(subscriber *one) {
  tp_load_require(tp_buffer_reserve(&one->input, READ_SIZE), "out of memory");
  ssize_t size = read(one->link, one->input.data + one->input.size, READ_SIZE);
  tp_load_require(size > 0, "the daemon closed a connection");
  one->input.size += (size_t)size;
  tp_parse_limits limits = tp_message_limits(LIMIT);
  tp_problem problem;
  tp_scan scan;
  for (tp_scan_reset(&scan); tp_scan_advance(&scan, one->input.data, one->input.size, &limits, &problem) == TP_COMPLETE;
       tp_scan_reset(&scan)) {
    if (one->decodes) decode(one, scan.size);
    tp_buffer_consume(&one->input, scan.size);
    one->frames++;
  }
}

static void listen_for(int watcher, double seconds) {
  struct epoll_event events[EVENTS];
  for (double end = tp_load_now() + seconds; tp_load_now() < end;)
    for (int i = epoll_wait(watcher, events, EVENTS, WAIT_MILLISECONDS); i > 0; i--) receive(events[i - 1].data.ptr);
}

void tp_load_crowd(uint16_t port, int count, double seconds) {
  struct rlimit files;
  if (getrlimit(RLIMIT_NOFILE, &files) == 0) setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
  subscriber *crowd = calloc((size_t)count, sizeof *crowd);
  int watcher = epoll_create1(0);
  tp_load_require(crowd && watcher >= 0, "out of memory");
  for (int i = 0; i < count; i++) {
    crowd[i].decodes = i < DECODERS;
    subscribe(&crowd[i], port, watcher);
  }
  listen_for(watcher, 1);
  for (int i = 0; i < count; i++) crowd[i].frames = 0;
  double start = tp_load_now();
  listen_for(watcher, seconds);
  double due = (tp_load_now() - start) * RATE * count;
  uint64_t frames = 0;
  for (int i = 0; i < count; i++) {
    frames += crowd[i].frames;
    close(crowd[i].link);
    tp_buffer_free(&crowd[i].input);
    tp_delta_free(&crowd[i].delta);
  }
  printf("{\"frames\": %llu, \"frames_due\": %.0f}\n", (unsigned long long)frames, due);
  close(watcher);
  free(crowd);
}
