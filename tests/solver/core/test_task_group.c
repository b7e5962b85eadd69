#include "solver/core/task_group.h"
#include "tests/support/check.h"

#include <pthread.h>
#include <sched.h>
#include <time.h>

enum { MOST_ITEMS = 3000, MOST_THREADS = 4, PATIENCE_SECONDS = 20 };

// Sends a set number of threads, whatever it has promised.
typedef struct pool {
  uint32_t sent, recruited, dismissed;
  pthread_t threads[MOST_THREADS];
  void (*help)(void *tasks);
  void *tasks;
} pool;

static void *run_helper(void *argument) {
  pool *from = argument;
  from->help(from->tasks);
  return NULL;
}

static void recruit(void *argument, void (*help)(void *tasks), void *tasks) {
  pool *from = argument;
  from->help = help;
  from->tasks = tasks;
  from->recruited++;
  for (uint32_t i = 0; i < from->sent; i++)
    assert_int_equal(pthread_create(&from->threads[i], NULL, run_helper, from), 0);
}

static void dismiss(void *argument, void *tasks) {
  pool *from = argument;
  assert_ptr_equal(tasks, from->tasks);
  from->dismissed++;
  for (uint32_t i = 0; i < from->sent; i++) pthread_join(from->threads[i], NULL);
}

// The visits are plain numbers, so that the thread sanitizer also checks that each job sees the one before it.
typedef struct job {
  uint32_t visits[MOST_ITEMS], count, width;
  atomic_bool busy[TP_MAX_WORKERS], broken;
  atomic_uint workers_seen;
} job;

static void visit(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  job *work = context;
  if (begin >= end || end > work->count || worker >= work->width || atomic_exchange(&work->busy[worker], true)) {
    work->broken = true;
    return;
  }
  for (uint32_t i = begin; i < end; i++) work->visits[i]++;
  work->busy[worker] = false;
}

static void check_jobs(tp_task_group *tasks) {
  static const uint32_t counts[] = {0, 1, 2, 7, 8, 9, 63, 64, 65, 1000, MOST_ITEMS}, grains[] = {1, 3, 8, 64, 5000};
  static job work;
  work.width = tasks->width;
  for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
    for (size_t j = 0; j < sizeof grains / sizeof *grains; j++) {
      work.count = counts[i];
      tp_parallel_for(tasks, visit, &work, counts[i], grains[j]);
      assert_false(work.broken);
      for (uint32_t item = 0; item < MOST_ITEMS; item++) {
        assert_int_equal(work.visits[item], item < counts[i]);
        work.visits[item] = 0;
      }
    }
  }
}

static void each_item_is_done_once_without_workers(void **state) {
  (void)state;
  static tp_task_group tasks;
  tp_task_group_begin(&tasks, NULL);
  tp_task_group_recruit(&tasks);
  check_jobs(&tasks);
  tp_task_group_end(&tasks);
}

static void each_item_is_done_once_however_many_workers_come(void **state) {
  (void)state;
  static tp_task_group tasks;
  const uint32_t promised[] = {2, 3, TP_MAX_WORKERS + 8};
  for (size_t i = 0; i < sizeof promised / sizeof *promised; i++) {
    for (uint32_t sent = 0; sent <= MOST_THREADS; sent += 2) {
      pool from = {.sent = sent};
      const tp_workers workers = {promised[i], &from, recruit, dismiss};
      tp_task_group_begin(&tasks, &workers);
      check_jobs(&tasks);
      assert_int_equal(from.recruited, 0);
      tp_task_group_recruit(&tasks);
      tp_task_group_recruit(&tasks);
      check_jobs(&tasks);
      tp_task_group_end(&tasks);
      tp_task_group_end(&tasks);
      assert_int_equal(from.recruited, 1);
      assert_int_equal(from.dismissed, 1);
    }
  }
}

static void wait_for_both(void *context, uint32_t begin, uint32_t end, uint32_t worker) {
  (void)begin, (void)end;
  job *work = context;
  atomic_fetch_or(&work->workers_seen, 1u << worker);
  for (time_t start = time(NULL); work->workers_seen != 3 && time(NULL) - start < PATIENCE_SECONDS;) sched_yield();
}

static void a_helper_takes_a_share(void **state) {
  (void)state;
  static tp_task_group tasks;
  static job work;
  pool from = {.sent = 1};
  const tp_workers workers = {2, &from, recruit, dismiss};
  tp_task_group_begin(&tasks, &workers);
  tp_task_group_recruit(&tasks);
  tp_parallel_for(&tasks, wait_for_both, &work, 2, 1);
  tp_task_group_end(&tasks);
  assert_int_equal(work.workers_seen, 3);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_item_is_done_once_without_workers),
                                     cmocka_unit_test(each_item_is_done_once_however_many_workers_come),
                                     cmocka_unit_test(a_helper_takes_a_share)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
