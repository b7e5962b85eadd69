#include "server/host/commit_thread.h"

#include "server/host/clock.h"
#include "server/host/log.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

// In seconds, from a commit to the start of its sync. The disk has the rest of a second.
static const double SYNC_DELAY = 0.5;

struct tp_commit_thread {
  tp_store *store;
  tp_pool *pool;
  uv_thread_t threads[2];
  uint32_t thread_count;
  uv_mutex_t lock;
  uv_cond_t has_deposits, has_commits;
  double sync_time; // infinity while all is synced
  tp_deposit *deposits;
  uint64_t settled[TP_STORE_LINES]; // the last tickets that a commit has kept or lost
  _Atomic uint64_t failures;
  char last_failure[TP_MESSAGE_SIZE];
  bool running;
};

static bool is_settled(const tp_commit_thread *commit_thread, const tp_deposit *deposit) {
  return deposit->ticket <= commit_thread->settled[tp_ticket_line(deposit->ticket)];
}

static void settle(tp_commit_thread *commit_thread, tp_fate fate) {
  for (tp_deposit **link = &commit_thread->deposits; *link;) {
    tp_deposit *deposit = *link;
    if (!is_settled(commit_thread, deposit)) {
      link = &deposit->next;
      continue;
    }
    *link = deposit->next;
    deposit->fate = fate;
    tp_pool_wake(commit_thread->pool, deposit->task);
  }
}

static void keep(void *argument) {
  tp_commit_thread *commit_thread = argument;
  uv_mutex_lock(&commit_thread->lock);
  while (commit_thread->running) {
    if (!commit_thread->deposits) {
      uv_cond_wait(&commit_thread->has_deposits, &commit_thread->lock);
      continue;
    }
    tp_error error = {0};
    uint64_t settled[TP_STORE_LINES] = {0};
    uv_mutex_unlock(&commit_thread->lock);
    bool committed = tp_store_commit(commit_thread->store, false, settled, &error);
    uv_mutex_lock(&commit_thread->lock);
    memcpy(commit_thread->settled, settled, sizeof settled);
    if (!committed) {
      commit_thread->failures++;
      memcpy(commit_thread->last_failure, error.message, sizeof commit_thread->last_failure);
    }
    if (committed && isinf(commit_thread->sync_time)) {
      commit_thread->sync_time = tp_now() + SYNC_DELAY;
      uv_cond_signal(&commit_thread->has_commits);
    }
    settle(commit_thread, committed ? TP_FATE_KEPT : TP_FATE_LOST);
    tp_error_clear(&error);
  }
  uv_mutex_unlock(&commit_thread->lock);
}

static void sync_commits(void *argument) {
  tp_commit_thread *commit_thread = argument;
  uv_mutex_lock(&commit_thread->lock);
  while (commit_thread->running) {
    double wait = commit_thread->sync_time - tp_now();
    if (isinf(wait)) {
      uv_cond_wait(&commit_thread->has_commits, &commit_thread->lock);
    } else if (wait > 0) {
      (void)uv_cond_timedwait(&commit_thread->has_commits, &commit_thread->lock, (uint64_t)(1e9 * wait) + 1);
    } else {
      tp_error error = {0};
      commit_thread->sync_time = INFINITY;
      uv_mutex_unlock(&commit_thread->lock);
      if (!tp_store_sync(commit_thread->store, &error)) tp_log(TP_LOG_ERROR, "%s", error.message);
      uv_mutex_lock(&commit_thread->lock);
    }
  }
  uv_mutex_unlock(&commit_thread->lock);
}

static bool start_thread(tp_commit_thread *commit_thread, uv_thread_cb run) {
  if (uv_thread_create(&commit_thread->threads[commit_thread->thread_count], run, commit_thread) != 0) return false;
  commit_thread->thread_count++;
  return true;
}

tp_commit_thread *tp_commit_thread_create(const char *folder, tp_pool *pool, tp_error *error) {
  tp_commit_thread *commit_thread = calloc(1, sizeof *commit_thread);
  if (!commit_thread || uv_mutex_init(&commit_thread->lock) || uv_cond_init(&commit_thread->has_deposits) ||
      uv_cond_init(&commit_thread->has_commits)) {
    free(commit_thread);
    tp_error_set(error, TP_ERROR_TOO_LARGE, "out of memory");
    return NULL;
  }
  commit_thread->pool = pool;
  commit_thread->sync_time = INFINITY;
  commit_thread->store = tp_store_open(folder, error);
  commit_thread->running = commit_thread->store != NULL;
  if (commit_thread->running && start_thread(commit_thread, keep) && start_thread(commit_thread, sync_commits))
    return commit_thread;
  if (commit_thread->store)
    tp_error_set(error, TP_ERROR_TOO_LARGE, "cannot start the thread that writes to %s", folder);
  tp_commit_thread_destroy(commit_thread);
  return NULL;
}

tp_store *tp_commit_thread_store(const tp_commit_thread *commit_thread) { return commit_thread->store; }

void tp_commit_thread_stop(tp_commit_thread *commit_thread) {
  uv_mutex_lock(&commit_thread->lock);
  commit_thread->running = false;
  uv_cond_signal(&commit_thread->has_deposits);
  uv_cond_signal(&commit_thread->has_commits);
  uv_mutex_unlock(&commit_thread->lock);
  while (commit_thread->thread_count) uv_thread_join(&commit_thread->threads[--commit_thread->thread_count]);
}

void tp_commit_thread_destroy(tp_commit_thread *commit_thread) {
  tp_commit_thread_stop(commit_thread);
  tp_store_close(commit_thread->store);
  uv_cond_destroy(&commit_thread->has_deposits);
  uv_cond_destroy(&commit_thread->has_commits);
  uv_mutex_destroy(&commit_thread->lock);
  free(commit_thread);
}

void tp_commit_thread_prepare(tp_commit_thread *commit_thread, tp_deposit *deposit) {
  deposit->failures_before = commit_thread->failures;
}

void tp_commit_thread_watch(tp_commit_thread *commit_thread, tp_deposit *deposit) {
  uv_mutex_lock(&commit_thread->lock);
  deposit->fate = TP_FATE_PENDING;
  deposit->next = commit_thread->deposits;
  commit_thread->deposits = deposit;
  // Another scene's commit may have taken it along already. If any has failed meanwhile, it may have been that one.
  if (is_settled(commit_thread, deposit))
    settle(commit_thread, commit_thread->failures == deposit->failures_before ? TP_FATE_KEPT : TP_FATE_LOST);
  uv_mutex_unlock(&commit_thread->lock);
  uv_cond_signal(&commit_thread->has_deposits);
}

tp_fate tp_commit_thread_fate(tp_commit_thread *commit_thread, const tp_deposit *deposit, tp_error *error) {
  uv_mutex_lock(&commit_thread->lock);
  tp_fate fate = deposit->fate;
  if (fate == TP_FATE_LOST) tp_error_set(error, TP_ERROR_STORAGE, "%s", commit_thread->last_failure);
  uv_mutex_unlock(&commit_thread->lock);
  return fate;
}

void tp_commit_thread_forget(tp_commit_thread *commit_thread, tp_deposit *deposit) {
  uv_mutex_lock(&commit_thread->lock);
  tp_deposit **link = &commit_thread->deposits;
  while (*link && *link != deposit) link = &(*link)->next;
  if (*link) *link = deposit->next;
  uv_mutex_unlock(&commit_thread->lock);
}
