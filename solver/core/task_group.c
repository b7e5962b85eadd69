#include "solver/core/task_group.h"

#include "solver/core/assert.h"
#include "solver/core/cancel.h"

#include <sched.h>
#include <stddef.h>
#include <time.h>

enum { SPINS_BEFORE_YIELD = 2000, SPINS_BEFORE_NAP = 6000, SHORT_NAPS = 200 };
enum { SHORT_NAP = 50000, LONG_NAP = 1000000 }; // in nanoseconds

static void wait_a_little(uint32_t *spins) {
  if (++*spins > SPINS_BEFORE_YIELD) {
    sched_yield();
    return;
  }
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

// The job is read only after a chunk of it is claimed, since until that chunk is finished the job cannot change.
static bool work(tp_task_group *tasks, uint32_t worker) {
  TP_ASSERT(worker < tasks->width);
  uint32_t done = 0;
  for (uint32_t i = 0; i < tasks->width; i++) {
    atomic_uint_least64_t *share = &tasks->shares[(worker + i) % tasks->width].chunks;
    uint64_t seen = atomic_load_explicit(share, memory_order_relaxed);
    while (seen >> 32 < (uint32_t)seen) {
      // The owner takes from the front, and others from the back.
      uint64_t left = i == 0 ? seen + ((uint64_t)1 << 32) : seen - 1;
      if (!atomic_compare_exchange_weak_explicit(share, &seen, left, memory_order_acquire, memory_order_relaxed))
        continue;
      uint32_t begin = (i == 0 ? (uint32_t)(seen >> 32) : (uint32_t)left) * tasks->grain;
      TP_ASSERT(begin < tasks->count);
      tasks->task(tasks->context, begin, tasks->count - begin > tasks->grain ? begin + tasks->grain : tasks->count,
                  worker);
      done++;
      seen = left;
    }
  }
  if (done) atomic_fetch_add_explicit(&tasks->finished, done, memory_order_release);
  return done > 0;
}

static void help(void *argument) {
  tp_task_group *tasks = argument;
  uint32_t worker = atomic_fetch_add(&tasks->joined, 1) + 1, spins = 0;
  while (worker < tasks->width && !atomic_load_explicit(&tasks->dismissed, memory_order_relaxed)) {
    if (work(tasks, worker)) spins = 0;
    wait_a_little(&spins);
    // The step is suspended, or in a long stretch that it does alone.
    if (spins > SPINS_BEFORE_NAP)
      nanosleep(&(struct timespec){.tv_nsec = spins < SPINS_BEFORE_NAP + SHORT_NAPS ? SHORT_NAP : LONG_NAP}, NULL);
  }
}

void tp_task_group_begin(tp_task_group *tasks, const tp_workers *workers) {
  TP_ASSERT(!workers || workers->count > 0);
  tasks->workers = workers;
  tasks->width = !workers ? 1 : workers->count < TP_MAX_WORKERS ? workers->count : TP_MAX_WORKERS;
  tasks->recruited = false;
}

void tp_task_group_recruit(tp_task_group *tasks) {
  if (tasks->recruited || tasks->width < 2) return;
  tasks->recruited = true;
  for (uint32_t i = 0; i < tasks->width; i++) atomic_init(&tasks->shares[i].chunks, 0);
  atomic_init(&tasks->finished, 0);
  atomic_init(&tasks->joined, 0);
  atomic_init(&tasks->dismissed, false);
  tasks->workers->recruit(tasks->workers->pool, help, tasks);
}

void tp_task_group_end(tp_task_group *tasks) {
  if (!tasks->recruited) return;
  atomic_store(&tasks->dismissed, true);
  tasks->workers->dismiss(tasks->workers->pool, tasks);
  tasks->recruited = false;
}

void tp_parallel_for(tp_task_group *tasks, tp_task *task, void *context, uint32_t count, uint32_t grain) {
  TP_ASSERT(grain > 0);
  // A job is always done whole, since the next may rely on it. Asking lets the host suspend the step here.
  (void)tp_cancelled(count);
  if (!tasks->recruited || count <= grain) {
    if (count) task(context, 0, count, 0);
    return;
  }
  // Equal shares end together, and tasks of other sizes over the same data are then split at the same places.
  uint64_t chunks = ((count - 1) / grain / tasks->width + 1) * (uint64_t)tasks->width;
  grain = (uint32_t)((count - 1) / chunks + 1);
  chunks = (count - 1) / grain + 1;
  tasks->task = task;
  tasks->context = context;
  tasks->count = count;
  tasks->grain = grain;
  atomic_store_explicit(&tasks->finished, 0, memory_order_relaxed);
  for (uint32_t i = 0; i < tasks->width; i++) {
    uint64_t first = chunks * i / tasks->width, end = chunks * (i + 1) / tasks->width;
    atomic_store_explicit(&tasks->shares[i].chunks, first << 32 | end, memory_order_release);
  }
  work(tasks, 0);
  for (uint32_t spins = 0; atomic_load_explicit(&tasks->finished, memory_order_acquire) < chunks;) {
    (void)tp_cancelled(1);
    wait_a_little(&spins);
  }
  TP_ASSERT(atomic_load_explicit(&tasks->finished, memory_order_relaxed) == chunks);
}
