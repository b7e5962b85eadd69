// The host: all scenes by name, the threads that run them, and the way in and out for calls. Its functions are the
// socket thread's, unless they say otherwise.
#pragma once

#include "server/host/commit_thread.h"
#include "server/host/request.h"
#include "server/playback/playback.h"
#include "solver/core/array.h"

#include <uv.h>

enum { TP_MAX_NAME = 255 };

typedef struct tp_host_options {
  const char *data; // the folder of the store; NULL for none
  uint32_t threads;
  uint32_t max_scenes;
  size_t max_memory;
  tp_playback_options playback;
} tp_host_options;

// Totals since the start, and what is there now.
typedef struct tp_figures {
  _Atomic uint64_t steps, late_steps, frames_sent, frames_skipped, streams;
  _Atomic size_t spare_bytes; // of history, that thinning could give back
  _Atomic size_t held_bytes;  // by connections, in unfinished messages and unread replies
  // These belong to the socket thread.
  uint64_t connections, connections_refused, calls, calls_failed, bytes_sent, bytes_received;
  double started;
} tp_figures;

typedef struct tp_host {
  tp_host_options options;
  tp_figures figures;
  uint64_t instance; // random, to tell this process from any other
  tp_pool *pool;
  tp_commit_thread *commit_thread;                  // NULL without a store
  TP_ARRAY(struct tp_hosted_scene *) hosted_scenes; // by space and name; some may hold no scene yet, or none any more
  struct tp_hosted_scene *addressed; // a list of those with calls that tp_host_flush has yet to hand over

  int doorbell;                   // an eventfd, rung when the outbox has something; -1 once the host has stopped
  atomic_bool has_news, is_awake; // the socket thread has something to collect; it will look before it next waits
  uv_mutex_t lock;                // for what follows
  tp_messages outbox;
  bool has_vacancies;               // a hosted scene has been left without a scene
  bool needs_room;                  // a hosted scene asks the others to thin their histories
  tp_invitation *invitations[1024]; // lists, by digest
  atomic_bool has_endings;          // some of them have been withdrawn; it needs no lock
  atomic_bool is_crowded;           // the socket thread is to watch what connections hold; likewise
} tp_host;

// NULL if memory or threads run out.
tp_host *tp_host_create(const tp_host_options *options, int doorbell);

// Before any call is submitted: opens the store, if there is to be one, and gives each of its scenes a place. They are
// rebuilt in their own turns.
bool tp_host_recover(tp_host *host, tp_error *error);

// Waits for the turns under way. After this the doorbell is not rung.
void tp_host_stop(tp_host *host);

// After stopping: stores every scene exactly as it stands.
bool tp_host_keep_all(tp_host *host, tp_error *error);

// Cancels all work, and frees all scenes and calls.
void tp_host_destroy(tp_host *host);

// Runs the request here if it needs no scene; otherwise takes it, to come back through tp_host_collect. Returns whether
// it is answered already. `scene` is the name to use if the request gives none, or NULL.
bool tp_host_submit(tp_host *host, tp_request *request, const char *scene);

// Wakes the scenes that calls were submitted to. Pipelined calls cost one wake-up if it follows the last of them.
void tp_host_flush(tp_host *host);

// Takes all replies and notifications, in order.
tp_messages tp_host_collect(tp_host *host);

// Has the scenes that a peer has called look at it again, because it has gone or has room for frames.
void tp_host_notice_peer(tp_host *host, const tp_peer *peer);

// From any thread: has the socket thread call tp_host_collect.
void tp_host_ring(tp_host *host);

// From any thread: hands messages to the socket thread.
void tp_host_post(tp_host *host, tp_messages *messages, bool vacant);

// From any thread: what a save may unpack to, and an upload hold. These are outside the budget.
static inline size_t tp_host_most_saved(const tp_host *host) { return host->options.playback.max_save; }

// From any thread: has all scenes thin their histories soon.
void tp_host_ask_for_room(tp_host *host);

// From any thread: sets `is_crowded`.
void tp_host_report_crowding(tp_host *host);

uint32_t tp_host_scene_count(const tp_host *host);
const struct tp_hosted_scene *tp_host_find(const tp_host *host, const char *name); // NULL if there is none

// Before any call is submitted: takes a scene under a new name, paused if its speed is 0. It is destroyed on an error.
bool tp_host_adopt(tp_host *host, const char *name, tp_playback *playback, tp_account *account, double speed,
                   tp_error *error);

// Lets the scenes that have been recovered and adopted run.
void tp_host_start(tp_host *host);

bool tp_is_name(const char *text);
