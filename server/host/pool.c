#include "server/host/pool.h"

#include "server/host/clock.h"

#include <math.h>
#include <stdlib.h>
#include <uv.h>

// Two, so that one large import does not hold up every other.
enum { BACKGROUND_THREADS = 2, STAND_INS = 2 };

// A turn is never cut short, and a small call can imply a great deal of work. One that has lasted this long is overdue.
static const double OVERDUE = 0.025;

// How long the later lane waits at most while the soon lane is never empty.
static const double PATIENCE = 0.02;

// Alarms are rounded up to this, so that many scenes share a wake-up.
static const double ALARM_GRID = 0.001;

typedef struct tp_task_list {
  tp_pool_task *first, *last;
} task_list;

typedef struct thread {
  uv_thread_t handle;
  tp_pool *pool;
  bool in_background, is_stand_in;
  double busy_since; // infinity between turns
  tp_workers workers;
  // Its call for help with a step.
  void (*help)(void *tasks);
  void *tasks;
  uint32_t wanted, helping;
} thread;

struct tp_pool {
  uv_mutex_t lock;
  uv_cond_t work_ready, background_ready, help_ended, turn_began;
  task_list lanes[TP_LANE_ASLEEP + 1]; // the last holds those with an alarm, earliest first
  double watched_time;                 // the alarm that an idle worker waits for
  double later_served;
  uint32_t calls_for_help, thread_count;
  uint64_t turns;
  bool stopping, stand_ins_doze;
  thread threads[];
};

static void unlink_task(tp_pool_task *task) {
  if (!task->list) return;
  *(task->previous ? &task->previous->next : &task->list->first) = task->next;
  *(task->next ? &task->next->previous : &task->list->last) = task->previous;
  task->list = NULL;
}

static void link_after(task_list *list, tp_pool_task *previous, tp_pool_task *task) {
  task->list = list;
  task->previous = previous;
  task->next = previous ? previous->next : list->first;
  *(previous ? &previous->next : &list->first) = task;
  *(task->next ? &task->next->previous : &list->last) = task;
}

static void enqueue(tp_pool *pool, tp_pool_task *task, tp_lane lane) {
  unlink_task(task);
  link_after(&pool->lanes[lane], pool->lanes[lane].last, task);
}

// Searches from the end, where the next beat of a periodic task belongs.
static void set_alarm(tp_pool *pool, tp_pool_task *task, double time) {
  task_list *alarms = &pool->lanes[TP_LANE_ASLEEP];
  tp_pool_task *previous = alarms->last;
  task->time = ceil(time / ALARM_GRID) * ALARM_GRID;
  while (previous && previous->time > task->time) previous = previous->previous;
  link_after(alarms, previous, task);
}

static double next_alarm(const tp_pool *pool) {
  const tp_pool_task *first = pool->lanes[TP_LANE_ASLEEP].first;
  return first ? first->time : INFINITY;
}

static bool needs_worker(const tp_pool *pool) {
  return pool->lanes[TP_LANE_SOON].first || pool->lanes[TP_LANE_LATER].first || pool->calls_for_help ||
         next_alarm(pool) < pool->watched_time;
}

static void begin_work(thread *self) {
  tp_pool *pool = self->pool;
  self->busy_since = tp_now();
  pool->turns++;
  if (pool->stand_ins_doze) uv_cond_broadcast(&pool->turn_began);
  pool->stand_ins_doze = false;
  if (needs_worker(pool)) uv_cond_signal(&pool->work_ready);
}

// When all the threads before a stand-in will be overdue; infinity if one of them is free.
static double time_to_stand_in(const thread *self) {
  double latest = 0;
  for (const thread *other = self->pool->threads; other < self; other++) latest = fmax(latest, other->busy_since);
  return latest + OVERDUE;
}

static void wait_until(tp_pool *pool, uv_cond_t *condition, double time) {
  (void)uv_cond_timedwait(condition, &pool->lock, (uint64_t)(1e9 * fmax(time - tp_now(), 0)) + 1);
}

