#include "solver/core/task_group.h"

#include <sched.h>
#include <stddef.h>

enum { SPINS_BEFORE_YIELD = 2000 };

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
static bool work(tp_crew *crew, uint32_t worker) {
  uint32_t done = 0;
  for (uint32_t i = 0; i < crew->width; i++) {
    atomic_uint_least64_t *share = &crew->shares[(worker + i) % crew->width].chunks;
    uint64_t seen = atomic_load_explicit(share, memory_order_relaxed);
    while (seen >> 32 < (uint32_t)seen) {
      // The owner takes from the front, and others from the back.
      uint64_t left = i == 0 ? seen + ((uint64_t)1 << 32) : seen - 1;
      if (!atomic_compare_exchange_weak_explicit(share, &seen, left, memory_order_acquire, memory_order_relaxed))
        continue;
      uint32_t begin = (i == 0 ? (uint32_t)(seen >> 32) : (uint32_t)left) * crew->grain;
      crew->task(crew->context, begin, crew->count - begin > crew->grain ? begin + crew->grain : crew->count, worker);
      done++;
      seen = left;
    }
  }
  if (done) atomic_fetch_add_explicit(&crew->finished, done, memory_order_release);
  return done > 0;
}

static void help(void *argument) {
  tp_crew *crew = argument;
  uint32_t worker = atomic_fetch_add(&crew->joined, 1) + 1, spins = 0;
  while (worker < crew->width && !atomic_load_explicit(&crew->dismissed, memory_order_relaxed)) {
    if (work(crew, worker)) spins = 0;
    wait_a_little(&spins);
  }
}

void tp_crew_begin(tp_crew *crew, const tp_workers *workers) {
  crew->workers = workers;
  crew->width = !workers ? 1 : workers->count < TP_MAX_WORKERS ? workers->count : TP_MAX_WORKERS;
  crew->recruited = false;
}

void tp_crew_recruit(tp_crew *crew) {
  if (crew->recruited || crew->width < 2) return;
  crew->recruited = true;
  for (uint32_t i = 0; i < crew->width; i++) atomic_init(&crew->shares[i].chunks, 0);
  atomic_init(&crew->finished, 0);
  atomic_init(&crew->joined, 0);
  atomic_init(&crew->dismissed, false);
  crew->workers->recruit(crew->workers->pool, help, crew);
}

void tp_crew_end(tp_crew *crew) {
  if (!crew->recruited) return;
  atomic_store(&crew->dismissed, true);
  crew->workers->dismiss(crew->workers->pool, crew);
  crew->recruited = false;
}

void tp_crew_for(tp_crew *crew, tp_task *task, void *context, uint32_t count, uint32_t grain) {
  if (!crew->recruited || count <= grain) {
    if (count) task(context, 0, count, 0);
    return;
  }
  // Equal shares end together, and tasks of other sizes over the same data are then split at the same places.
  uint64_t chunks = ((count - 1) / grain / crew->width + 1) * (uint64_t)crew->width;
  grain = (uint32_t)((count - 1) / chunks + 1);
  chunks = (count - 1) / grain + 1;
  crew->task = task;
  crew->context = context;
  crew->count = count;
  crew->grain = grain;
  atomic_store_explicit(&crew->finished, 0, memory_order_relaxed);
  for (uint32_t i = 0; i < crew->width; i++) {
    uint64_t first = chunks * i / crew->width, end = chunks * (i + 1) / crew->width;
    atomic_store_explicit(&crew->shares[i].chunks, first << 32 | end, memory_order_release);
  }
  work(crew, 0);
  for (uint32_t spins = 0; atomic_load_explicit(&crew->finished, memory_order_acquire) < chunks;) wait_a_little(&spins);
}
