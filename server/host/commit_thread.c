#include "server/host/commit_thread.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

struct tp_keeper {
  tp_store *store;
  tp_pool *pool;
  uv_thread_t thread;
  uv_mutex_t lock;
  uv_cond_t has_deposits;
  tp_deposit *deposits;
  uint64_t settled; // the last ticket that a commit has kept or lost
  _Atomic uint64_t failures;
  char last_failure[TP_MESSAGE_SIZE];
  bool running;
};

static void settle(tp_keeper *keeper, tp_fate fate) {
  for (tp_deposit **link = &keeper->deposits; *link;) {
    tp_deposit *deposit = *link;
    if (deposit->ticket > keeper->settled) {
      link = &deposit->next;
      continue;
    }
    *link = deposit->next;
    deposit->fate = fate;
    tp_pool_wake(keeper->pool, deposit->task);
  }
}

static void keep(void *argument) {
  tp_keeper *keeper = argument;
  uv_mutex_lock(&keeper->lock);
  while (keeper->running) {
    if (!keeper->deposits) {
      uv_cond_wait(&keeper->has_deposits, &keeper->lock);
      continue;
    }
    tp_error error = {0};
    uint64_t ticket = 0;
    uv_mutex_unlock(&keeper->lock);
    bool committed = tp_store_commit(keeper->store, &ticket, &error);
    uv_mutex_lock(&keeper->lock);
    if (ticket > keeper->settled) keeper->settled = ticket;
    if (!committed) {
      keeper->failures++;
      memcpy(keeper->last_failure, error.message, sizeof keeper->last_failure);
    }
    settle(keeper, committed ? TP_FATE_KEPT : TP_FATE_LOST);
    tp_error_clear(&error);
  }
  uv_mutex_unlock(&keeper->lock);
}

tp_keeper *tp_keeper_create(const char *folder, tp_pool *pool, tp_error *error) {
  tp_keeper *keeper = calloc(1, sizeof *keeper);
  if (!keeper || uv_mutex_init(&keeper->lock) || uv_cond_init(&keeper->has_deposits)) {
    free(keeper);
    tp_error_set(error, TP_ERROR_TOO_LARGE, "out of memory");
    return NULL;
  }
  keeper->pool = pool;
  keeper->store = tp_store_open(folder, error);
  keeper->running = keeper->store != NULL;
  if (keeper->running && uv_thread_create(&keeper->thread, keep, keeper) == 0) return keeper;
  if (keeper->store) tp_error_set(error, TP_ERROR_TOO_LARGE, "cannot start the thread that writes to %s", folder);
  keeper->running = false;
  tp_keeper_destroy(keeper);
  return NULL;
}

tp_store *tp_keeper_store(const tp_keeper *keeper) { return keeper->store; }

void tp_keeper_stop(tp_keeper *keeper) {
  uv_mutex_lock(&keeper->lock);
  bool was_running = keeper->running;
  keeper->running = false;
  uv_cond_signal(&keeper->has_deposits);
  uv_mutex_unlock(&keeper->lock);
  if (was_running) uv_thread_join(&keeper->thread);
}

void tp_keeper_destroy(tp_keeper *keeper) {
  tp_keeper_stop(keeper);
  tp_store_close(keeper->store);
  uv_cond_destroy(&keeper->has_deposits);
  uv_mutex_destroy(&keeper->lock);
  free(keeper);
}

void tp_keeper_prepare(tp_keeper *keeper, tp_deposit *deposit) { deposit->failures_before = keeper->failures; }

void tp_keeper_watch(tp_keeper *keeper, tp_deposit *deposit) {
  uv_mutex_lock(&keeper->lock);
  deposit->fate = TP_FATE_PENDING;
  deposit->next = keeper->deposits;
  keeper->deposits = deposit;
  // Another scene's commit may have taken it along already. If any has failed meanwhile, it may have been that one.
  if (deposit->ticket <= keeper->settled)
    settle(keeper, keeper->failures == deposit->failures_before ? TP_FATE_KEPT : TP_FATE_LOST);
  uv_mutex_unlock(&keeper->lock);
  uv_cond_signal(&keeper->has_deposits);
}

tp_fate tp_keeper_fate(tp_keeper *keeper, const tp_deposit *deposit, tp_error *error) {
  uv_mutex_lock(&keeper->lock);
  tp_fate fate = deposit->fate;
  if (fate == TP_FATE_LOST) tp_error_set(error, TP_ERROR_STORAGE, "%s", keeper->last_failure);
  uv_mutex_unlock(&keeper->lock);
  return fate;
}

void tp_keeper_forget(tp_keeper *keeper, tp_deposit *deposit) {
  uv_mutex_lock(&keeper->lock);
  tp_deposit **link = &keeper->deposits;
  while (*link && *link != deposit) link = &(*link)->next;
  if (*link) *link = deposit->next;
  uv_mutex_unlock(&keeper->lock);
}