static tp_pool_task *pick_task(tp_pool *pool) {
  double now = tp_now();
  while (next_alarm(pool) <= now) enqueue(pool, pool->lanes[TP_LANE_ASLEEP].first, TP_LANE_SOON);
  tp_pool_task *soon = pool->lanes[TP_LANE_SOON].first, *later = pool->lanes[TP_LANE_LATER].first;
  if (later && soon && now - pool->later_served < PATIENCE) return soon;
  pool->later_served = now;
  return later ? later : soon;
}

// This and the next three are called with the lock held, and release it while they work or wait.
static void take_turn(thread *self, tp_pool_task *task) {
  tp_pool *pool = self->pool;
  unlink_task(task);
  task->running = true;
  task->woken = false;
  if (!self->in_background) begin_work(self);
  uv_mutex_unlock(&pool->lock);
  tp_plan plan = task->run(task, &(tp_turn){&self->workers, self->in_background});
  uv_mutex_lock(&pool->lock);
  task->running = false;
  if (task->retired || plan.lane == TP_LANE_DONE) {
    uv_mutex_unlock(&pool->lock);
    task->end(task);
    uv_mutex_lock(&pool->lock);
    return;
  }
  if (task->woken && plan.lane != TP_LANE_BACKGROUND) plan.lane = TP_LANE_SOON;
  if (plan.lane != TP_LANE_ASLEEP)
    enqueue(pool, task, plan.lane);
  else if (isfinite(plan.time))
    set_alarm(pool, task, plan.time);
  if (plan.lane == TP_LANE_BACKGROUND && !self->in_background) uv_cond_signal(&pool->background_ready);
  if (self->in_background && needs_worker(pool)) uv_cond_signal(&pool->work_ready);
}

static void give_help(thread *self) {
  tp_pool *pool = self->pool;
  thread *caller = pool->threads;
  while (!caller->wanted) caller++;
  caller->wanted--;
  caller->helping++;
  pool->calls_for_help--;
  begin_work(self);
  uv_mutex_unlock(&pool->lock);
  caller->help(caller->tasks);
  uv_mutex_lock(&pool->lock);
  if (!--caller->helping) uv_cond_broadcast(&pool->help_ended);
}

// Only one idle worker watches for the next alarm.
static void wait_for_work(tp_pool *pool) {
  double alarm = next_alarm(pool);
  if (alarm >= pool->watched_time) {
    uv_cond_wait(&pool->work_ready, &pool->lock);
    return;
  }
  pool->watched_time = alarm;
  wait_until(pool, &pool->work_ready, alarm);
  if (pool->watched_time == alarm) pool->watched_time = INFINITY;
}

// While there are turns it looks at intervals, because waking it for each would slow every call.
static void stand_by(thread *self) {
  tp_pool *pool = self->pool;
  if (needs_worker(pool)) uv_cond_signal(&pool->work_ready); // it may have been woken in a worker's place
  uint64_t turns = pool->turns;
  wait_until(pool, &pool->turn_began, fmin(time_to_stand_in(self), tp_now() + OVERDUE));
  if (pool->stopping || pool->turns != turns || isfinite(time_to_stand_in(self))) return;
  pool->stand_ins_doze = true;
  uv_cond_wait(&pool->turn_began, &pool->lock);
}

static void run_thread(void *argument) {
  thread *self = argument;
  tp_pool *pool = self->pool;
  uv_mutex_lock(&pool->lock);
  while (!pool->stopping) {
    self->busy_since = INFINITY;
    if (self->is_stand_in && tp_now() < time_to_stand_in(self)) {
      stand_by(self);
      continue;
    }
    tp_pool_task *task = self->in_background ? pool->lanes[TP_LANE_BACKGROUND].first : pick_task(pool);
    if (task)
      take_turn(self, task);
    else if (self->in_background)
      uv_cond_wait(&pool->background_ready, &pool->lock);
    else if (pool->calls_for_help && !self->is_stand_in)
      give_help(self);
    else
      wait_for_work(pool);
  }
  uv_mutex_unlock(&pool->lock);
}

