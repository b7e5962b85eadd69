// The thread that commits to the store. Whatever scenes queue while one commit is under way goes into the next. A
// second thread syncs the commits to the disk, so that no call waits for that.
#pragma once

#include "server/host/pool.h"
#include "server/store/store.h"

typedef struct tp_commit_thread tp_commit_thread;

typedef enum tp_fate { TP_FATE_PENDING, TP_FATE_KEPT, TP_FATE_LOST } tp_fate;

// A task's wait for what it has queued in the store.
typedef struct tp_deposit {
  tp_pool_task *task; // woken when the fate is known
  uint64_t ticket, failures_before;
  tp_fate fate;
  struct tp_deposit *next;
} tp_deposit;

// Opens the folder's store, and starts the thread.
tp_commit_thread *tp_commit_thread_create(const char *folder, tp_pool *pool, tp_error *error);

tp_store *tp_commit_thread_store(const tp_commit_thread *commit_thread);

// Waits for the commit under way. From then on, committing is the caller's.
void tp_commit_thread_stop(tp_commit_thread *commit_thread);
void tp_commit_thread_destroy(tp_commit_thread *commit_thread);

// Call the first before queueing, and the second with the ticket set. The deposit must last until its fate is known.
void tp_commit_thread_prepare(tp_commit_thread *commit_thread, tp_deposit *deposit);
void tp_commit_thread_watch(tp_commit_thread *commit_thread, tp_deposit *deposit);

// For one that is lost, sets the error.
tp_fate tp_commit_thread_fate(tp_commit_thread *commit_thread, const tp_deposit *deposit, tp_error *error);

void tp_commit_thread_forget(tp_commit_thread *commit_thread, tp_deposit *deposit);