static void recruit(void *context, void (*help)(void *tasks), void *tasks) {
  thread *self = context;
  tp_pool *pool = self->pool;
  uv_mutex_lock(&pool->lock);
  self->help = help;
  self->tasks = tasks;
  self->wanted = self->workers.count - 1;
  pool->calls_for_help += self->wanted;
  uv_mutex_unlock(&pool->lock);
  uv_cond_broadcast(&pool->work_ready);
}

static void dismiss(void *context, void *tasks) {
  (void)tasks;
  thread *self = context;
  tp_pool *pool = self->pool;
  uv_mutex_lock(&pool->lock);
  pool->calls_for_help -= self->wanted;
  self->wanted = 0;
  while (self->helping) uv_cond_wait(&pool->help_ended, &pool->lock);
  uv_mutex_unlock(&pool->lock);
}

tp_pool *tp_pool_create(uint32_t worker_count) {
  uint32_t count = worker_count + STAND_INS + BACKGROUND_THREADS;
  tp_pool *pool = calloc(1, sizeof *pool + count * sizeof(thread));
  if (!pool || uv_mutex_init(&pool->lock) || uv_cond_init(&pool->work_ready) || uv_cond_init(&pool->background_ready) ||
      uv_cond_init(&pool->help_ended) || uv_cond_init(&pool->turn_began)) {
    free(pool);
    return NULL;
  }
  pool->watched_time = INFINITY;
  for (; pool->thread_count < count; pool->thread_count++) {
    thread *next = &pool->threads[pool->thread_count];
    *next = (thread){.pool = pool,
                     .in_background = pool->thread_count >= worker_count + STAND_INS,
                     .is_stand_in = pool->thread_count >= worker_count && pool->thread_count < worker_count + STAND_INS,
                     .busy_since = INFINITY,
                     .workers = {worker_count, next, recruit, dismiss}};
    if (uv_thread_create(&next->handle, run_thread, next) == 0) continue;
    tp_pool_destroy(pool);
    return NULL;
  }
  return pool;
}

void tp_pool_stop(tp_pool *pool) {
  uv_mutex_lock(&pool->lock);
  pool->stopping = true;
  uv_cond_broadcast(&pool->work_ready);
  uv_cond_broadcast(&pool->background_ready);
  uv_cond_broadcast(&pool->turn_began);
  uv_mutex_unlock(&pool->lock);
  while (pool->thread_count) uv_thread_join(&pool->threads[--pool->thread_count].handle);
  for (tp_pool_task *task = pool->lanes[TP_LANE_BACKGROUND].first, *next; task; task = next) {
    next = task->next;
    if (task->is_errand) tp_pool_retire(pool, task);
  }
}

void tp_pool_destroy(tp_pool *pool) {
  tp_pool_stop(pool);
  uv_cond_destroy(&pool->work_ready);
  uv_cond_destroy(&pool->background_ready);
  uv_cond_destroy(&pool->help_ended);
  uv_cond_destroy(&pool->turn_began);
  uv_mutex_destroy(&pool->lock);
  free(pool);
}

void tp_pool_wake(tp_pool *pool, tp_pool_task *task) {
  uv_mutex_lock(&pool->lock);
  bool queued = task->list == &pool->lanes[TP_LANE_SOON] || task->list == &pool->lanes[TP_LANE_BACKGROUND];
  bool queues = !queued && !task->running;
  task->woken = true;
  if (queues) enqueue(pool, task, TP_LANE_SOON);
  uv_mutex_unlock(&pool->lock);
  if (queues) uv_cond_signal(&pool->work_ready);
}

void tp_pool_start_background(tp_pool *pool, tp_pool_task *task) {
  task->is_errand = true;
  uv_mutex_lock(&pool->lock);
  enqueue(pool, task, TP_LANE_BACKGROUND);
  uv_mutex_unlock(&pool->lock);
  uv_cond_signal(&pool->background_ready);
}

void tp_pool_retire(tp_pool *pool, tp_pool_task *task) {
  uv_mutex_lock(&pool->lock);
  bool running = task->running;
  task->retired = true;
  unlink_task(task);
  uv_mutex_unlock(&pool->lock);
  if (!running) task->end(task);
}
